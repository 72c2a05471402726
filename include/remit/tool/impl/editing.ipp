#pragma once

#include <remit/tool/editing.hpp>
#include <remit/workspace/detail/edits/edit.hpp>
#include <remit/workspace/detail/edits/patch.hpp>

namespace remit::detail {

using editing_needs = authority<cap::read, cap::draft>;

struct replace_args {
  BOOST_HANA_DEFINE_STRUCT(replace_args, (std::string, path), (std::string, old_text),
                           (std::string, new_text), (bool, replace_all));
  static constexpr std::array descriptions{
      field_note{"old_text", "Exact text, without line numbers, that is in the file once"},
      field_note{"replace_all", "Replace every match", true}};

  std::string apply(file_view& files) const {
    auto const count =
        replace_text(files, path, old_text, new_text, replace_all ? match_rule::all : match_rule::one);
    return replace_all ? cat("done: ", count, " replaced") : "done";
  }
};

struct write_args {
  BOOST_HANA_DEFINE_STRUCT(write_args, (std::string, path), (std::string, content));

  std::string apply(file_view& files) const {
    write_text(files, path, content);
    return "done";
  }
};

struct delete_args {
  BOOST_HANA_DEFINE_STRUCT(delete_args, (std::string, path));

  std::string apply(file_view& files) const {
    delete_file(files, path);
    return "done";
  }
};

struct patch_args {
  BOOST_HANA_DEFINE_STRUCT(patch_args, (std::string, patch));

  std::string apply(file_view& files) const {
    apply_patch(files, patch);
    return "done";
  }
};

struct check_args {
  BOOST_HANA_DEFINE_STRUCT(check_args, (std::string, name));
};

/// Defines a tool that makes one edit, and records it as a step.
template <class Arguments>
auto edit_tool(char const* name, char const* description) {
  return define_file_tool(name, description, schema_of<Arguments>(), capabilities_of<editing_needs>,
                          [name](invocation& call, json const& args) {
                            auto result = read_checked<Arguments>(args).apply(call.files);
                            call.end_step(name, args);
                            return result;
                          });
}

inline tool_list const& single_edits() {
  static tool_list const all{
      edit_tool<replace_args>(
          "replace_text",
          "Replace text in a file; no read is needed first. The file keeps its own line endings."),
      edit_tool<write_args>(
          "write_file",
          "Create a file, with its folders, or replace one that you have read in full as it now is."),
      edit_tool<delete_args>("delete_file", "Delete a file."),
      edit_tool<patch_args>(
          "apply_patch",
          "Edit, create, delete or rename any number of text files, all or none. Give a unified diff as git writes one "
          "(line numbers are optional; 'rename from' and 'rename to' move a file), or the '*** Begin Patch' format.")};
  return all;
}

REMIT_DECL json_schema edit_plan_schema() {
  auto schema = schema_of<edit_plan>();
  schema["steps"].coercion_rules = {{"minItems", 1}};
  auto& step = schema["steps"].element();
  static json const alternatives = [] {
    auto all = json::array();
    for (auto const& edit : single_edits())
      all.push_back({{"properties",
                      {{"op", {{"const", edit->spec.name}}}, {"args", parse_json(edit->spec.parameters)}}},
                     {"required", json::array({"op", "args"})}});
    return all;
  }();
  step.coercion_rules["oneOf"] = alternatives;
  for (auto const& edit : single_edits()) step["op"].choices.push_back(edit->spec.name);
  step["op"].choices.emplace_back("run_check");
  auto& args = step["args"];
  args.type = json_schema::kind::map;
  args.description = "The arguments of that tool";
  args.members = {schema_of<json>()};
  return schema;
}

inline void apply_step(invocation& call, edit_step const& step) {
  if (step.op == "run_check") return call.checks.push_back(decode<check_args>(step.args).name);
  auto const& edits = single_edits();
  auto const edit = std::ranges::find_if(edits, [&](auto const& each) { return each->spec.name == step.op; });
  if (edit == edits.end()) throw error("there is no such edit");
  (*edit)->schema.check(step.args);
  (*edit)->body(call, step.args);
}

REMIT_DECL void check_step_count(edit_plan const& plan, std::size_t most, std::string_view name) {
  if (plan.steps.empty() || plan.steps.size() > most)
    throw error(cat(name, " has 1 to ", most, " steps, and this one has ", plan.steps.size()));
}

REMIT_DECL void apply_steps(invocation& call, edit_plan const& plan) {
  check_step_count(plan, call.max_steps, "a transaction");
  for (auto const& step : plan.steps) {
    try {
      apply_step(call, step);
    } catch (error& failure) {
      failure.add_context(
          cat("nothing was changed; step ", &step - plan.steps.data() + 1, " (", step.op, "): "));
      throw;
    }
  }
}

inline std::string run_transaction(invocation& call, json const& args) {
  apply_steps(call, read_checked<edit_plan>(args));
  return "done";
}

REMIT_DECL tool_list const& editing_tools() {
  static tool_list const all = [] {
    auto tools = single_edits();
    tools.push_back(define_file_tool(
        "tool_transaction",
        "Make several edits as one: all of them or none, under one approval. Each step sees the steps before it. If you have run_check, a step of it must pass on the result, or nothing is changed.",
        edit_plan_schema(), capabilities_of<editing_needs>, run_transaction));
    return tools;
  }();
  return all;
}

} // namespace remit::detail
