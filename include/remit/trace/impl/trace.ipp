#pragma once

#include <remit/agent/detail/review_log.hpp>
#include <remit/core/detail/strings.hpp>
#include <remit/core/error.hpp>
#include <remit/core/text.hpp>
#include <remit/trace/run_directory.hpp>
#include <remit/trace/trace.hpp>

namespace remit {
namespace detail {

/// Fills in a dispatch's overlap. `changes` has each time at which a child started (+1) or ended (-1).
inline void measure_overlap(traced_dispatch& dispatch, std::vector<std::pair<double, int>> changes) {
  std::ranges::sort(changes);
  int running = 0;
  double worked = 0;
  double busy = 0;
  for (double since = 0; auto const& [time, change] : changes) {
    worked += running * (time - since);
    busy += running > 0 ? time - since : 0;
    since = time;
    running += change;
    dispatch.most_at_once = std::max(dispatch.most_at_once, static_cast<std::size_t>(std::max(running, 1)));
  }
  dispatch.overlap = busy > 0 ? worked / busy : 0;
}

/// Fills in a dispatch's overlap and critical path.
inline void measure_dispatch(traced_dispatch& dispatch, std::vector<traced_agent> const& agents) {
  struct chain {
    double seconds = 0;
    std::optional<std::size_t> before{};
  };
  std::map<std::size_t, chain> chains; // Each child has the longest chain that ends in it.
  std::vector<std::pair<double, int>> changes;
  std::optional<std::size_t> last;
  for (auto const& wave : dispatch.waves)
    for (auto const at : wave) {
      chain longest;
      for (auto const needed : agents[at].depends_on)
        if (chains.contains(needed) && (!longest.before || chains[needed].seconds > longest.seconds))
          longest = {chains[needed].seconds, needed};
      for (auto const& [start, end] : agents[at].spells) {
        if (start > dispatch.time.end) break;
        longest.seconds += end - start;
        changes.insert(changes.end(), {{start, 1}, {end, -1}});
      }
      chains[at] = longest;
      if (!agents[at].spells.empty() && (!last || longest.seconds >= chains[*last].seconds)) last = at;
    }
  if (last) dispatch.critical_seconds = chains[*last].seconds;
  // A damaged log may have a cycle in it.
  for (; last && dispatch.critical_path.size() < chains.size(); last = chains[*last].before)
    dispatch.critical_path.push_back(*last);
  std::ranges::reverse(dispatch.critical_path);
  measure_overlap(dispatch, std::move(changes));
}

} // namespace detail

class tracer::builder {
public:
  void add(event const& happened) {
    auto const data = decode_event(happened);
    if (trace_.events++ == 0) origin_ = last_ = happened.time;
    if (std::holds_alternative<events::run_resumed>(data)) {
      origin_ += happened.time - last_;
      for (auto& each : states_) each.is_running = false;
    }
    last_ = happened.time;
    seq_ = happened.seq;
    now_ = std::chrono::duration<double>(last_ - origin_).count();
    trace_.seconds = std::max(trace_.seconds, now_);
    auto const at = position_of(happened.agent);
    if (states_[at].is_running) trace_.agents[at].spells.back().end = now_;
    std::visit([&](auto const& typed) { on(at, typed); }, data);
  }

  run_trace finish() {
    if (trace_.events == 0) throw error("the log has no event in it");
    for (std::size_t at = 0; at < states_.size(); ++at) {
      auto& agent = trace_.agents[at];
      if (states_[at].is_running) agent.spells.back().end = std::max(agent.spells.back().end, trace_.seconds);
      trace_.usage += agent.usage;
      trace_.cost += agent.cost;
      warn_if_early(at);
    }
    for (auto const& review : reviews_.outdated()) add_to(trace_.warnings, to_string(review));
    for (auto& dispatch : trace_.dispatches) {
      for (auto const& wave : dispatch.waves)
        for (auto const at : wave)
          dispatch.time.end = std::max(dispatch.time.end, states_[at].ended.value_or(trace_.seconds));
      detail::measure_dispatch(dispatch, trace_.agents);
    }
    return std::move(trace_);
  }

private:
  /// Holds what the builder must remember of an agent, beyond what the trace shows.
  struct agent_progress {
    agent_identity who;
    bool is_running = false;
    std::vector<std::size_t> unmet{}; ///< Dependencies that had not ended when it began.
    std::optional<double> ended{};    ///< The time when it first completed, or else last ended.
    bool has_completed = false;
    std::map<std::string, std::size_t> children{}; ///< The position of the latest child of each id.
    std::optional<std::size_t> dispatch{};         ///< The position of its latest dispatch.
    std::optional<std::size_t> transaction{};
    events::merge_started merge{};
  };

