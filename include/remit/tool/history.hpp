#pragma once

#include <remit/core/config.hpp>
#include <remit/policy/capabilities.hpp>
#include <remit/policy/outline.hpp>
#include <remit/tool/definition.hpp>

namespace remit {
namespace detail {

REMIT_DECL tool_list const& history_tools();

} // namespace detail

namespace tools {

struct history_t {
  using outline = remit::outline::uses<cap::read>;
};

/// Gives an agent `history`: the log, one commit's diff, and blame, all under the path rule.
inline constexpr history_t history;

} // namespace tools
} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/tool/impl/history.ipp>
#endif
