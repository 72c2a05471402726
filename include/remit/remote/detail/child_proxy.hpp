#pragma once

#include <remit/remote/detail/job.hpp>
#include <remit/remote/detail/snapshot_manifest.hpp>

namespace remit::detail {

/// Represents a child in its parent's process, while a worker runs it. It answers the worker's calls, and
/// trusts none of them. Each message and edit becomes an event as it comes, so another worker can go on from
/// there.
class child_proxy {
public:
  child_proxy(child_job const& given, manifest_cache& cache) : child_proxy(given.activation_) {
    offer_files(cache);
    if (!transcript_.messages().empty()) return;
    // With its task recorded now, a child that never finds a worker can be revived.
    transcript_.add(speaker::system, work_.system);
    transcript_.add_task(work_.note + work_.task);
    work_ = {};
  }

  [[nodiscard]] bool has_ended() const { return ending.status != agent_status::running; }

  /// Gives back the turn that the worker has reserved, so that no sibling waits for a worker that is silent.
  void release_turn() { reserved_turn_ = nullptr; }

  /// Answers one of the worker's calls. Throws if the worker has done what no child may.
  rpc_message answer(json const& request) {
    auto const call = request.at("call").get<std::string>();
    if (call == "job") return {{{"format", job_format}, {"job", encode(describe_job())}}};
    if (call == "blobs") return blobs_from(std::array{snapshot_, base_}, request.at("ids"));
    if (call == "turn") return {refusal_of([&] { reserve_turn(request); })};
    if (call == "hook") return {refusal_of([&] { run_hooks(request); })};
    if (call == "guard") return {refusal_of([&] { run_guards(request); })};
    if (call == "event")
      std::visit([&](auto&& typed) { accept(std::forward<decltype(typed)>(typed)); },
                 decode_event({.type = request.at("type"), .data = request.at("data")}));
    else if (call == "end")
      accept_ending(request);
    else
      throw error("there is no such call");
    return {};
  }

  agent_result ending; ///< Until the child ends, its summary is all the text that the child has written.

private:
  static constexpr std::size_t max_sandbox_lines = 16;

  explicit child_proxy(activation& child)
      : run_(child.run_), context_(child.agent_.context), drafts_(child.agent_.drafts),
        notes_(child.agent_.notes()), work_(child.work_),
        checks_at_end_(child.is_attempt() && child.request_.checks_attempt) {}

  /// Chooses the files that the worker may fetch, and the checks that it may run.
  void offer_files(manifest_cache& cache) {
    auto const& spec = context_.spec;
    auto const& files = drafts_.files();
    bool const runs_checks =
        checks_at_end_ || (spec.executes && run_.approver.is_granted(spec, cap::execute::name));
    bool const has_files = runs_checks || spec.reads() || spec.drafts;
    auto const none = share<file_table const>();
    auto const offer = [&](snapshot_ptr const& snapshot, path_scope const& scope) {
      return cache.at({snapshot.get(), scope.globs()}, std::ref(*run_.files), snapshot, scope);
    };
    // A check needs the whole tree, whatever the child may read.
    snapshot_ = offer(has_files ? files.base_snapshot() : none, runs_checks ? path_scope() : files.scope());
    base_ = offer(has_files ? run_.files->base() : none, files.scope());
    if (runs_checks) checks_ = names_of(run_.options.checks);
  }

  /// Returns the paths that the worker must close in its clone. A sandbox shows that clone's ignored files,
  /// and its committed code even with a key in it, and a worker cannot redact a secret that it does not know.
  [[nodiscard]] std::vector<std::string> hidden_paths() const {
    auto const& root = run_.files->root();
    bool const sees_clone = context_.spec.runs_commands() && drafts_.files().scope().is_everything();
    auto paths = sees_clone ? snapshot_->secret_paths() : std::vector<std::string>();
    for (auto const& each : run_.options.hide)
      if (auto inside = relative_inside(root, std::filesystem::weakly_canonical(root / each)))
        paths.push_back(std::move(*inside));
    return map_to_vector(paths, quote_path);
  }

