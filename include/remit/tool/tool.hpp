#pragma once

#include <remit/core/capacity.hpp>
#include <remit/core/detail/share.hpp>
#include <remit/policy/outline.hpp>
#include <remit/tool/codec.hpp>
#include <remit/tool/definition.hpp>
#include <remit/tool/detail/signature.hpp>

#include <string>
#include <utility>

namespace remit {
namespace detail {

struct tool_access;

} // namespace detail

/// Holds tools that together need `Caps`. Copies share the tools, so several agents can be given the same
/// ones.
template <capability... Caps>
class toolset {
public:
  using outline = remit::outline::uses<Caps...>;

  /// Makes an empty set, for tools whose number is known only at run time.
  toolset() = default;

  toolset& operator+=(toolset const& more) {
    tools_.insert(tools_.end(), more.tools_.begin(), more.tools_.end());
    return *this;
  }

private:
  friend struct detail::tool_access;

  explicit toolset(detail::tool_list tools) : tools_(std::move(tools)) {}

  detail::tool_list tools_;
};

namespace detail {

struct tool_access final {
  template <class... Caps>
  static toolset<Caps...> make(authority<Caps...> /*needs*/, tool_list tools) {
    return toolset<Caps...>(std::move(tools));
  }

  template <class... Caps>
  static tool_list const& list(toolset<Caps...> const& set) {
    return set.tools_;
  }
};

/// Names `Function` if its signature can be read, and otherwise a function type that breaks no rule.
template <class Function>
using readable = std::conditional_t<has_signature<Function>, Function, void (*)()>;

/// Erases the type of a tool's function. Agents call a tool concurrently, so a function that changes its own
/// state gets a lock.
template <class Signature, class Function>
tool_body erase_body(Function function) {
  auto shared = detail::share<Function>(std::move(function));
  if constexpr (Signature::template is_const<Function>)
    return [shared](invocation& call, json const& args) {
      return Signature::invoke(std::as_const(*shared), call, args);
    };
  else
    return [shared, slots = detail::share<quota>(std::size_t{1})](invocation& call, json const& args) {
      auto const slot = slots->borrow(call.context.cancel);
      return Signature::invoke(*shared, call, args);
    };
}

} // namespace detail

template <class Function>
concept tool_function =
    detail::takes_known_parameters<Function> && detail::reaches_files_by_workspace<Function> &&
    json_codable<typename detail::signature_of<Function>::arguments> &&
    detail::tool_result<typename detail::signature_of<Function>::result>;

/// Matches a `tool_function`, or a function whose signature cannot be read, which `tool` itself reports.
template <class Function>
concept tool_candidate = tool_function<detail::readable<Function>>;

/// Makes a tool of a function, which may be move-only. Its parameters, in any order, say everything:
///
/// - each `workspace<Caps...>&` and `handle<Cap>&` is authority that its agent must hold;
/// - a Hana struct is its JSON Schema and its parser;
/// - a `call_context` tells it who is calling, and when to give up.
///
/// It returns text, nothing, a `shell_result`, or a value that is sent as JSON. What it throws reaches the
/// model as an error.
template <tool_candidate Function>
auto tool(std::string name, std::string description, Function function) {
  // A lambda whose body has an error has no signature either. As a constraint, this would bury that error.
  static_assert(detail::has_signature<Function>, "a tool's body must compile, and no parameter can be auto");
  if constexpr (detail::has_signature<Function>) {
    using signature = detail::signature_of<Function>;
    using needs = typename signature::needs;
    auto made = detail::define_tool(std::move(name), std::move(description),
                                    schema_of<typename signature::arguments>(), capabilities_of<needs>,
                                    detail::erase_body<signature>(std::move(function)));
    return detail::tool_access::make(needs{}, {std::move(made)});
  } else {
    return detail::tool_access::make(authority<>{}, {});
  }
}

} // namespace remit
