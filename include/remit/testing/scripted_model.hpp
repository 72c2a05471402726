#pragma once

#include <remit/core/config.hpp>
#include <remit/model/model.hpp>

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <type_traits>
#include <vector>

namespace remit::testing {

inline tool_call call(std::string name, json const& arguments = json::object()) {
  return {"", std::move(name), dump_json(arguments)};
}

/// Makes a child's `yield` call.
inline tool_call yield(std::string summary, json more = json::object()) {
  more["summary"] = std::move(summary);
  return call("yield", more);
}

/// A turn is one reply in a script: text, one call, several calls, a whole `model_reply`, or a function of
/// the request that returns any of those.
class turn {
public:
  turn(model_reply reply) : play_([reply = std::move(reply)](model_request const&) { return reply; }) {}
  turn(char const* text) : turn(model_reply{text}) {}
  turn(std::string text) : turn(model_reply{std::move(text)}) {}
  turn(std::vector<tool_call> calls) : turn(model_reply{"", std::move(calls)}) {}
  turn(tool_call one) : turn(std::vector{std::move(one)}) {}

  template <std::invocable<model_request const&> Function>
  turn(Function choose)
      : play_([choose = std::move(choose)](model_request const& request) {
          return turn(choose(request))(request);
        }) {}

  model_reply operator()(model_request const& request) const { return play_(request); }

private:
  std::function<model_reply(model_request const&)> play_;
};

/// A script has each agent's turns, by its id: `root`, a child's id, or `parent/child`.
using script = std::map<std::string, std::vector<turn>>;

/// This model plays a script and remembers what it was sent. An agent that asks for a turn that the
/// script does not have fails.
class scripted_model {
public:
  explicit scripted_model(script turns) : script_(std::move(turns)) {}

  /// A braced script prefers this overload. `{{"root", {"Hello."}}}` could otherwise also be read as a pair
  /// of iterators, or as a model to copy.
  explicit scripted_model(std::initializer_list<script::value_type> turns) : script_(turns) {}

  REMIT_DECL model_reply complete(model_request const& request);

  /// Returns how many turns agents of this id have asked for.
  [[nodiscard]] std::size_t requests(std::string const& id) const { return record_of(id).requests; }

  /// These describe the agent's latest request, and are empty if it made none.
  [[nodiscard]] std::vector<message> messages(std::string const& id = "root") const {
    return record_of(id).messages;
  }
  [[nodiscard]] std::vector<tool_spec> tools(std::string const& id = "root") const {
    return record_of(id).tools;
  }
  [[nodiscard]] REMIT_DECL std::vector<std::string> tool_results(std::string const& id = "root") const;
  /// Returns all the text that the agent was sent, less its own.
  [[nodiscard]] REMIT_DECL std::string seen(std::string const& id = "root") const;

private:
  struct record {
    std::size_t requests = 0;
    std::vector<message> messages;
    std::vector<tool_spec> tools;
  };

  [[nodiscard]] REMIT_DECL record record_of(std::string const& id) const;

  script script_;
  mutable std::mutex mutex_;
  std::map<std::string, record> records_;
};

} // namespace remit::testing

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/testing/impl/scripted_model.ipp>
#endif