  static std::string clipped(std::string_view whole) { return bounded(whole, 500); }

  /// Adds an item to one of the lists, or only counts it if the list is full. Returns whether it was added.
  template <class Item>
  bool add_to(std::vector<Item>& items, Item item) {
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
      states_.push_back({who});
    }
    return found->second;
  }

  /// Returns the agent's transaction that has not ended, if the trace lists one.
  traced_transaction* open_transaction(std::size_t at) {
    auto const& open = states_[at].transaction;
    return open ? &trace_.transactions[*open] : nullptr;
  }

  static void on(std::size_t /*at*/, events::notice const& /*notice*/) {}
  static void on(std::size_t /*at*/, events::paths_hidden const& /*hidden*/) {}
  void on(std::size_t at, events::run_resumed const& resumed) { begin(at, resumed.role); }
  void on(std::size_t at, events::agent_started const& started) { begin(at, started.role); }
  void on(std::size_t at, events::run_finished const& finished) { end(at, finished); }
  void on(std::size_t at, events::merge_started const& started) { states_[at].merge = started; }
  void on(std::size_t at, events::draft_changed const& changed) { reviews_.apply(states_[at].who, changed); }

  void on(std::size_t at, events::run_started const& started) {
    trace_.instruction = bounded(started.instruction, 16 * detail::kibibyte);
    begin(at, started.role);
  }

  /// Counts the turn of a `message_added` or `compacted` event.
  void on(std::size_t at, events::turn_cost const& turn) {
    if (!turn.usage) return;
    trace_.agents[at].usage += *turn.usage;
    trace_.agents[at].cost += turn.cost.value_or(0);
    ++trace_.agents[at].steps;
  }

  void on(std::size_t at, events::agent_finished const& finished) {
    auto const& who = states_[at].who;
    // In a log of version 0.1.0, a reviewer that was shown drafts only as diffs has no layer that names them.
    if (finished.verdict && !is_versioned_ && reviews_.latest_layer(who.run_id).empty()) {
      events::names shown;
      for (auto const needed : trace_.agents[at].depends_on)
        shown.push_back(reviews_.latest_layer(trace_.agents[needed].run_id));
      reviews_.apply(who, events::draft_changed{.draft = who.run_id, .given = shown});
    }
    is_versioned_ = is_versioned_ || finished.draft_version > 0;
    reviews_.apply(who, finished);
    trace_.agents[at].judged = finished.verdict ? reviews_.judged_by(who) : std::vector<draft_version>();
    end(at, finished);
  }

  void on(std::size_t parent, events::dispatch_started const& started) {
    if (started.resumed) return;
    auto const above = states_[parent].who; // This is a copy, since `states_` grows below.
    for (auto const& child : started.agents) {
      auto const at = position_of(
          {detail::id_under(above, clipped(child.id)), clipped(child.role), child.run_id, above.run_id});
      states_[parent].children[child.id] = at;
    }
    auto const& by_id = states_[parent].children;
    for (auto const& child : started.agents)
      for (auto const& needed : child.depends_on)
        trace_.agents[by_id.at(child.id)].depends_on.push_back(by_id.at(needed));
    states_[parent].dispatch = trace_.dispatches.size();
    auto& dispatch = trace_.dispatches.emplace_back(traced_dispatch{.parent = parent, .time = {now_, now_}});
    for (auto const& ids : started.waves) {
      auto& wave = dispatch.waves.emplace_back();
      for (auto const& id : ids) trace_.agents[wave.emplace_back(by_id.at(id))].wave = dispatch.waves.size();
    }
  }

  void on(std::size_t at, events::transaction_proposed const& proposed) {
    bool const matters =
        !proposed.files.empty() && (trace_.agents[at].parent_run_id.empty() ||
                                    proposed.tool == "dispatch_subagents" || proposed.tool == "merge_drafts");
    states_[at].transaction.reset();
    if (matters && add_to(trace_.transactions, {seq_, at, clipped(proposed.tool), proposed.files}))
      states_[at].transaction = trace_.transactions.size() - 1;
  }

  void on(std::size_t at, events::approval_requested const& request) {
    if (auto* const open = open_transaction(at); open != nullptr && request.capability == cap::modify::name)
      open->approval = "unanswered";
  }

  void on(std::size_t at, events::approval_answered const& answer) {
    if (auto* const open = open_transaction(at); open != nullptr && open->approval == "unanswered")
      open->approval = answer.allowed ? "allowed" : "denied";
  }

  void on(std::size_t at, events::transaction_abandoned const& abandoned) {
    if (auto* const open = open_transaction(at)) {
      open->reason = clipped(abandoned.reason);
      close(*open, "abandoned");
    }
  }

