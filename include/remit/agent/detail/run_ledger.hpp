#pragma once

#include <remit/agent/detail/attempts.hpp>
#include <remit/agent/detail/records.hpp>
#include <remit/agent/detail/review_log.hpp>
#include <remit/agent/detail/transcript_store.hpp>
#include <remit/agent/events.hpp>
#include <remit/core/detail/number.hpp>

#include <condition_variable>
#include <list>
#include <mutex>

namespace remit::detail {

/// Keeps the records of one run. `apply` is the only thing that changes them, whether the event comes from a
/// live agent, a stored log or a worker. Thread-safe.
class run_ledger {
public:
  /// Throws `error` for an event that does not fit the ones before it.
  void apply(agent_identity const& who, typed_event happened) {
    std::scoped_lock const lock(mutex_);
    if (std::holds_alternative<events::run_started>(happened)) add({.identity = who, .spec = team_});
    auto& agent = record_of(who.run_id);
    std::visit([&](auto& typed) { on(agent, typed); }, happened);
    ++event_count_;
  }

  /// Adds a record as it stands elsewhere. A worker starts from these, since it is not sent the earlier
  /// events.
  agent_record const& restore(agent_record record) { return add(std::move(record)); }

  /// Links each record, now and later, to its compiled agent. Throws `error` if the team lacks a role.
  void bind(agent_spec const& team) {
    team_ = &team;
    for (auto& each : records_) bind(each);
  }

  /// Moves idle conversations to disk as `transcript_store::park` does.
  record_list park(std::size_t limit, std::filesystem::path const& folder) {
    std::scoped_lock const lock(mutex_);
    return transcripts_.park(limit, folder);
  }

  [[nodiscard]] std::string new_run_id() {
    std::scoped_lock const lock(mutex_);
    return cat(root().identity.run_id, '-', next_number_++);
  }

  [[nodiscard]] bool is_running(agent_record const& agent) const {
    std::scoped_lock const lock(mutex_);
    return agent.is_running;
  }

  /// Returns how the agent's last activation ended.
  [[nodiscard]] agent_status status_of(agent_record const& agent) const {
    std::scoped_lock const lock(mutex_);
    return agent.result.status;
  }

  [[nodiscard]] record_list dependencies_of(agent_record const& child) const {
    std::scoped_lock const lock(mutex_);
    return child.dependencies;
  }

  void await(agent_record const& child, cancellation const& cancel) const {
    std::unique_lock lock(mutex_);
    cancel.wait(child_ended_, lock, [&] { return !child.is_running; });
  }

  /// Returns the agent's whole result, for the program that runs the team.
  [[nodiscard]] agent_result result_of(agent_record const& agent) const {
    std::scoped_lock const lock(mutex_);
    return copy_result(agent);
  }

  /// Returns what other agents may know of a child's result. If its role lifts labels, they get no free text:
  /// only its status, verdict and typed report.
  [[nodiscard]] agent_result report_of(agent_record const& child) const {
    auto whole = result_of(child);
    if (!is_sealed(child)) return whole;
    return {.agent = whole.agent, .status = whole.status, .data = whole.data, .verdict = whole.verdict};
  }

  /// Returns the draft that a child last ended with, if other agents may have it.
  [[nodiscard]] layer_ptr draft_of(agent_record const& child) const {
    std::scoped_lock const lock(mutex_);
    return is_sealed(child) ? nullptr : child.draft;
  }

  /// Returns the drafts that a dependant of `child` gets: the child's own, or else those that it was shown.
  [[nodiscard]] std::vector<layer_ptr> drafts_from(agent_record const& child) const {
    std::scoped_lock const lock(mutex_);
    if (is_sealed(child)) return {};
    return child.draft ? std::vector{child.draft} : child.given;
  }

  /// Returns the children of `parent` that have edits in a draft which it could merge, and has not.
  [[nodiscard]] record_list unmerged_children(agent_record const& parent) const {
    std::scoped_lock const lock(mutex_);
    record_list found;
    for (auto const& [id, child] : parent.children)
      if (child->draft && !is_sealed(*child) && !child->result.changed_files.empty() &&
          !changes_in(layers_in({&child->draft, 1}, parent.merged)).empty())
        found.push_back(child);
    return found;
  }

  /// Calls `read` with the `review_log`, and returns its result.
  auto with_reviews(auto read) const {
    std::scoped_lock const lock(mutex_);
    return read(reviews_);
  }

  /// Returns what the run has come to so far: the agents, their usage, the denials and the root's draft.
  [[nodiscard]] run_result totals() const {
    std::scoped_lock const lock(mutex_);
    run_result all{.denials = denials_, .draft = root().newest_edits()};
    for (auto const& each : records_) {
      all.agents.push_back(copy_result(each));
      all.usage += each.result.usage;
      all.cost += each.result.cost;
    }
    return all;
  }

