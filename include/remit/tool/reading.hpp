#pragma once

#include <remit/core/config.hpp>
#include <remit/policy/capabilities.hpp>
#include <remit/policy/outline.hpp>
#include <remit/tool/definition.hpp>

namespace remit {
namespace detail {

REMIT_DECL tool_list const& reading_tools();

} // namespace detail

namespace tools {

struct reading_t {
  using outline = remit::outline::uses<cap::read>;
};

/// Gives an agent `list_files`, `read_file`, `search` and `diff`.
inline constexpr reading_t reading;

} // namespace tools
} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/tool/impl/reading.ipp>
#endif