  void on(std::size_t at, events::transaction_committed const& committed) {
    reviews_.apply(states_[at].who, committed);
    if (auto* const open = open_transaction(at);
        open != nullptr && !close(*open, committed.published ? "published" : "drafted"))
      add_to(trace_.warnings,
             detail::cat("no reviewer saw the transaction at event ", open->seq, " (", open->tool, " on ",
                         bounded(detail::join(open->files, ", "), 200), ')'));
  }

  void on(std::size_t at, events::publication_waiting const& /*waiting*/) {
    if (auto* const open = open_transaction(at); open != nullptr && !open->wait) open->wait = {now_, now_};
  }

  void on(std::size_t at, events::command_finished const& finished) {
    add_to(trace_.commands, {at, clipped(finished.command), finished.exit_code, finished.timed_out});
  }

  void on(std::size_t at, events::sandbox_chosen const& chosen) {
    traced_sandbox made{std::string(to_string(chosen.kind)),
                        chosen.for_checks,
                        detail::map_to_vector(chosen.passed_over, clipped),
                        detail::map_to_vector(chosen.bounds, clipped),
                        {at}};
    auto const choice_of = [](traced_sandbox const& each) {
      return std::tie(each.kind, each.for_checks, each.passed_over, each.bounds);
    };
    auto const same = std::ranges::find(trace_.sandboxes, choice_of(made), choice_of);
    if (same != trace_.sandboxes.end())
      same->agents.insert(at);
    else
      add_to(trace_.sandboxes, std::move(made));
  }

  void on(std::size_t at, events::denied const& refusal) {
    add_to(trace_.denials,
           {at, clipped(refusal.tool), std::string(to_string(refusal.cause)), clipped(refusal.reason)});
  }

  void begin(std::size_t at, std::string_view role) {
    auto& agent = trace_.agents[at];
    for (auto const needed : agent.depends_on)
      if (!states_[needed].ended) states_[at].unmet.push_back(needed);
    agent.role = clipped(role);
    agent.status = "running";
    agent.spells.push_back({now_, now_});
    states_[at].is_running = true;
  }

  void end(std::size_t at, agent_result const& ending) {
    auto& agent = trace_.agents[at];
    auto& state = states_[at];
    agent.status = to_string(ending.status);
    agent.error = clipped(ending.error);
    agent.verdict = ending.verdict ? to_string(*ending.verdict) : "";
    if (!state.has_completed) state.ended = now_;
    state.has_completed = state.has_completed || ending.status == agent_status::completed;
    state.is_running = false;
  }

  /// Ends a transaction, and gathers its verdicts. Returns whether reviewers saw all of it: a proposal is
  /// seen by its dispatch's reviewers, and a draft by those that were given it.
  bool close(traced_transaction& transaction, char const* status) {
    auto& state = states_[transaction.agent];
    state.transaction.reset();
    transaction.status = status;
    if (transaction.wait) transaction.wait->end = now_;
    if (transaction.tool == "merge_drafts") {
      transaction.reviews = reviews_.reviews_of(state.merge.drafts);
      transaction.overrule = clipped(state.merge.overrule);
      for (auto const& each : transaction.reviews)
        transaction.verdicts[each.reviewer] = to_string(each.verdict);
      if (transaction.status != "abandoned") reviews_.add_merged(state.merge.drafts);
      return !state.merge.drafts.empty() && reviews_.was_seen(state.merge.drafts);
    }
    if (transaction.tool == "dispatch_subagents" && state.dispatch)
      for (auto const& wave : trace_.dispatches[*state.dispatch].waves)
        for (auto const at : wave)
          if (auto const& agent = trace_.agents[at]; !agent.verdict.empty())
            transaction.verdicts[agent.id] = agent.verdict;
    return !transaction.verdicts.empty();
  }

  /// Warns if the agent began before a dependency ended, by the order of the events or by their times.
  void warn_if_early(std::size_t at) {
    auto const& agent = trace_.agents[at];
    for (auto const needed : agent.depends_on)
      if (!agent.spells.empty() && (detail::contains(states_[at].unmet, needed) ||
                                    agent.spells.front().start < states_[needed].ended.value_or(0)))
        add_to(trace_.warnings, detail::cat("'", agent.id, "' began before its dependency '",
                                            trace_.agents[needed].id, "' ended"));
  }

  run_trace trace_;
  detail::review_log reviews_;
  std::vector<agent_progress> states_; ///< One for each of `trace_.agents`.
  std::map<std::string, std::size_t> positions_;
  std::chrono::system_clock::time_point origin_;
  std::chrono::system_clock::time_point last_;
  double now_ = 0;
  std::uint64_t seq_ = 0;
  bool is_versioned_ = false; ///< The log gives its drafts' versions.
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