  // These take no lock, so the caller must know that no event is being applied.
  [[nodiscard]] std::uint64_t event_count() const { return event_count_; }
  [[nodiscard]] agent_record const& root() const { return records_.front(); }
  [[nodiscard]] events::run_opening const& opening() const { return opening_; }
  [[nodiscard]] std::vector<std::string> const& hidden_paths() const { return hidden_; }
  [[nodiscard]] std::map<std::string, layer_ptr> const& layers() const { return layers_; }

private:
  static void on(agent_record& /*agent*/, events::notice const& /*notice*/) {}

  void on(agent_record& root, events::run_started& started) {
    if (!is_safe_id(root.identity.run_id)) throw error("the run's id is not a plain name");
    opening_ = std::move(started);
  }

  void on(agent_record& root, events::run_resumed& resumed) {
    resumed.instruction = opening_.instruction;
    if (!resumed.repository) resumed.repository = opening_.repository;
    if (resumed.undone) {
      root.merged.clear();
      reviews_.clear_merged();
    }
    opening_ = std::move(resumed);
    denials_.clear();
    for (auto& each : records_) {
      close_layer(each);
      if (&each == &root || !std::exchange(each.is_running, false)) continue;
      each.result.status = agent_status::cancelled;
      each.result.error = "the run was interrupted";
      if (each.draft) each.result.changed_files = paths_of(each.newest_edits());
    }
    ++root.activations;
  }

  void on(agent_record& agent, events::message_added& added) {
    add_cost(agent.result, added);
    auto ended = std::exchange(agent.call, {.cut_short = added.cut_short.value_or(false)});
    if (ended.dispatch && ended.dispatch->plan.background)
      agent.background.push_back(std::move(*ended.dispatch));
    if (added.from == speaker::tool) ++agent.answered_calls;
    if (auto const& mark = opening_.mark; mark && added.from == speaker::assistant)
      agent.mark = {mark->time, mark->tree};
    if (added.is_task) add_task(agent, added.text);
    if (added.read) agent.reads.restore(*added.read);
    if (added.heard) {
      std::set<std::string> const delivered(added.heard->begin(), added.heard->end());
      std::erase_if(agent.pending_reports,
                    [&](auto const* child) { return delivered.contains(child->identity.run_id); });
    }
    agent.messages.push_back({added.from, std::move(added.text),
                              std::move(added.calls).value_or(std::vector<tool_call>()),
                              added.call_id.value_or(""), std::move(added.extra).value_or(json()),
                              std::move(added.images).value_or(std::vector<image>())});
  }

  static void on(agent_record& agent, events::compacted& summary) {
    add_cost(agent.result, summary);
    // The images of the agent's tasks stay, as their text does.
    message opening{speaker::user, std::move(summary.text)};
    for (auto& each : agent.messages)
      if (each.from == speaker::user) std::ranges::move(each.images, std::back_inserter(opening.images));
    agent.messages.resize(1);
    agent.messages.push_back(std::move(opening));
    agent.reads = {};
  }

  void on(agent_record& parent, events::dispatch_started& started) {
    if (started.resumed) {
      for (auto const& each : started.agents)
        if (auto& child = record_of(each.run_id); needs_resuming(&child)) child.is_running = true;
      return;
    }
    auto tasks = with_attempts(started.plan, started.agents.size()).agents;
    auto& dispatch = parent.call.dispatch.emplace(dispatch_record{std::move(started.plan)});
    for (auto& task : tasks)
      dispatch.children.push_back(
          &add_child(parent, std::move(task), started.agents.at(dispatch.children.size()).run_id));
    for (auto const& each : started.agents) resolve_dependencies(record_of(each.run_id));
  }

  void on(agent_record& child, events::agent_started const& /*started*/) {
    if (child.parent == nullptr) throw error("the root is no child");
    transcripts_.activate(child);
    child.is_running = true;
    if (++child.activations == 1) return;
    resolve_dependencies(child);
    if (!contains(child.parent->pending_reports, &child)) child.parent->pending_reports.push_back(&child);
  }

  void on(agent_record& child, events::agent_finished& finished) {
    reviews_.apply(child.identity, finished);
    transcripts_.add_idle(child);
    finish(child, std::move(finished));
  }

  void on(agent_record& root, events::run_finished& finished) { finish(root, std::move(finished)); }

  static void on(agent_record& agent, events::merge_started const& started) {
    agent.call.merging = started.drafts;
  }

  static void on(agent_record& agent, events::transaction_proposed& proposed) {
    if (auto& dispatch = agent.call.dispatch; dispatch && !dispatch->diff)
      dispatch->diff = std::move(proposed.diff);
  }

  static void on(agent_record& agent, events::approval_requested const& /*requested*/) {
    agent.call.lacks_approval = true;
  }

  static void on(agent_record& agent, events::approval_answered const& answer) {
    agent.call.lacks_approval = !answer.allowed;
  }

  void on(agent_record& /*root*/, events::paths_hidden const& kept) {
    for (auto const& path : kept.paths) hidden_.push_back(unquote_path(path));
  }

  void on(agent_record& agent, events::transaction_committed& committed) {
    agent.merged.insert(agent.call.merging.begin(), agent.call.merging.end());
    reviews_.add_merged(std::exchange(agent.call.merging, {}));
    agent.call.changed = std::move(committed.files);
    if (committed.draft && committed.edits) layer_named(agent, *committed.draft).edits.read(*committed.edits);
    reviews_.apply(agent.identity, committed);
  }

