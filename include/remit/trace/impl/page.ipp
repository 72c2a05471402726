#pragma once

#include <remit/core/detail/loose_json.hpp>
#include <remit/trace/detail/page_style.hpp>
#include <remit/trace/detail/pictures.hpp>
#include <remit/trace/page.hpp>
#include <remit/trace/run_directory.hpp>
#include <remit/workspace/diff.hpp>

namespace remit {
namespace detail {

/// The parts of a page that a trace does not keep.
class page_texts {
public:
  void add(event const& happened) {
    auto const& [seq, time, type, who, data] = happened;
    if (type == "transaction_proposed" && diff_size_ < most_bytes)
      diff_size_ += (diffs[seq] = diff_of(text_in(data, "diff"))).size();
    if (type.ends_with("_finished") && data.contains("patch") && diff_size_ < most_bytes) {
      auto const patch = text_in(data, "patch");
      diff_size_ += (patches[who.run_id] = patch.empty() ? markup() : diff_of(patch)).size();
    }
    if (type == "compacted") say(who, "starts over from a summary", text_in(data, "text"));
    if (type == "check_finished")
      say(who, cat("check ", text_in(data, "name"), ", exit code ", count_in(data, "exit_code")),
          text_in(data, "output"));
    if (type != "message") return;
    say(who, text_in(data, "from"), text_in(data, "text"));
    for (auto const& call : field_of(data, "calls"))
      say(who, cat("calls ", text_in(call, "name")), text_in(call, "arguments"));
  }

  [[nodiscard]] bool is_cut() const { return std::max(diff_size_, said_size_) >= most_bytes; }

  std::map<std::uint64_t, markup> diffs;     ///< By the event's number.
  std::map<std::string, markup> patches;     ///< By run id.
  std::map<std::string, markup> transcripts; ///< The same.

private:
  static constexpr std::size_t most_bytes = 32 * mebibyte;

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

  void say(agent_identity const& who, std::string_view title, std::string_view text) {
    if (text.empty() || said_size_ >= most_bytes) return;
    auto& html = transcripts[who.run_id];
    auto const before = html.size();
    said_size_ +=
        html("<p class='dim'>", title, "</p><pre>", bounded(text, 16 * kibibyte), "</pre>").size() - before;
  }

  std::size_t diff_size_ = 0;
  std::size_t said_size_ = 0;
};

/// The warnings, and the agents that a reader will look for first.
inline markup troubles_of(run_trace const& trace) {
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

} // namespace detail

REMIT_DECL std::string trace_page(std::filesystem::path const& folder) {
  using namespace detail;
  tracer seen;
  page_texts texts;
  read_events(log_in(folder), [&](event const& happened) {
    seen.add(happened);
    texts.add(happened);
  });
  auto const trace = std::move(seen).finish();

  markup html;
  html(
      "<!doctype html><html lang='en'><meta charset='utf-8'><meta name='viewport' content='width=device-width'>"
      "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; style-src 'unsafe-inline'\">"
      "<title>remit: ",
      shortened(trace.instruction, 60), "</title><style>", page_style, "</style><h1>",
      shortened(trace.instruction, 300), "</h1><p class='dim'>", run_line(trace), "</p>");
  html(troubles_of(trace));
  if (texts.is_cut() || trace.left_out > 0)
    html("<p class='warning'>The run is too large for one page; events.jsonl has the rest.</p>");
  for (auto const& dispatch : trace.dispatches)
    html("<h2>Dispatch by ", trace.agents[dispatch.parent].id, "</h2><p class='dim'>",
         dispatch_line(trace, dispatch), "</p>", graph_of(trace, dispatch));
  html("<h2>Timeline</h2><div class='pane'>", timeline_of(trace), "</div>");
  if (auto const changes = changes_of(trace, texts); changes.size() > 0) html("<h2>Changes</h2>", changes);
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
