#pragma once

#include <remit/agent/events.hpp>

#include <boost/mp11/algorithm.hpp>

namespace remit {

REMIT_DECL typed_event decode_event(event const& happened) try {
  typed_event data;
  boost::mp11::mp_for_each<typed_event>([&]<class Event>(Event const& /*empty*/) {
    if (happened.type == Event::type) data = detail::read_checked<Event>(happened.data);
  });
  return data;
} catch (json::exception const& failure) {
  throw error(detail::cat("the event ", happened.type, " is not as remit wrote it: ", failure.what()));
}

REMIT_DECL event encode_event(typed_event const& data) {
  return std::visit(
      []<class Event>(Event const& typed) {
        event made{.type = std::string(Event::type), .data = detail::codec<Event>::write(typed)};
        if constexpr (requires { Event::null_key; }) made.data.emplace(Event::null_key, nullptr);
        return made;
      },
      data);
}

} // namespace remit
