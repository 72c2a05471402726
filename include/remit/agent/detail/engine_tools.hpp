#pragma once

#include <remit/agent/detail/model_client.hpp>
#include <remit/agent/detail/prompts.hpp>
#include <remit/agent/detail/supervisor.hpp>

#include <array>

/// Defines the tools that the engine gives an agent, beside those that it was compiled with.
namespace remit::detail {

/// Holds the facts that decide which engine tools an agent is offered.
struct offer_conditions {
  agent_spec const& spec;
  bool is_root, dispatches, has_checks, has_dependencies, has_skills;
};

/// Gathers what the engine tools work on.
struct tool_environment {
  agent_context const& agent;
  run_ledger const& ledger;
  supervisor& children;
  edit_pipeline& edits;
  agent_checks& checks;
  output_store const& outputs;
  file_view const& files;
  transcript& conversation;
  model_client const& model;
  agent_result& ending;
  project_notes const& notes;
  std::size_t report_bytes; ///< How much of a child's report its parent is sent.
};

/// Returns the reports of children that have ended, in about `room` bytes, and notes that the next message
/// delivers them.
inline json deliver_reports(tool_environment const& with, record_list const& children, std::size_t room) {
  std::vector<child_report> reports;
  for (std::set<agent_record const*> seen; auto const* const child : children) {
    if (!seen.insert(child).second) continue;
    reports.push_back(report_for(with.agent.record, *child, with.ledger));
    with.conversation.note_delivered(*child);
  }
  return describe_reports(reports, with.report_bytes, room);
}

/// Each struct here is one tool's arguments. Its `run` gets the most bytes that the model has room for, and
/// returns what the model reads. A tool that waits for children throws if the run has stopped meanwhile,
/// rather than report them as cancelled, and so is called again when the run is resumed.
namespace engine_tool_args {

/// This tool's arguments are a `dispatch_plan`.
struct dispatch {
  static json_schema schema(tool_environment const& with) {
    auto const& parent = with.agent;
    auto schema = schema_of<dispatch_plan>();
    schema.description = prompts::dispatch_tool(parent, !with.checks.names().empty());
    auto& task = schema["agents"].element();
    for (auto const& child : parent.spec.children) task["role"].choices.push_back(child.name);
    task["max_steps"].minimum = 1;
    task["max_steps"].maximum = parent.limits.child_steps;
    task["output_schema"].type = json_schema::kind::map;
    task["output_schema"].members = {json_schema{}};
    if (!parent.spec.merges()) task.erase("attempts");
    // A model reaches only the tools that it was given, and a proposal can do all that `tool_transaction`
    // can.
    if (std::ranges::any_of(parent.spec.tools, [](auto const& tool) {
          return tool->spec.name == "tool_transaction" && contains(editing_tools(), tool);
        }))
      schema["proposed_transaction"].members = edit_plan_schema().members;
    else
      schema.erase("proposed_transaction");
    return schema;
  }

  static std::string run(tool_environment const& with, json const& args, std::size_t room) {
    auto const plan = read_checked<dispatch_plan>(args);
    auto const interrupted = with.agent.record.call.dispatch;
    if (plan.background) {
      auto const started = map_to_vector(with.children.start_background(plan, interrupted),
                                         [](auto const* child) { return child_report{{child->identity}}; });
      return dump_json(describe_reports(started, 0, room));
    }
    auto const result = with.children.dispatch(plan, nullptr, interrupted);
    with.model.check_can_go_on();
    // `dispatch_started` has put the children in the record by now, unless the proposal did not apply.
    auto const& started = with.agent.record.call.dispatch;
    auto const as_report = [](agent_result const& skipped) { return child_report{skipped}; };
    auto reply = started ? deliver_reports(with, started->children, room)
                         : describe_reports(map_to_vector(result.agents, as_report), 0, room);
    if (result.transaction) reply["transaction"] = encode(*result.transaction);
    return dump_json(reply);
  }
};

struct wait {
  BOOST_HANA_DEFINE_STRUCT(wait, (std::vector<std::string>, ids));
  static constexpr auto description = "Wait for children in the background to end, and get their reports.";
  static constexpr std::array descriptions{
      field_note{"ids", "By default, all that you have not heard from", true}};

  [[nodiscard]] std::string run(tool_environment const& with, std::size_t room) const {
    auto awaited = ids.empty() ? with.agent.record.pending_reports : record_list();
    for (auto const& id : ids) awaited.push_back(&with.agent.record.child_named(id));
    with.children.await(awaited);
    with.model.check_can_go_on();
    return dump_json(deliver_reports(with, awaited, room));
  }
};

struct send {
  BOOST_HANA_DEFINE_STRUCT(send, (std::string, id), (std::string, message));
  static constexpr auto description =
      "Give a child a follow-up, and get its next report. It keeps its conversation and its draft, and gets your latest files.";

