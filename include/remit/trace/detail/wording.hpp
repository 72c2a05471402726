#pragma once

#include <remit/core/detail/strings.hpp>
#include <remit/core/text.hpp>
#include <remit/trace/trace.hpp>
#include <remit/trace/units.hpp>

#include <array>
#include <charconv>

/// Formats the phrases that the text report and the page share.
namespace remit::detail {

/// Formats a number with this many decimals.
inline std::string fixed(double number, int decimals) {
  std::array<char, 400> text{};
  return {
      text.data(),
      std::to_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed, decimals).ptr};
}

/// Formats a time as `0.4 ms`, `12 ms`, `3.4 s` or `5 min 6 s`.
inline std::string duration_text(double seconds) {
  if (seconds < 1) return fixed(seconds * 1000, seconds < 0.01 ? 1 : 0) + " ms";
  if (seconds < 60) return fixed(seconds, 1) + " s";
  auto const whole = static_cast<std::uint64_t>(seconds);
  return cat(whole / 60, " min ", whole % 60, " s");
}

std::vector<std::string> ids_of(run_trace const& trace, std::ranges::range auto const& positions) {
  std::vector<std::string> ids;
  for (auto const at : positions) ids.push_back(trace.agents[at].id);
  return ids;
}

inline std::string run_line(run_trace const& trace) {
  auto const& status = trace.agents.front().status;
  return cat(status == "running" ? "no end recorded" : status, " after ", duration_text(trace.seconds),
             "; children: ", trace.agents.size() - 1, "; ", usage_text(trace.usage),
             trace.cost > 0 ? "; cost " + fixed(trace.cost, 4) : "");
}

inline std::string status_of(traced_agent const& agent) {
  return agent.verdict.empty() ? agent.status : cat(agent.status, " (", agent.verdict, ')');
}

inline std::string dispatch_line(run_trace const& trace, traced_dispatch const& dispatch) {
  return cat(duration_text(dispatch.time.end - dispatch.time.start), "; at most ", dispatch.most_at_once,
             " at once, overlap ", fixed(dispatch.overlap, 1), "; critical path ",
             join(ids_of(trace, dispatch.critical_path), " > "), " (",
             duration_text(dispatch.critical_seconds), ')');
}

inline std::string ending_of(traced_command const& command) {
  return command.timed_out ? "timed out" : cat("exit code ", command.exit_code);
}

inline std::string sandbox_line(run_trace const& trace, traced_sandbox const& sandbox) {
  return cat(sandbox.kind, ", for the ", sandbox.for_checks ? "checks" : "commands", " of ",
             shortened(join(ids_of(trace, sandbox.agents), ", "), 200),
             sandbox.passed_over.empty() ? "" : "; not ", join(sandbox.passed_over, "; not "),
             sandbox.bounds.empty() ? "" : "; bounds: ", join(sandbox.bounds, ", "));
}

/// Returns the clause about a publication's wait, which is empty if there was none.
inline std::string wait_clause(traced_transaction const& transaction) {
  if (!transaction.wait) return "";
  if (transaction.status == "open") return "; waiting for the checkout";
  return cat("; waited ", duration_text(transaction.wait->end - transaction.wait->start),
             " for the checkout");
}

inline std::string review_line(traced_transaction const& transaction) {
  std::vector<std::string> verdicts;
  for (auto const& each : transaction.reviews) verdicts.push_back(to_string(each));
  if (verdicts.empty())
    for (auto const& [id, verdict] : transaction.verdicts) verdicts.push_back(cat(verdict, " (", id, ')'));
  return cat("verdict: ", verdicts.empty() ? "none" : join(verdicts, ", "),
             transaction.overrule.empty() ? "" : "; overruled: ", transaction.overrule,
             "; approval: ", transaction.approval, wait_clause(transaction),
             transaction.reason.empty() ? "" : "; ", transaction.reason);
}

} // namespace remit::detail
