#pragma once

#include <remit/agent/options.hpp>
#include <remit/policy/roster.hpp>
#include <remit/transaction/detail/tool_call_scope.hpp>

/// Keeps a run or a session that is used inside a tool's body within what that tool's handles give.
namespace remit::detail {

struct tool_call_bounds {
  capability_list capabilities;
  file_view const& files;
  run_options const& options; ///< The options of the run that called the tool.
};

/// Lists the capabilities of each tool call that a run is inside. Most runs are inside none.
struct enclosing_calls {
  std::vector<capability_list> capabilities{};

  /// Adds the tool call that this thread is in, if it is in one.
  void add_current() {
    if (auto const* const outer = tool_call_scope::current()) capabilities.push_back(outer->capabilities);
  }

  [[nodiscard]] bool give(std::string_view capability) const {
    return std::ranges::all_of(capabilities, [&](capability_list given) { return lists(given, capability); });
  }

  /// Throws `denied_error` unless each of the calls gives the capability. None gives `modify`.
  void require(std::string_view capability) const {
    if (capability == cap::modify::name && !capabilities.empty()) refuse_nested_publication();
    if (!give(capability))
      throw denied_error(denial_cause::authority,
                         cat("this run is inside a tool call, whose handles do not give '", capability, "'"));
  }
};

/// Returns the paths of `files` that this thread's tool call may use. Outside any call, that is all of them.
inline path_scope enclosing_scope(repository const& files) {
  auto const* const outer = tool_call_scope::current();
  return outer != nullptr && outer->files.source().root() == files.root() ? outer->files.scope()
                                                                          : path_scope();
}

/// Hides from a new run whatever is hidden from the tool call that this thread is in.
inline void narrow_to_enclosing_call(run_options& options) {
  auto const* const outer = tool_call_scope::current();
  if (outer == nullptr) return;
  if (!options.branch_prefix.empty()) refuse_nested_publication();
  options.workers = nullptr;
  options.expose = outer->options.expose;
  std::ranges::copy(outer->options.hide, std::back_inserter(options.hide));
  std::ranges::copy(outer->options.secrets, std::back_inserter(options.secrets));
}

} // namespace remit::detail