  static void on(agent_record& agent, events::transaction_abandoned const& abandoned) {
    agent.call.merging.clear();
    if (abandoned.blocked) agent.blocked = abandoned.reason;
  }

  void on(agent_record& agent, events::draft_changed const& changed) {
    auto const look_up = [this](events::names const& names) {
      return map_to_vector(names, [this](std::string const& name) { return layers_.at(name); });
    };
    auto bases = look_up(changed.under.value_or(events::names()));
    // Without `given`, a child's first layer is built on just its dependencies' drafts.
    if (changed.given || agent.given.empty()) agent.given = changed.given ? look_up(*changed.given) : bases;
    layer_named(agent, changed.draft, std::move(bases)).edits.read(changed.edits);
    reviews_.apply(agent.identity, changed);
  }

  void on(agent_record& agent, events::denied& refusal) {
    denials_.push_back({agent.identity, std::move(refusal.tool), refusal.cause, std::move(refusal.reason)});
  }

  [[nodiscard]] agent_record& record_of(std::string const& run_id) const {
    auto const found = by_run_id_.find(run_id);
    if (found == by_run_id_.end()) throw error(cat("no dispatch started the agent ", run_id));
    return *found->second;
  }

  agent_record& add(agent_record record) {
    auto& added = records_.emplace_back(std::move(record));
    return *(by_run_id_[added.identity.run_id] = &added);
  }

  agent_record& add_child(agent_record& parent, child_task task, std::string const& run_id) {
    if (!is_safe_id(task.id)) throw error("a child's id is not a plain name");
    auto& child = add({{id_under(parent.identity, task.id), task.role, run_id, parent.identity.run_id},
                       std::move(task),
                       &parent});
    if (team_ != nullptr) bind(child);
    child.number = parse_number<std::size_t>(run_id.substr(run_id.rfind('-') + 1)).value_or(0);
    next_number_ = std::max(next_number_, child.number + 1);
    parent.pending_reports.push_back(parent.children[child.task.id] = &child);
    return child;
  }

  void bind(agent_record& agent) const {
    agent.spec = agent.parent != nullptr ? &agent.parent->spec->child_named(agent.task.role) : team_;
    agent.identity.role = agent.spec->role;
  }

  /// Finds the records of the child's dependencies. An id names the parent's latest child, so a dependency
  /// that was dispatched anew is followed.
  static void resolve_dependencies(agent_record& child) {
    child.dependencies.clear();
    for (std::set<std::string_view> seen; auto const& id : child.task.depends_on)
      if (seen.insert(id).second) child.dependencies.push_back(&child.parent->child_named(id));
  }

  static void add_cost(agent_result& totals, events::turn_cost const& turn) {
    if (!turn.usage) return;
    totals.usage += *turn.usage;
    totals.cost += turn.cost.value_or(0);
    totals.usage_is_estimated = totals.usage_is_estimated || turn.estimated.value_or(false);
    ++totals.steps;
  }

  static void add_task(agent_record& agent, std::string const& text) {
    agent.tasks.push_back(text);
    agent.blocked.clear();
    if (agent.parent == nullptr)
      agent.result.status = agent_status::running;
    else if (agent.tasks.size() > 1)
      agent.parent->call.message_sent = true;
  }

  draft_layer& layer_named(agent_record& author, std::string const& name, std::vector<layer_ptr> bases = {}) {
    if (!author.open_layer || author.open_layer->name != name)
      layers_[name] = author.open_layer = share<draft_layer>(draft_layer{&author, name, std::move(bases)});
    return *author.open_layer;
  }

  static void close_layer(agent_record& author) {
    if (layer_ptr const layer = std::exchange(author.open_layer, nullptr))
      author.draft = layer->bases.empty() && layer->edits.changes().empty() ? nullptr : layer;
  }

  void finish(agent_record& agent, agent_result ending) {
    close_layer(agent);
    ending.usage_is_estimated = agent.result.usage_is_estimated;
    agent.result = std::move(ending);
    agent.is_running = false;
    child_ended_.notify_all();
  }

  static bool is_sealed(agent_record const& child) {
    return child.spec != nullptr && child.spec->seal != nullptr;
  }

  static agent_result copy_result(agent_record const& agent) {
    auto result = agent.result;
    result.agent = agent.identity;
    if (agent.spec != nullptr) result.role_type = agent.spec->role_type;
    return result;
  }

  mutable std::mutex mutex_;
  mutable std::condition_variable_any child_ended_;
  agent_spec const* team_ = nullptr;
  std::uint64_t event_count_ = 0;
  events::run_opening opening_; ///< It is the latest, but has the run's first instruction.
  std::list<agent_record> records_;
  std::map<std::string, agent_record*> by_run_id_;
  std::size_t next_number_ = 1; ///< The end of the next child's run id.
  std::map<std::string, layer_ptr> layers_;
  std::vector<denial> denials_;
  std::vector<std::string> hidden_;
  review_log reviews_;
  transcript_store transcripts_;
};

} // namespace remit::detail
