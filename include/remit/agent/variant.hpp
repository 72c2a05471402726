#pragma once

#include <optional>
#include <string>
#include <vector>

namespace remit {

/// Describes a role that is made at run time from one of the root's compiled children. It can rename that
/// child, reword it and take things away, and nothing more: its policy stays the one that the compiler
/// checked.
struct role_variant {
  std::string name{};
  std::string of{}; ///< The compiled child, as a plan names it. It is replaced if the names are the same.
  std::string description{}; ///< What the parent reads when it chooses among the roles.
  std::string prompt{};      ///< By default, the compiled one.
  /// Lists the tools to keep, among the child's own, `run_check` and `dispatch_subagents`. By default, all
  /// are kept.
  std::optional<std::vector<std::string>> tools{};
  std::optional<std::size_t> steps{};
};

} // namespace remit