  /// A child that is still at work gets the message once it has reported.
  [[nodiscard]] std::string run(tool_environment const& with, std::size_t room) const {
    if (trim(message).empty()) throw error("the message is empty");
    auto const& parent = with.agent.record;
    auto const& child = parent.child_named(id);
    with.children.await({&child});
    with.model.check_can_go_on();
    bool const was_sent = parent.call.message_sent;
    json earlier;
    if (!was_sent && contains(parent.pending_reports, &child))
      earlier = describe_report({with.ledger.report_of(child)}, std::min(with.report_bytes, room / 2));
    if (!was_sent || is_resumable(child.result.status)) with.children.revive(child, was_sent ? "" : message);
    with.model.check_can_go_on();
    auto reply = deliver_reports(with, {&child}, room);
    if (!earlier.is_null()) reply["earlier_report"] = std::move(earlier);
    return dump_json(reply);
  }
};

struct cancel {
  BOOST_HANA_DEFINE_STRUCT(cancel, (std::string, id));
  static constexpr auto description = "Stop a child in the background. Its draft is kept.";

  [[nodiscard]] std::string run(tool_environment const& with, std::size_t room) const {
    auto const& child = with.agent.record.child_named(id);
    with.children.cancel(child);
    return dump_json(deliver_reports(with, {&child}, room));
  }
};

struct merge {
  BOOST_HANA_DEFINE_STRUCT(merge, (std::vector<std::string>, ids), (std::string, overrule));
  static constexpr auto description =
      "Merge children's drafts, and those that they built on, into your files as one transaction, after every "
      "check passes. A draft changes nothing until you do.";
  static constexpr std::array descriptions{field_note{
      "overrule",
      "Only to merge despite a rejection, or a check that fails without the drafts too: your reason, which the operator reads",
      true}};

  [[nodiscard]] std::string run(tool_environment const& with, std::size_t /*room*/) const {
    return "done" + prompts::files_changed(with.agent, with.edits.merge(ids, overrule, with.ledger));
  }
};

struct run_check {
  BOOST_HANA_DEFINE_STRUCT(run_check, (std::string, name));
  static constexpr auto description =
      "Run one of the operator's checks on your files, in a sandbox. Nothing that it writes is kept.";

  static void narrow(json_schema& schema, tool_environment const& with) {
    schema["name"].choices = with.checks.names();
  }

  [[nodiscard]] std::string run(tool_environment const& with, std::size_t room) const {
    auto const result = with.checks.run(with.files, {name}).front();
    auto text = excerpt_of(describe(result), page_within(room));
    if (!result.passed()) throw error(text, error_kind::check);
    return text;
  }
};

struct read_output {
  BOOST_HANA_DEFINE_STRUCT(read_output, (std::string, id), (std::size_t, offset), (std::string, pattern));
  static constexpr auto description =
      "Page or search the output of a command or a check, where lines were left out.";
  static constexpr std::array descriptions{
      field_note{"offset", "The first line, counted from 1", true},
      field_note{"pattern", "Only lines that match this regular expression", true}};

  [[nodiscard]] std::string run(tool_environment const& with, std::size_t room) const {
    auto const page = std::min(page_within(room), 16 * kibibyte);
    return pattern.empty() ? with.outputs.page(id, offset, page)
                           : with.outputs.matches(id, pattern, offset, page, with.files);
  }
};

struct read_skill {
  BOOST_HANA_DEFINE_STRUCT(read_skill, (std::string, name));
  static constexpr auto description = "Get the steps of one of the project's skills.";

  [[nodiscard]] std::string run(tool_environment const& with, std::size_t room) const {
    auto const& skills = with.notes.skills;
    auto const found = std::ranges::find(skills, name, &skill::name);
    if (found == skills.end())
      throw error(cat("there is no skill '", utf8_prefix(name, 80), "'; the skills are ",
                      prompts::some_of(map_to_vector(skills, &skill::name))));
    return cat("[the project's own skill, from ", found->path, "; its paths start at that folder]\n",
               bounded(found->text, page_within(room), "read the file for the rest"));
  }
};

struct yield {
  BOOST_HANA_DEFINE_STRUCT(yield, (std::string, summary), (json, data),
                           (std::optional<remit::verdict>, verdict));
  static constexpr auto description = "End your work, and hand in your report.";
  static constexpr std::array descriptions{
      field_note{"summary", "Everything that your parent needs to know"},
      field_note{"data", "Findings as JSON, if you were asked for some", true}};

  static void narrow(json_schema& schema, tool_environment const& with) { narrow(schema, with.agent); }

  static void narrow(json_schema& schema, agent_context const& child) {
    if (child.spec.report) (schema["data"] = *child.spec.report).name = "data";
    if (auto const& asked = child.record.task.output_schema; !asked.is_null())
      schema["data"] = {.name = "data", .foreign = asked};
    schema["verdict"].required = true;
    if (!child.spec.reviews) schema.erase("verdict");
    if (child.spec.seal == nullptr) return;
    schema["summary"].description = "For the log only; your parent gets the data alone";
    schema["summary"].required = false;
  }

