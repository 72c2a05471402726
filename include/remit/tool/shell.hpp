#pragma once

#include <remit/core/config.hpp>
#include <remit/policy/capabilities.hpp>
#include <remit/policy/outline.hpp>
#include <remit/tool/definition.hpp>

namespace remit {
namespace detail {

/// Returns the `shell` tool of an agent that holds `draft`, or of one that does not.
REMIT_DECL tool_list const& shell_tools(bool keeps_changes);

} // namespace detail

namespace tools {

struct shell_t {
  using outline = remit::outline::uses<cap::shell>;
};

/// Gives an agent `shell`, which runs a command line. The agent's authority decides what becomes of the
/// command's changes to source files: with `modify` they are one transaction, with `draft` they join its
/// draft, and otherwise they are dropped.
inline constexpr shell_t shell;

} // namespace tools
} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/tool/impl/shell.ipp>
#endif