  [[nodiscard]] job::agent_part describe_agent() const {
    auto const& who = context_.who();
    auto const& spec = context_.spec;
    job::agent_part agent{};
    std::tie(agent.id, agent.role, agent.run_id, agent.parent_run_id) =
        std::tie(who.id, who.role, who.run_id, who.parent_run_id);
    agent.policy = fingerprint_of(spec);
    agent.executes = spec.executes;
    agent.output_schema = context_.record.task.output_schema;
    for (auto const& tool : spec.tools) agent.tools.push_back(tool->spec.name);
    for (auto const& wanted : spec.approval.grants)
      if (run_.approver.is_granted(spec, wanted.name)) agent.grants.emplace_back(wanted.name);
    return agent;
  }

  [[nodiscard]] job describe_job() const {
    auto const& record = context_.record;
    auto& files = drafts_.files();
    auto const time_left = context_.cancel.deadline - cancellation::clock::now();
    job made{.who = describe_agent(),
             .files = {snapshot_->identity(), base_->identity(), files.scope().globs(),
                       edit_log().encode(files.changes()), files.log().encode_all(), hidden_paths()},
             .budget = {context_.max_steps, context_.steps_left(), context_.limits.transaction_steps,
                        std::chrono::ceil<std::chrono::milliseconds>(time_left).count(),
                        run_.budget.limits_cost()},
             .so_far = {record.messages, record.tasks, record.result.steps, record.call.changed,
                        record.call.cut_short},
             .task = work_.task,
             .note = work_.note,
             .handoffs = {},
             .checks = checks_,
             .checks_at_end = checks_at_end_,
             .has_hooks = !run_.options.hooks.empty(),
             .notes = {}};
    // The rest of the notes is in the system prompt already.
    made.notes.skills = notes_.skills;
    made.notes.of_subfolders = notes_.of_subfolders;
    for (auto const* const each : record.dependencies) {
      auto const report = run_.ledger->report_of(*each);
      made.handoffs.push_back({each->task.id, report.summary, report.data});
    }
    return made;
  }

  void reserve_turn(json const& request) {
    release_turn();
    if (context_.steps_left() == 0) throw error("it has no step left");
    reserved_turn_ = run_.budget.reserve_turn({request.at("tokens"), request.at("cost")}, context_.cancel);
    may_take_turn_ = true;
  }

  /// Charges the run's budget for the turn that was reserved.
  void charge_turn(events::turn_cost const& turn) {
    auto const reserved = std::exchange(reserved_turn_, nullptr);
    if (!std::exchange(may_take_turn_, false) || !turn.usage || turn.cost < 0)
      throw error("it took a turn that it was not given");
    run_.budget.add({turn.usage->weighted_total(), turn.cost.value_or(0)});
  }

  void run_hooks(json const& request) const {
    run_.gate.run_hooks(context_.who(), request.at("tool").get<std::string>(), request.at("args"),
                        context_.cancel);
  }

  /// Requires approval for a command that the worker is about to run. This may wait for a person, on the
  /// child's own thread, while the worker repeats its call and renews its lease.
  void approve_command(json const& args) {
    if (!context_.spec.runs_commands()) throw error("it asked to run a command, and has no tool for that");
    run_.approver.require_call(context_, cap::shell::name, "shell", args);
    has_shell_ = true;
  }

  /// Shows a step to the guards, so that the model hears of a refusal. What protects the files is the check
  /// of the committed edits, and then the merge.
  void run_guards(json const& request) {
    drafted_step const step{request.at("op"), request.at("args"), edit_log().read(request.at("edits"))};
    if (step.op == "shell" && step.changes.empty()) approve_command(step.args);
    auto files = drafts_.files().fork();
    try {
      apply_edits(files, step.changes, has_shell_);
    } catch (error const& failure) {
      if (failure.kind() == error_kind::denied) throw;
      context_.cancel.check(); // The step may build on an earlier one of its transaction.
    }
    run_.gate.run_guards(context_.who(), step);
  }

  /// A child with no children causes none of these, so a worker cannot put them in the log.
  static void accept(one_of<events::run_started, events::run_resumed, events::run_finished,
                            events::dispatch_started, events::agent_started, events::agent_finished,
                            events::merge_started, events::approval_requested, events::approval_answered,
                            events::paths_hidden, events::draft_changed> auto const& /*ignored*/) {}
  static void accept(events::notice /*ignored*/) {}