  [[nodiscard]] std::string run(tool_environment const& with, std::size_t /*room*/) const {
    auto& ending = with.ending;
    // A second yield in the same turn counts only if it withdraws an acceptance.
    if (ending.status == agent_status::completed && verdict != remit::verdict::reject)
      throw error("you have yielded already");
    ending.status = agent_status::completed;
    ending.summary = summary;
    ending.data = with.agent.spec.seal != nullptr ? with.agent.spec.seal(data) : data;
    ending.verdict = verdict;
    return "received";
  }
};

struct read_artifact {
  BOOST_HANA_DEFINE_STRUCT(read_artifact, (std::string, id), (std::size_t, offset));
  static constexpr auto description =
      "Read a child's whole report and the whole diff of its draft, as plain text.";
  static constexpr std::array descriptions{field_note{"id", "The child's id"},
                                           field_note{"offset", "The byte to start at", true}};

  [[nodiscard]] std::string run(tool_environment const& with, std::size_t room) const {
    auto const& record = with.agent.record;
    agent_record const* found = nullptr;
    for (auto const* const each : record.dependencies)
      if (each->task.id == id) found = each;
    if (auto const child = record.children.find(id);
        child != record.children.end() && !with.ledger.is_running(*child->second))
      found = child->second;
    if (found == nullptr)
      throw error(cat("there is no report from '", utf8_prefix(id, 80),
                      "'; give the id of a child that has ended, and that you started or depend on"));

    auto const whole = report_for(record, *found, with.ledger).text();
    if (offset > whole.size())
      throw error(cat("offset is past the end; the report has ", whole.size(), " bytes"));
    auto const start = utf8_prefix(whole, offset).size();
    auto const part = utf8_prefix(std::string_view(whole).substr(start), page_within(room));
    auto const end = start + part.size();
    if (end == whole.size()) return std::string(part);
    return cat(part, "\n[cut at ", end, " of ", whole.size(), " bytes; go on with offset ", end, ']');
  }
};

} // namespace engine_tool_args

struct engine_tool {
  std::string_view name;
  capability_list needs;
  bool (*is_offered)(offer_conditions const&);
  json_schema (*schema)(tool_environment const&); ///< Its `description` is the tool's.
  std::string (*body)(tool_environment const&, json const& args, std::size_t room);
};

/// Makes a row of the table from a struct of `engine_tool_args`, which may `narrow` its schema for each
/// agent.
template <class Args, class... Needs>
constexpr engine_tool engine_tool_for(std::string_view name, bool (*is_offered)(offer_conditions const&)) {
  auto const schema = [](tool_environment const& with) {
    auto made = schema_of<Args>();
    made.description = Args::description;
    if constexpr (requires { Args::narrow(made, with); }) Args::narrow(made, with);
    return made;
  };
  return {name, capabilities_of<authority<Needs...>>, is_offered, schema,
          [](tool_environment const& with, json const& args, std::size_t room) {
            return read_checked<Args>(args).run(with, room);
          }};
}

constexpr bool if_it_dispatches(offer_conditions const& agent) { return agent.dispatches; }

/// The toolbox, the manifest and the check of reserved names all read this table.
inline constexpr std::array engine_tools{
    engine_tool{"dispatch_subagents", capabilities_of<authority<cap::dispatch>>, if_it_dispatches,
                engine_tool_args::dispatch::schema, engine_tool_args::dispatch::run},
    engine_tool_for<engine_tool_args::wait, cap::dispatch>("wait_agents", if_it_dispatches),
    engine_tool_for<engine_tool_args::send, cap::dispatch>("message_agent", if_it_dispatches),
    engine_tool_for<engine_tool_args::cancel, cap::dispatch>("cancel_agent", if_it_dispatches),
    engine_tool_for<engine_tool_args::merge, cap::read, cap::draft>(
        "merge_drafts",
        [](offer_conditions const& agent) { return agent.dispatches && agent.spec.merges(); }),
    engine_tool_for<engine_tool_args::run_check, cap::execute>(
        "run_check", [](offer_conditions const& agent) { return agent.spec.executes && agent.has_checks; }),
    engine_tool_for<engine_tool_args::read_output>("read_output",
                                                   [](offer_conditions const& agent) {
                                                     return (agent.spec.executes && agent.has_checks) ||
                                                            agent.spec.runs_commands();
                                                   }),
    engine_tool_for<engine_tool_args::read_skill>(
        "read_skill", [](offer_conditions const& agent) { return agent.has_skills && agent.spec.reads(); }),
    engine_tool_for<engine_tool_args::yield>("yield",
                                             [](offer_conditions const& agent) { return !agent.is_root; }),
    engine_tool_for<engine_tool_args::read_artifact>("read_artifact", [](offer_conditions const& agent) {
      return agent.dispatches || agent.has_dependencies;
    })};

} // namespace remit::detail
