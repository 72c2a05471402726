#pragma once

#include <remit/core/config.hpp>
#include <remit/core/json.hpp>
#include <remit/policy/capabilities.hpp>
#include <remit/policy/outline.hpp>
#include <remit/tool/codec.hpp>
#include <remit/tool/definition.hpp>

#include <string>
#include <string_view>

namespace remit {

/// Holds one step of a transaction: an edit tool's name, and its arguments.
struct edit_step {
  BOOST_HANA_DEFINE_STRUCT(edit_step, (std::string, op), (json, args));

  static edit_step replace_text(std::string_view path, std::string_view old_text, std::string_view new_text) {
    return {"replace_text", {{"path", path}, {"old_text", old_text}, {"new_text", new_text}}};
  }
  static edit_step write_file(std::string_view path, std::string_view content) {
    return {"write_file", {{"path", path}, {"content", content}}};
  }
  static edit_step delete_file(std::string_view path) { return {"delete_file", {{"path", path}}}; }
  static edit_step apply_patch(std::string_view patch) { return {"apply_patch", {{"patch", patch}}}; }
  static edit_step run_check(std::string_view name) { return {"run_check", {{"name", name}}}; }
};

/// Lists edits to make together or not at all. Each step sees the steps before it.
struct edit_plan {
  BOOST_HANA_DEFINE_STRUCT(edit_plan, (std::vector<edit_step>, steps));
};

namespace detail {

REMIT_DECL tool_list const& editing_tools();

/// Returns the schema of an `edit_plan`, with the edit tools named.
REMIT_DECL json_schema edit_plan_schema();

/// Throws `error`, which calls the plan `name`, unless it has 1 to `most` steps.
REMIT_DECL void check_step_count(edit_plan const& plan, std::size_t most, std::string_view name);

/// Applies the steps to the call's fork of the view. An error names the step that failed.
REMIT_DECL void apply_steps(invocation& call, edit_plan const& plan);

} // namespace detail

namespace tools {

struct editing_t {
  using outline = remit::outline::uses<cap::read, cap::draft>;
};

/// Gives an agent `tools::reading`, and `replace_text`, `write_file`, `delete_file`, `apply_patch` and
/// `tool_transaction`.
inline constexpr editing_t editing;

} // namespace tools
} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/tool/impl/editing.ipp>
#endif
