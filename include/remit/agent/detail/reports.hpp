#pragma once

#include <remit/agent/detail/output_store.hpp>
#include <remit/agent/detail/run_ledger.hpp>

/// Words children's results for their parents and their dependants.
namespace remit::detail {

/// Holds what another agent may know of a child.
struct child_report {
  agent_result result;
  std::vector<file_change> draft{}; ///< What merging the child's draft would change.

  /// Returns the whole report, as `read_artifact` pages it.
  [[nodiscard]] std::string text() const {
    return report_text(result.summary, result.data) +
           (draft.empty() ? "" : "\n\n" + readable_diff(draft, npos, {.collapses = false}));
  }
};

/// Returns a child's report for `reader`. Only the child's parent is shown its draft.
inline child_report report_for(agent_record const& reader, agent_record const& child,
                               run_ledger const& ledger) {
  child_report report{ledger.report_of(child)};
  if (auto const draft = ledger.draft_of(child);
      draft && child.parent == &reader && !report.result.patch.empty())
    report.draft = changes_in(layers_in({&draft, 1}, reader.merged));
  return report;
}

/// Describes a child's result, with each of its long parts cut to `limit` bytes or less.
inline json describe_report(child_report const& report, std::size_t limit) {
  auto const& child = report.result;
  auto const id = name_of(child.agent.id);
  auto const advice = cat("read_artifact with id '", id, "' has the whole report");
  auto const& files = child.changed_files;
  auto const listed = std::min(files.size(), 1 + (limit / 64));
  json entry{{"id", id},
             {"role", child.agent.role},
             {"status", to_string(child.status)},
             {"summary", bounded(child.summary, limit, advice)},
             {"changed_files", std::span(files).first(listed)}};
  if (listed < files.size()) entry["more_changed_files"] = files.size() - listed;
  if (child.verdict) entry["verdict"] = to_string(*child.verdict);
  if (!child.judged.empty()) entry["judged"] = encode(child.judged);
  if (child.draft_version > 0) entry["draft_version"] = child.draft_version;
  if (!report.draft.empty()) entry["diff"] = readable_diff(report.draft, limit / 4, {.advice = advice});
  for (bool const passed : {false, true})
    for (auto each : child.checks) {
      if (each.passed() != passed) continue;
      // Only the child itself can read the whole output.
      each.output =
          passed ? "" : excerpt_of(replace_all(each.output, pointer_to_output(each.name), ""), limit / 16);
      entry["checks"].push_back(encode(each));
    }
  if (!child.error.empty())
    entry["error"] = bounded(child.error, std::clamp<std::size_t>(limit, 100, 2 * kibibyte));
  if (!child.data.is_null())
    entry["data"] = report_text(child.summary, child.data).size() <= limit ? child.data
                                                                           : json(cat("[cut; ", advice, ']'));
  return entry;
}

/// Describes several results in about `room` bytes, and each in at most `limit`. The longest are cut first.
/// If that is not enough, the last of the children that completed are only counted.
inline json describe_reports(std::span<child_report const> reports, std::size_t limit, std::size_t room) {
  constexpr std::size_t least = 100;
  json agents;
  for (limit = std::min(limit, room);; limit /= 2) {
    agents = map_to_vector(reports, [&](child_report const& each) { return describe_report(each, limit); });
    if (room == npos || dump_json(agents).size() <= room) return {{"agents", std::move(agents)}};
    if (limit <= least) break;
  }
  json reply{{"agents", json::array()}};
  std::size_t used = 0;
  for (bool const completed : {false, true})
    for (auto& each : agents) {
      if ((each["status"] == "completed") != completed) continue;
      used += dump_json(each).size();
      if (used <= room) reply["agents"].push_back(each);
    }
  reply["left_out"] =
      cat(agents.size() - reply["agents"].size(), " more reports did not fit; read_artifact has each");
  return reply;
}

} // namespace remit::detail
