#pragma once

#include <remit/agent/events.hpp>
#include <remit/core/text.hpp>
#include <remit/trace/detail/wording.hpp>
#include <remit/trace/report.hpp>

// These fields go into a report as they are. `to_report` adds those that name agents, by their ids.
BOOST_HANA_ADAPT_STRUCT(remit::time_span, start, end);
BOOST_HANA_ADAPT_STRUCT(remit::traced_agent, id, role, run_id, parent_run_id, status, error, verdict, judged,
                        wave, spells, steps, usage, cost);
BOOST_HANA_ADAPT_STRUCT(remit::traced_dispatch, most_at_once, overlap, critical_seconds);
BOOST_HANA_ADAPT_STRUCT(remit::traced_transaction, seq, tool, files, status, reason, approval, verdicts,
                        reviews, overrule, wait);
BOOST_HANA_ADAPT_STRUCT(remit::traced_command, command, exit_code, timed_out);
BOOST_HANA_ADAPT_STRUCT(remit::traced_sandbox, kind, for_checks, passed_over, bounds);
BOOST_HANA_ADAPT_STRUCT(remit::traced_denial, tool, cause, reason);
BOOST_HANA_ADAPT_STRUCT(remit::run_trace, instruction, events, seconds, usage, cost, agents, dispatches,
                        transactions, denials, warnings, left_out, commands, sandboxes);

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
  say("task: ", detail::utf8_prefix(trace.instruction, 200));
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
  for (auto const& each : trace.sandboxes) say("sandbox ", sandbox_line(trace, each));
  for (auto const& each : trace.commands)
    say("command by ", trace.agents[each.agent].id, " (", ending_of(each), "): ", each.command);
  for (auto const& each : trace.transactions)
    say("transaction ", each.status, ": ", each.tool, " on ", join(each.files, ", "), "; ",
        review_line(each));
  for (auto const& each : trace.denials)
    say("denied to ", trace.agents[each.agent].id, " (", each.cause, "): ", each.tool, ": ", each.reason);
  for (auto const& warning : trace.warnings) say("warning: ", warning);
  if (trace.left_out > 0)
    say(trace.left_out, " more transactions, commands, denials and warnings are left out");
  return text;
}

REMIT_DECL json to_report(run_trace const& trace) {
  using detail::ids_of;
  auto report = encode(trace);
  report.update({{"run_id", trace.agents.front().run_id}, {"status", trace.agents.front().status}});
  for (std::size_t at = 0; auto const& each : trace.agents)
    report["agents"][at++].update(
        {{"depends_on", ids_of(trace, each.depends_on)}, {"seconds", each.seconds()}});
  for (std::size_t at = 0; auto const& each : trace.dispatches) {
    auto& entry = report["dispatches"][at++];
    entry.update(encode(each.time));
    entry.update({{"agent", trace.agents[each.parent].id},
                  {"critical_path", ids_of(trace, each.critical_path)},
                  {"waves", json::array()}});
    for (auto const& wave : each.waves) entry["waves"].push_back(ids_of(trace, wave));
  }
  for (std::size_t at = 0; auto const& each : trace.transactions)
    report["transactions"][at++]["agent"] = trace.agents[each.agent].id;
  for (std::size_t at = 0; auto const& each : trace.denials)
    report["denials"][at++]["agent"] = trace.agents[each.agent].id;
  for (std::size_t at = 0; auto const& each : trace.commands)
    report["commands"][at++]["agent"] = trace.agents[each.agent].id;
  for (std::size_t at = 0; auto const& each : trace.sandboxes)
    report["sandboxes"][at++]["agents"] = ids_of(trace, each.agents);
  return report;
}

} // namespace remit
