#pragma once

#include <remit/agent/result.hpp>
#include <remit/core/text.hpp>
#include <remit/trace/detail/wording.hpp>
#include <remit/trace/report.hpp>

namespace remit {

namespace detail {

/// Aligns ASCII names and numbers in columns, with a line for each row.
inline std::string table_of(std::vector<std::vector<std::string>> const& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (auto const& row : rows)
    for (std::size_t at = 0; at < row.size(); ++at) widths[at] = std::max(widths[at], row[at].size());
  std::string text;
  for (auto const& row : rows) {
    std::string line;
    for (std::size_t at = 0; at < row.size(); ++at)
      line += row[at] + std::string(widths[at] + 2 - row[at].size(), ' ');
    text += printable_line(trim(line)) + '\n';
  }
  return text;
}

} // namespace detail

REMIT_DECL std::string to_text(run_trace const& trace) {
  using namespace detail;
  std::string text;
  auto const say = [&](auto const&... parts) { text += printable_line(cat(parts...)) + '\n'; };
  say("task: ", utf8_prefix(trace.instruction, 200));
  say(run_line(trace));

  std::vector<std::vector<std::string>> rows{
      {"agent", "role", "wave", "status", "start", "time", "steps", "input", "output"}};
  for (auto const& agent : trace.agents)
    rows.push_back({agent.id, agent.role, agent.wave > 0 ? cat(agent.wave) : "", status_of(agent),
                    agent.spells.empty() ? "" : duration_text(agent.spells.front().start),
                    duration_text(agent.seconds()), cat(agent.steps), cat(agent.usage.input_tokens),
                    cat(agent.usage.output_tokens)});
  text += cat('\n', table_of(rows), '\n');

  for (auto const& dispatch : trace.dispatches) {
    say("dispatch by ", trace.agents[dispatch.parent].id, ": ", dispatch_line(trace, dispatch));
    for (std::size_t number = 0; auto const& wave : dispatch.waves)
      say("  wave ", ++number, ": ", join(ids_of(trace, wave), ", "));
  }
  for (auto const& each : trace.transactions)
    say("transaction ", each.status, ": ", each.tool, " on ", join(each.files, ", "), "; ",
        review_line(each));
  for (auto const& each : trace.denials)
    say("denied to ", trace.agents[each.agent].id, " (", each.cause, "): ", each.tool, ": ", each.reason);
  for (auto const& warning : trace.warnings) say("warning: ", warning);
  if (trace.left_out > 0) say(trace.left_out, " more transactions, denials and warnings are left out");
  return text;
}

REMIT_DECL json to_report(run_trace const& trace) {
  using detail::ids_of;
  auto const& root = trace.agents.front();
  json report{{"run_id", root.run_id},  {"status", root.status},      {"instruction", trace.instruction},
              {"events", trace.events}, {"seconds", trace.seconds},   {"usage", trace.usage},
              {"cost", trace.cost},     {"warnings", trace.warnings}, {"left_out", trace.left_out}};
  for (auto const* const name : {"agents", "dispatches", "transactions", "denials"})
    report[name] = json::array();
  for (auto const& agent : trace.agents) {
    auto spells = json::array();
    for (auto const& [start, end] : agent.spells) spells.push_back({{"start", start}, {"end", end}});
    report["agents"].push_back({{"id", agent.id},
                                {"role", agent.role},
                                {"run_id", agent.run_id},
                                {"parent_run_id", agent.parent_run_id},
                                {"status", agent.status},
                                {"error", agent.error},
                                {"verdict", agent.verdict},
                                {"judged", encode(agent.judged)},
                                {"wave", agent.wave},
                                {"depends_on", ids_of(trace, agent.depends_on)},
                                {"spells", std::move(spells)},
                                {"seconds", agent.seconds()},
                                {"steps", agent.steps},
                                {"usage", agent.usage},
                                {"cost", agent.cost}});
  }
  for (auto const& each : trace.dispatches) {
    auto waves = json::array();
    for (auto const& wave : each.waves) waves.push_back(ids_of(trace, wave));
    report["dispatches"].push_back({{"agent", trace.agents[each.parent].id},
                                    {"waves", std::move(waves)},
                                    {"start", each.time.start},
                                    {"end", each.time.end},
                                    {"most_at_once", each.most_at_once},
                                    {"overlap", each.overlap},
                                    {"critical_path", ids_of(trace, each.critical_path)},
                                    {"critical_seconds", each.critical_seconds}});
  }
  for (auto const& each : trace.transactions)
    report["transactions"].push_back({{"seq", each.seq},
                                      {"agent", trace.agents[each.agent].id},
                                      {"tool", each.tool},
                                      {"files", each.files},
                                      {"status", each.status},
                                      {"reason", each.reason},
                                      {"approval", each.approval},
                                      {"verdicts", each.verdicts},
                                      {"reviews", encode(each.reviews)},
                                      {"overrule", each.overrule}});
  for (auto const& each : trace.denials)
    report["denials"].push_back({{"agent", trace.agents[each.agent].id},
                                 {"tool", each.tool},
                                 {"cause", each.cause},
                                 {"reason", each.reason}});
  return report;
}

} // namespace remit
