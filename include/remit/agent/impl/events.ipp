#pragma once

#include <remit/agent/events.hpp>

namespace remit {
namespace detail {

template <class... Events>
void read_event(event const& happened, std::variant<Events...>& into) {
  std::ignore = ((happened.type == Events::type &&
                  (codec<Events>::read(happened.data, into.template emplace<Events>()), true)) ||
                 ...);
}

} // namespace detail

REMIT_DECL typed_event decode_event(event const& happened) try {
  typed_event data;
  detail::read_event(happened, data);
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
