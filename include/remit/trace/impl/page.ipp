#pragma once

#include <remit/agent/events.hpp>
#include <remit/trace/detail/pictures.hpp>
#include <remit/trace/page.hpp>
#include <remit/trace/run_directory.hpp>
#include <remit/workspace/diff.hpp>

namespace remit {
namespace detail {

// The style sheet is an array, so that `markup` does not escape it.
// NOLINTNEXTLINE(*-avoid-c-arrays)
inline constexpr char page_style[] = R"(
:root { color-scheme: light dark; --ink: #1d2330; --dim: #667085; --paper: #fff; --card: #f5f6f8; --line: #d5d9e0;
  --good: #2f8f5b; --bad: #cf4b3f; --odd: #b7791f; --link: #3563d4 }
@media (prefers-color-scheme: dark) { :root { --ink: #e4e7ee; --dim: #98a2b3; --paper: #14171d; --card: #1e232c; --line: #394150;
  --good: #4cb782; --bad: #ef7a6e; --odd: #dba64b; --link: #86a8ff } }
body { font: 14px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 1100px; margin: 24px auto; padding: 0 20px }
h1 { font-size: 20px; margin: 0; overflow-wrap: anywhere } h2 { font-size: 15px; margin: 24px 0 6px }
p { margin: 4px 0; overflow-wrap: anywhere } a { color: inherit; text-decoration: none } .dim { color: var(--dim) }
.warning { border-left: 3px solid var(--odd); padding-left: 8px }
.good { --tone: var(--good) } .bad { --tone: var(--bad) } .odd { --tone: var(--odd) } .idle { --tone: var(--dim) }
b { color: var(--tone, inherit); font-weight: 600 }
.pane { overflow: auto; max-height: 460px } .lane.dim { position: sticky; top: 0; background: var(--paper); z-index: 1 }
 svg text { font-size: 12px; fill: var(--ink) } svg .role { fill: var(--dim); text-anchor: end; font-size: 11px }
svg rect { fill: var(--card); stroke: var(--tone) } svg .critical rect { stroke-width: 2.5 }
svg path { fill: none; stroke: var(--dim); opacity: .45 } svg path.critical { stroke: var(--link); stroke-width: 2; opacity: 1 }
.lane { display: grid; grid-template-columns: 200px 1fr 190px; gap: 10px; font-size: 12px; line-height: 18px; white-space: nowrap }
.lane:hover { background: var(--card) } .lane > span { overflow: hidden; text-overflow: ellipsis }
.lane > :last-child { text-align: right } .axis { display: flex; justify-content: space-between }
.track { position: relative; border-bottom: 1px solid var(--card) }
.track i { position: absolute; top: 4px; height: 10px; min-width: 2px; border-radius: 2px; background: var(--tone) }
details { border: 1px solid var(--line); border-radius: 6px; margin: 6px 0 } summary { padding: 5px 10px; cursor: pointer; overflow-wrap: anywhere }
details > div { border-top: 1px solid var(--line); padding: 4px 10px 8px }
pre { font: 12px/1.45 ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere; background: var(--card); margin: 0; padding: 6px 8px; border-radius: 4px }
.header { font-weight: 600 } .hunk { color: var(--link) } .added { color: var(--good) } .removed { color: var(--bad) }
)";

/// Collects the diffs and transcripts for a page, which a trace does not keep.
class page_texts {
public:
  void add(event const& happened) {
    std::visit([&](auto const& typed) { this->on(happened, typed); }, decode_event(happened));
  }

  [[nodiscard]] bool is_cut() const { return std::max(diff_size_, transcript_size_) >= max_bytes; }

  std::map<std::uint64_t, markup> diffs;     ///< The diffs, by their events' numbers.
  std::map<std::string, markup> patches;     ///< The drafts, by run id.
  std::map<std::string, markup> transcripts; ///< The transcripts, by run id.

private:
  static constexpr std::size_t max_bytes = 32 * mebibyte;

  static void on(event const& /*at*/, events::notice const& /*ignored*/) {}
  static void
  on(event const& /*at*/,
     one_of<events::run_started, events::run_resumed, events::dispatch_started, events::agent_started,
            events::merge_started, events::approval_requested, events::approval_answered,
            events::paths_hidden, events::transaction_committed, events::transaction_abandoned,
            events::draft_changed, events::denied> auto const& /*ignored*/) {}

  void on(event const& at, events::transaction_proposed const& proposed) {
    if (diff_size_ < max_bytes) diff_size_ += (diffs[at.seq] = diff_of(proposed.diff)).size();
  }

  void on(event const& at, one_of<events::agent_finished, events::run_finished> auto const& ending) {
    if (diff_size_ < max_bytes)
      diff_size_ +=
          (patches[at.agent.run_id] = ending.patch.empty() ? markup() : diff_of(ending.patch)).size();
  }

  void on(event const& at, events::compacted const& summary) {
    add_entry(at.agent, "starts over from a summary", summary.text);
  }

  void on(event const& at, events::check_finished const& check) {
    add_entry(at.agent, cat("check ", check.name, ", exit code ", check.exit_code), check.output);
  }

  void on(event const& at, events::message_added const& added) {
    add_entry(at.agent, to_string(added.from), added.text);
    if (added.calls)
      for (auto const& call : *added.calls) add_entry(at.agent, "calls " + call.name, call.arguments);
  }

  static markup diff_of(std::string_view patch) {
    markup html;
    html("<pre>");
    for_each_diff_line(bounded(patch, 256 * kibibyte), [&](diff_line kind, std::string_view line) {
      html("<span class='",
           std::array{"header", "hunk", "added", "removed", ""}.at(static_cast<std::size_t>(kind)), "'>",
           line, "</span>\n");
    });
    return html("</pre>");
  }

  void add_entry(agent_identity const& who, std::string_view title, std::string_view text) {
    if (text.empty() || transcript_size_ >= max_bytes) return;
    auto& html = transcripts[who.run_id];
    auto const before = html.size();
    transcript_size_ +=
        html("<p class='dim'>", title, "</p><pre>", bounded(text, 16 * kibibyte), "</pre>").size() - before;
  }

  std::size_t diff_size_ = 0;
  std::size_t transcript_size_ = 0;
};

/// Lists the warnings, and the agents that a reader will look for first.
inline markup warnings_of(run_trace const& trace) {
  markup html;
  for (auto const& warning : trace.warnings) html("<p class='warning'>", warning, "</p>");
  for (std::size_t at = 0; at < trace.agents.size(); ++at)
    if (auto const& agent = trace.agents[at]; tone_of(agent) == "bad" || tone_of(agent) == "odd")
      html("<p class='warning ", tone_of(agent), "'><a href='#agent", at, "'>", agent.id, " <b>",
           status_of(agent), "</b> ", agent.error, "</a></p>");
  return html.size() == 0 ? html : markup()("<div class='pane'>", html, "</div>");
}

inline markup changes_of(run_trace const& trace, page_texts& texts) {
  markup html;
  for (auto const& each : trace.transactions)
    html("<details class='",
         std::string_view(each.status == "published" || each.status == "drafted" ? "good" : "bad"), "' ",
         std::string_view(trace.transactions.size() <= 10 ? "open" : ""), "><summary><b>", each.status,
         "</b> ", join(each.files, ", "), " <span class='dim'>by ", trace.agents[each.agent].id, ", with ",
         each.tool, "; ", review_line(each), "</span></summary><div>", texts.diffs[each.seq],
         "</div></details>");
  for (auto const& agent : trace.agents)
    if (auto const& patch = texts.patches[agent.run_id]; patch.size() > 0)
      html("<details><summary>The draft of ", agent.id, "</summary><div>", patch, "</div></details>");
  return html;
}

/// Lists the sandboxes, and then each command with its end.
inline markup commands_in(run_trace const& trace) {
  markup html;
  for (auto const& each : trace.sandboxes) html("<p class='dim'>Sandbox ", sandbox_line(trace, each), "</p>");
  for (auto const& each : trace.commands)
    html("<p class='", std::string_view(each.exit_code == 0 && !each.timed_out ? "good" : "bad"),
         "'><a href='#agent", each.agent, "'>", trace.agents[each.agent].id, " <b>", ending_of(each),
         "</b></a></p><pre>", each.command, "</pre>");
  return html;
}

} // namespace detail

REMIT_DECL std::string trace_page(std::filesystem::path const& folder) {
  using namespace detail;
  tracer builder;
  page_texts texts;
  read_events(log_in(folder), [&](event const& happened) {
    builder.add(happened);
    texts.add(happened);
  });
  auto const trace = std::move(builder).finish();

  markup html;
  html(
      "<!doctype html><html lang='en'><meta charset='utf-8'><meta name='viewport' content='width=device-width'>"
      "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; style-src 'unsafe-inline'\">"
      "<title>remit: ",
      shortened(trace.instruction, 60), "</title><style>", page_style, "</style><h1>",
      shortened(trace.instruction, 300), "</h1><p class='dim'>", run_line(trace), "</p>");
  html(warnings_of(trace));
  if (texts.is_cut() || trace.left_out > 0)
    html("<p class='warning'>The run is too large for one page; events.jsonl has the rest.</p>");
  for (auto const& dispatch : trace.dispatches)
    html("<h2>Dispatch by ", trace.agents[dispatch.parent].id, "</h2><p class='dim'>",
         dispatch_line(trace, dispatch), "</p>", graph_of(trace, dispatch));
  html("<h2>Timeline</h2><div class='pane'>", timeline_of(trace), "</div>");
  if (auto const changes = changes_of(trace, texts); changes.size() > 0) html("<h2>Changes</h2>", changes);
  if (auto const commands = commands_in(trace); commands.size() > 0)
    html("<h2>Commands</h2><div class='pane'>", commands, "</div>");
  if (!trace.denials.empty()) html("<h2>Denials</h2>");
  for (auto const& each : trace.denials)
    html("<p>", trace.agents[each.agent].id, ", ", each.tool, " <span class='dim'>(", each.cause, ")</span> ",
         each.reason, "</p>");
  html("<h2>Transcripts</h2>");
  for (std::size_t at = 0; auto const& agent : trace.agents)
    html("<details class='", tone_of(agent), "'><summary>", agent.id, " <span class='dim'>", agent.role,
         "</span> <b>", status_of(agent), "</b> ", agent.error, "</summary><div id='agent", at++, "'>",
         texts.transcripts[agent.run_id], "</div></details>");
  return std::move(html("</html>\n")).take();
}

} // namespace remit
