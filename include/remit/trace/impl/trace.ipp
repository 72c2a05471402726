#pragma once

#include <remit/agent/detail/review_log.hpp>
#include <remit/core/error.hpp>
#include <remit/core/loose_json.hpp>
#include <remit/core/strings.hpp>
#include <remit/core/text.hpp>
#include <remit/trace/impl/timing.ipp>
#include <remit/trace/run_directory.hpp>

#include <set>

namespace remit {

class tracer::builder {
public:
  void add(event const& happened) {
    auto const& [seq, time, type, who, data] = happened;
    if (trace_.events++ == 0) origin_ = last_ = time;
    if (type == "run_resumed") {
      origin_ += time - last_;
      for (auto& each : states_) each.is_at_work = false;
    }
    last_ = time;
    now_ = std::chrono::duration<double>(time - origin_).count();
    trace_.seconds = std::max(trace_.seconds, now_);

    auto const at = position_of(who);
    if (type == "run_started")
      trace_.instruction = bounded(detail::text_in(data, "instruction"), 16 * detail::kibibyte);
    if (type == "run_started" || type == "run_resumed" || type == "agent_started") begin(at, data);
    if (states_[at].is_at_work) trace_.agents[at].spells.back().end = now_;
    if (type == "run_finished" || type == "agent_finished") end(at, data);
    if ((type == "message" || type == "compacted") && data.contains("usage"))
      add_turn(trace_.agents[at], data);
    if (type == "dispatch_started") add_dispatch(at, data);
    if (type == "merge_started") {
      states_[at].merging = data.at("drafts");
      states_[at].overrule = text(data, "overrule");
    }
    if (data.contains("draft")) add_layer(who, data);
    if (type == "transaction_proposed") propose(at, seq, data);
    if (type.starts_with("transaction_") || type.starts_with("approval_")) follow(at, type, data);
    if (type == "denied")
      list(trace_.denials, {at, text(data, "tool"), text(data, "cause"), text(data, "reason")});
  }

  run_trace finish() {
    if (trace_.events == 0) throw error("the log has no event in it");
    for (std::size_t at = 0; at < states_.size(); ++at) {
      auto& agent = trace_.agents[at];
      if (states_[at].is_at_work) agent.spells.back().end = std::max(agent.spells.back().end, trace_.seconds);
      trace_.usage += agent.usage;
      trace_.cost += agent.cost;
      warn_if_early(at);
    }
    for (auto& dispatch : trace_.dispatches) {
      for (auto const& wave : dispatch.waves)
        for (auto const at : wave)
          dispatch.time.end = std::max(dispatch.time.end, states_[at].ended.value_or(trace_.seconds));
      detail::measure(dispatch, trace_.agents);
    }
    return std::move(trace_);
  }

private:
  struct agent_state {
    bool is_at_work = false;
    std::vector<std::size_t> unmet{}; ///< Dependencies that had not ended when it began.
    std::optional<double> ended{};    ///< When it first completed, or else last ended.
    bool has_completed = false;
    std::map<std::string, std::size_t> children{}; ///< The latest of each id.
    std::optional<std::size_t> dispatch{};         ///< Its latest.
    std::optional<std::size_t> transaction{};
    std::vector<std::string> merging{};
    std::string overrule{};
  };

  static std::string text(json const& data, char const* name) {
    return bounded(detail::text_in(data, name), 500);
  }

  template <class Item>
  bool list(std::vector<Item>& items, Item item) {
    bool const has_room = items.size() < run_trace::max_listed;
    if (has_room)
      items.push_back(std::move(item));
    else
      ++trace_.left_out;
    return has_room;
  }

  std::size_t position_of(agent_identity const& who) {
    auto const [found, is_new] = positions_.try_emplace(who.run_id, states_.size());
    if (is_new) {
      trace_.agents.push_back({who.id, who.role, who.run_id, who.parent_run_id});
      states_.emplace_back();
    }
    return found->second;
  }

  void begin(std::size_t at, json const& data) {
    auto& agent = trace_.agents[at];
    for (auto const needed : agent.depends_on)
      if (!states_[needed].ended) states_[at].unmet.push_back(needed);
    agent.role = text(data, "role");
    agent.status = "running";
    agent.spells.push_back({now_, now_});
    states_[at].is_at_work = true;
  }

  void end(std::size_t at, json const& data) {
    auto& agent = trace_.agents[at];
    auto& state = states_[at];
    agent.status = text(data, "status");
    agent.error = text(data, "error");
    agent.verdict = text(data, "verdict");
    agent.judged = agent.verdict.empty() ? std::vector<draft_version>() : add_verdict(agent, data);
    if (!state.has_completed) state.ended = now_;
    state.has_completed = state.has_completed || agent.status == "completed";
    state.is_at_work = false;
  }

  void add_layer(agent_identity const& author, json const& data) {
    auto const parents = data.value("under", std::vector<std::string>());
    reviews_.add_layer(author, data.at("draft"), parents, data.value("given", parents));
    if (!data.at("edits").empty()) reviews_.note_edit(data.at("draft"));
  }

  std::vector<draft_version> add_verdict(traced_agent const& reviewer, json const& data) {
    agent_identity const who{reviewer.id, reviewer.role, reviewer.run_id};
    // A log without `judged` has no layer for a reviewer that was shown drafts only as diffs.
    if (!data.contains("judged") && reviews_.latest_layer(who.run_id).empty()) {
      std::vector<std::string> shown;
      for (auto const at : reviewer.depends_on)
        shown.push_back(reviews_.latest_layer(trace_.agents[at].run_id));
      reviews_.add_layer(who, who.run_id, {}, shown);
    }
    return reviews_.add_verdict(who, decode<verdict>(data.at("verdict")));
  }

