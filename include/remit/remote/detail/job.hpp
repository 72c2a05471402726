#pragma once

#include <remit/agent/detail/activation.hpp>
#include <remit/workspace/detail/git/libgit2.hpp>

/// Defines what a parent and a worker must agree on. A field's name is its key on the wire.
namespace remit::detail {

inline constexpr int job_format = 1;

/// Holds the report of one of a child's dependencies, which the child may read in full.
struct dependency_report {
  BOOST_HANA_DEFINE_STRUCT(dependency_report, (std::string, id), (std::string, summary), (json, data));
};

/// Describes an activation of a child, from where it stands now. A job names checks, but has no command.
struct job {
  /// Says who the child is, and what it may do.
  struct agent_part {
    BOOST_HANA_DEFINE_STRUCT(agent_part, (std::string, id), (std::string, role), (std::string, run_id),
                             (std::string, parent_run_id), (std::string, policy),
                             (std::vector<std::string>, tools), (bool, executes),
                             (std::vector<std::string>, grants), (json, output_schema));
  };

  /// Names the child's snapshots by their manifests' ids, with its edits and what it has read. The `hidden`
  /// paths are closed in the worker's own clone too.
  struct files_part {
    BOOST_HANA_DEFINE_STRUCT(files_part, (std::string, snapshot), (std::string, base),
                             (std::vector<std::vector<std::string>>, scope), (json, edits), (json, read),
                             (std::vector<std::string>, hidden));
  };

  /// Gives the child's limits. Each turn is also drawn from the whole run's, at the parent.
  struct budget_part {
    BOOST_HANA_DEFINE_STRUCT(budget_part, (std::size_t, steps), (std::size_t, steps_left),
                             (std::size_t, transaction_steps), (std::int64_t, milliseconds),
                             (bool, needs_prices));
  };

  /// Holds the child's conversation so far.
  struct history_part {
    BOOST_HANA_DEFINE_STRUCT(history_part, (json, messages), (std::vector<std::string>, tasks),
                             (std::size_t, steps), (std::optional<std::vector<std::string>>, changed),
                             (bool, cut_short));
  };

  BOOST_HANA_DEFINE_STRUCT(job, (agent_part, who), (files_part, files), (budget_part, budget),
                           (history_part, so_far), (std::string, task), (std::string, note),
                           (std::vector<dependency_report>, handoffs), (std::vector<std::string>, checks),
                           (bool, checks_at_end), (bool, has_hooks), (project_notes, notes));
};

/// Hashes all that the compiler checked about a child. A variant has the fingerprint of its original.
inline std::string fingerprint_of(agent_spec const& given) {
  auto const& spec = given.compiled ? *given.compiled : given;
  json facts{spec.role,         spec.drafts,          spec.executes,
             spec.reviews,      spec.seal != nullptr, spec.report ? spec.report->text() : "",
             spec.approval.name};
  for (auto const& granted : spec.approval.grants) facts.push_back(granted.name);
  for (auto const& tool : spec.tools) {
    auto& entry = facts.emplace_back(json::array({tool->spec.name, tool->spec.parameters}));
    for (auto const& need : tool->needs) entry.push_back(need.name);
  }
  return to_hex(hash_blob(dump_json(facts)));
}

/// Applies edits that come from the other side, if the child's own tools could have made them.
inline void apply_edits(file_view& files, std::span<file_change const> edits, bool allows_links) {
  for (auto const& [path, before, after] : edits) {
    bool const is_allowed = after.mode == file_mode::regular || after.mode == file_mode::executable ||
                            (after.mode == file_mode::link && allows_links);
    if (after && (!is_allowed || after.permissions > 0777U))
      throw denied_error(denial_cause::authority, quote_path(path) + " would not be an ordinary file");
  }
  auto const known = files.log();
  apply_foreign_changes(files, edits, [](file_change const&) {});
  std::ignore = files.take_recent();
  files.log() = known;
}

/// Runs `action`, and returns its denial or its lack of budget as an answer for `throw_if_refused`.
json refusal_of(auto action) try {
  action();
  return json::object();
} catch (denied_error const& denied) {
  return {{"denied", encode(denied.cause())}, {"reason", denied.what()}};
} catch (stopped_error const& stopped) {
  if (stopped.cause() != stop_cause::budget) throw;
  return {{"reason", stopped.what()}};
}

inline void throw_if_refused(json const& answer) {
  if (answer.contains("denied"))
    throw denied_error(decode<denial_cause>(answer["denied"]), answer.at("reason"));
  if (answer.contains("reason")) throw stopped_error(stop_cause::budget, answer["reason"]);
}

} // namespace remit::detail