  void accept(one_of<events::denied, events::transaction_proposed, events::context_lowered> auto harmless) {
    context_.emit(std::move(harmless));
  }
  void accept(events::request_retried retried) {
    retried.reason = bounded(redacted(std::move(retried.reason)), 2 * kibibyte);
    context_.emit(std::move(retried));
  }
  void accept(events::transaction_abandoned const& abandoned) {
    context_.emit(events::transaction_abandoned{abandoned.reason});
  }
  void accept(events::check_finished const& finished) {
    context_.emit(events::check_finished{redacted(finished), {}});
  }

  void accept(events::sandbox_chosen chosen) {
    for (auto* const lines : {&chosen.passed_over, &chosen.bounds}) {
      lines->resize(std::min(lines->size(), max_sandbox_lines));
      for (auto& line : *lines) line = bounded(redacted(std::move(line)), kibibyte);
    }
    context_.emit(std::move(chosen));
  }
  void accept(events::command_finished finished) {
    if (!has_shell_) throw error("it ran a command that was not approved");
    finished.command = bounded(redacted(std::move(finished.command)), 16 * kibibyte);
    context_.emit(std::move(finished));
  }

  void accept(events::compacted summary) {
    if (summary.usage) charge_turn(summary);
    transcript_.start_over(std::move(summary));
  }

  void accept(events::message_added added) {
    if (added.from == speaker::assistant) {
      charge_turn(added);
      if (!trim(added.text).empty()) ending.summary += cat(ending.summary.empty() ? "" : "\n\n", added.text);
    } else {
      static_cast<events::turn_cost&>(added) = {};
    }
    if (added.read) drafts_.files().log().restore(*added.read);
    // Only the pending task may be marked as a task, and a child with no children is given no reports.
    if (added.from != speaker::user || work_.task.empty()) added.is_task.reset();
    if (added.from == speaker::user && (added.is_task || work_.task.empty())) work_ = {};
    added.heard.reset();
    transcript_.add(std::move(added));
  }

  void accept(events::transaction_committed const& committed) {
    if (!context_.spec.uses(cap::draft::name))
      throw denied_error(denial_cause::authority, "it edited files, and has no tool for that");
    auto const changes = received_edits_.read(committed.edits.value_or(json()));
    auto files = drafts_.files().fork();
    apply_edits(files, changes, has_shell_);
    drafts_.accept(std::move(files), changes);
  }

  [[nodiscard]] std::string redacted(std::string text) const {
    return run_.files->settings().secrets.redact(std::move(text));
  }

  [[nodiscard]] check_result redacted(check_result check) const {
    check.output = redacted(std::move(check.output));
    return check;
  }

  /// Takes the worker's last call. The activation checks the report against the child's role, as it does for
  /// any executor.
  void accept_ending(json const& request) {
    auto const status = decode<agent_status>(request.at("status"));
    if (status == agent_status::running) throw error("it ended with no status");
    if (status == agent_status::completed) {
      auto const report = read_checked<engine_tool_args::yield>(request.at("report"));
      std::tie(ending.summary, ending.data, ending.verdict) =
          std::tie(report.summary, report.data, report.verdict);
    }
    for (auto const& each : request.at("checks"))
      if (checks_at_end_) ending.checks.push_back(redacted(decode<check_result>(each)));
    ending.error = request.at("error");
    ending.error_kind = decode<std::optional<error_kind>>(request.value("error_kind", json()));
    ending.status = status;
  }

  run_context& run_;
  agent_context const& context_;
  draft_stack& drafts_;
  project_notes const& notes_;
  assignment work_; ///< It is cleared once a worker has given it to the model.
  bool checks_at_end_;
  transcript transcript_{context_, drafts_.files()};
  manifest_ptr snapshot_; ///< The files that the child's draft starts from.
  manifest_ptr base_;     ///< The files that `diff` compares with.
  std::vector<std::string> checks_;
  edit_log received_edits_;
  std::shared_ptr<void> reserved_turn_;
  bool may_take_turn_ = false; ///< It outlasts the reservation, so that a slow worker's turn still counts.
  bool has_shell_ = false;     ///< A command has been approved. Only a command makes a link.
};

} // namespace remit::detail