  static void add_turn(traced_agent& agent, json const& data) {
    agent.usage += data["usage"].get<token_usage>();
    agent.cost += data.value("cost", 0.0);
    ++agent.steps;
  }

  void add_dispatch(std::size_t parent, json const& data) {
    if (detail::field_of(data, "resumed") == true) return;
    for (auto const& child : data.at("agents")) {
      auto const& above = trace_.agents[parent];
      auto const id = text(child, "id");
      auto const at = position_of(
          {detail::id_under(above, id), text(child, "role"), text(child, "run_id"), above.run_id});
      states_[parent].children[id] = at;
    }
    auto const& by_id = states_[parent].children;
    for (auto const& child : data["agents"])
      for (auto const& needed : detail::field_of(child, "depends_on"))
        trace_.agents[by_id.at(text(child, "id"))].depends_on.push_back(by_id.at(needed));
    states_[parent].dispatch = trace_.dispatches.size();
    auto& dispatch = trace_.dispatches.emplace_back(traced_dispatch{.parent = parent, .time = {now_, now_}});
    for (auto const& ids : data.at("waves")) {
      auto& wave = dispatch.waves.emplace_back();
      for (auto const& id : ids) trace_.agents[wave.emplace_back(by_id.at(id))].wave = dispatch.waves.size();
    }
  }

  void propose(std::size_t at, std::uint64_t seq, json const& data) {
    auto const tool = text(data, "tool");
    auto const& files = data.at("files");
    bool const matters = !files.empty() && (trace_.agents[at].parent_run_id.empty() ||
                                            tool == "dispatch_subagents" || tool == "merge_drafts");
    states_[at].transaction.reset();
    if (matters && list(trace_.transactions, {seq, at, tool, files}))
      states_[at].transaction = trace_.transactions.size() - 1;
  }

  void follow(std::size_t at, std::string_view type, json const& data) {
    auto& open = states_[at].transaction;
    if (!open) return;
    auto& transaction = trace_.transactions[*open];
    if (type == "approval_requested" && text(data, "capability") == "modify")
      transaction.approval = "unanswered";
    if (type == "approval_answered" && transaction.approval == "unanswered")
      transaction.approval = data.at("allowed") == true ? "allowed" : "denied";
    if (type != "transaction_committed" && type != "transaction_abandoned") return;
    open.reset();
    bool const is_reviewed = gather_verdicts(transaction);
    transaction.reason = text(data, "reason");
    if (type == "transaction_abandoned") {
      transaction.status = "abandoned";
      return;
    }
    transaction.status = data.at("published") == true ? "published" : "drafted";
    if (!is_reviewed)
      list(trace_.warnings,
           detail::cat("no reviewer saw the transaction at event ", transaction.seq, " (", transaction.tool,
                       " on ", bounded(detail::join(transaction.files, ", "), 200), ')'));
  }

  /// A proposal is seen by its dispatch's reviewers, and a draft by those that were given it. Returns whether
  /// all of it was seen.
  bool gather_verdicts(traced_transaction& transaction) const {
    auto const& state = states_[transaction.agent];
    if (transaction.tool == "merge_drafts") {
      transaction.reviews = reviews_.reviews_of(state.merging);
      transaction.overrule = state.overrule;
      for (auto const& each : transaction.reviews)
        transaction.verdicts[each.reviewer] = to_string(each.verdict);
      return !state.merging.empty() && reviews_.was_seen(state.merging);
    }
    if (transaction.tool == "dispatch_subagents" && state.dispatch)
      for (auto const& wave : trace_.dispatches[*state.dispatch].waves)
        for (auto const at : wave)
          if (auto const& agent = trace_.agents[at]; !agent.verdict.empty())
            transaction.verdicts[agent.id] = agent.verdict;
    return !transaction.verdicts.empty();
  }

  /// By the order of the events, or by their times.
  void warn_if_early(std::size_t at) {
    auto const& agent = trace_.agents[at];
    for (auto const needed : agent.depends_on)
      if (!agent.spells.empty() && (detail::contains(states_[at].unmet, needed) ||
                                    agent.spells.front().start < states_[needed].ended.value_or(0)))
        list(trace_.warnings, detail::cat("'", agent.id, "' began before its dependency '",
                                          trace_.agents[needed].id, "' ended"));
  }

  run_trace trace_;
  detail::review_log reviews_;
  std::vector<agent_state> states_; ///< Beside `trace_.agents`.
  std::map<std::string, std::size_t> positions_;
  std::chrono::system_clock::time_point origin_;
  std::chrono::system_clock::time_point last_;
  double now_ = 0;
};

REMIT_DECL tracer::tracer() : builder_(std::make_unique<builder>()) {}
REMIT_DECL tracer::tracer(tracer&&) noexcept = default;
REMIT_DECL tracer& tracer::operator=(tracer&&) noexcept = default;
REMIT_DECL tracer::~tracer() = default;

REMIT_DECL void tracer::add(event const& happened) { builder_->add(happened); }
REMIT_DECL run_trace tracer::finish() && { return builder_->finish(); }

REMIT_DECL run_trace trace_run(std::filesystem::path const& folder) {
  tracer seen;
  read_events(log_in(folder), [&](event const& happened) { seen.add(happened); });
  return std::move(seen).finish();
}

} // namespace remit
