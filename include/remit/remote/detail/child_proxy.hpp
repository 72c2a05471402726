#pragma once

#include <remit/remote/detail/job.hpp>
#include <remit/remote/detail/snapshot_manifest.hpp>

namespace remit::detail {

/// Stands for a child in its parent's process, while a worker runs it. It answers the worker's calls, and
/// trusts none of them. Each message and edit becomes an event as it comes, so another worker can go on from
/// there.
class child_proxy {
public:
  child_proxy(child_job const& given, parcel_shelf& shelf)
      : run_(given.activation_.run_), context_(given.activation_.agent_.context),
        drafts_(given.activation_.agent_.drafts), work_(given.activation_.work_),
        checks_at_end_(given.activation_.is_attempt() && given.activation_.request_.checks_attempt) {
    auto const& spec = context_.spec;
    auto const& files = drafts_.files();
    // A check needs the whole tree, whatever the child may read.
    bool const runs_checks =
        checks_at_end_ || (spec.executes && run_.approver.is_granted(spec, cap::execute::name));
    bool const has_files = runs_checks || spec.reads() || spec.drafts;
    auto const none = share<file_table const>();
    parcels_ = {shelf.of(*run_.files, has_files ? files.base_snapshot() : none,
                         runs_checks ? path_scope() : files.scope()),
                shelf.of(*run_.files, has_files ? run_.files->base() : none, files.scope())};
    if (runs_checks) checks_ = names_of(run_.options.checks);
    if (!transcript_.messages().empty()) return;
    // With its task recorded now, a child that never finds a worker can be revived.
    transcript_.add(speaker::system, work_.system);
    transcript_.add_task(work_.note + work_.task);
    work_ = {};
  }

  [[nodiscard]] bool has_ended() const { return ending.status != agent_status::running; }

  /// Gives back the turn that the worker has reserved, so that no sibling waits for a worker that is silent.
  void drop_turn() { reserved_turn_ = nullptr; }

  /// Throws if the worker has done what no child may.
  letter answer(letter const& question) {
    auto const& asked = question.head;
    auto const call = asked.at("call").get<std::string>();
    if (call == "job") return {{{"format", job_format}, {"job", encode(describe())}}};
    if (call == "blobs") return blobs_from(parcels_, asked.at("ids"));
    if (call == "turn") return {refusal_of([&] { reserve_turn({asked.at("tokens"), asked.at("cost")}); })};
    if (call == "hook")
      return {refusal_of([&] {
        run_.gate.run_hooks(context_.who(), asked.at("tool").get<std::string>(), asked.at("args"),
                            context_.cancel);
      })};
    if (call == "guard")
      return {
          refusal_of([&] { guard({asked.at("op"), asked.at("args"), edit_log().read(asked.at("edits"))}); })};
    if (call == "event")
      std::visit([this](auto typed) { accept(std::move(typed)); },
                 decode_event({.type = asked.at("type"), .data = asked.at("data")}));
    else if (call == "end")
      end(asked);
    else
      throw error("there is no such call");
    return {};
  }

  agent_result ending; ///< Until the child ends, its summary is all the text that the child has written.

private:
  [[nodiscard]] job describe() const {
    auto const& who = context_.who();
    auto const& record = context_.record;
    auto& files = drafts_.files();
    auto const time_left = context_.cancel.deadline - cancellation::clock::now();
    job made{.who = {who.id,
                     who.role,
                     who.run_id,
                     who.parent_run_id,
                     fingerprint_of(context_.spec),
                     {},
                     context_.spec.executes,
                     {},
                     record.task.output_schema},
             .files = {parcels_[0]->identity(), parcels_[1]->identity(), files.scope().globs(),
                       edit_log().encode(files.changes()), files.log().encode_all()},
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
             .has_hooks = !run_.options.hooks.empty()};
    for (auto const& tool : context_.spec.tools) made.who.tools.push_back(tool->spec.name);
    for (auto const& wanted : context_.spec.approval.grants)
      if (run_.approver.is_granted(context_.spec, wanted.name)) made.who.grants.emplace_back(wanted.name);
    for (auto const* const each : record.dependencies) {
      auto const report = run_.ledger->report_of(*each);
      made.handoffs.push_back({each->task.id, report.summary, report.data});
    }
    return made;
  }

  void reserve_turn(budget_tracker::amount estimate) {
    drop_turn();
    if (context_.steps_left() == 0) throw error("it has no step left");
    reserved_turn_ = run_.budget.reserve_turn(estimate, context_.cancel);
    may_take_turn_ = true;
  }

  void pay(events::turn_cost const& turn) {
    auto const reserved = std::exchange(reserved_turn_, nullptr);
    if (!std::exchange(may_take_turn_, false) || !turn.usage || turn.cost < 0)
      throw error("it took a turn that it was not given");
    run_.budget.add({turn.usage->total(), turn.cost.value_or(0)});
  }

  /// Shows a step to the guards, so that the model hears of a refusal. What protects the files is the check
  /// of the committed edits, and then the merge.
  void guard(drafted_step const& step) const {
    auto files = drafts_.files().fork();
    try {
      apply_edits(files, step.changes);
    } catch (error const& failure) {
      if (failure.kind() == error_kind::denied) throw;
      context_.cancel.check(); // The step may build on an earlier one of its transaction.
    }
    run_.gate.run_guards(context_.who(), step);
  }

  /// A child with no children causes none of these, so a worker cannot put them in the log.
  static void accept(
      one_of<events::run_started, events::run_resumed, events::run_finished, events::dispatch_started,
             events::agent_started, events::agent_finished, events::merge_started, events::approval_requested,
             events::approval_answered, events::paths_hidden, events::draft_changed> auto /*ignored*/) {}
  static void accept(events::notice /*ignored*/) {}

  void accept(one_of<events::denied, events::transaction_proposed> auto harmless) {
    context_.emit(std::move(harmless));
  }
  void accept(events::transaction_abandoned const& abandoned) {
    context_.emit(events::transaction_abandoned{abandoned.reason});
  }
  void accept(events::check_finished const& finished) {
    context_.emit(events::check_finished{redacted(finished), {}});
  }

  void accept(events::compacted summary) {
    if (summary.usage) pay(summary);
    transcript_.start_over(std::move(summary));
  }

  void accept(events::message_added added) {
    if (added.from == speaker::assistant) {
      pay(added);
      if (!trim(added.text).empty()) ending.summary += cat(ending.summary.empty() ? "" : "\n\n", added.text);
    } else {
      static_cast<events::turn_cost&>(added) = {};
    }
    if (added.read) drafts_.files().log().restore(*added.read);
    if (added.from != speaker::user || work_.task.empty()) added.is_task.reset();
    if (added.from == speaker::user && (added.is_task || work_.task.empty())) work_ = {};
    added.heard.reset();
    transcript_.add(std::move(added));
  }

  void accept(events::transaction_committed const& committed) {
    if (std::ranges::none_of(context_.spec.tools,
                             [](auto const& tool) { return lists(tool->needs, cap::draft::name); }))
      throw denied_error(denial_cause::authority, "it edited files, and has no tool for that");
    auto const changes = workers_edits_.read(committed.edits.value_or(json()));
    auto files = drafts_.files().fork();
    apply_edits(files, changes);
    drafts_.accept(std::move(files), changes);
  }

  [[nodiscard]] check_result redacted(check_result check) const {
    check.output = run_.files->settings().secrets.redact(std::move(check.output));
    return check;
  }

  /// The activation checks the report against the child's role, as it does for any executor.
  void end(json const& told) {
    auto const status = decode<agent_status>(told.at("status"));
    if (status == agent_status::running) throw error("it ended with no status");
    if (status == agent_status::completed) {
      auto const report = read_checked<engine_tool_args::yield>(told.at("report"));
      std::tie(ending.summary, ending.data, ending.verdict) =
          std::tie(report.summary, report.data, report.verdict);
    }
    for (auto const& each : told.at("checks"))
      if (checks_at_end_) ending.checks.push_back(redacted(decode<check_result>(each)));
    ending.error = told.at("error");
    ending.error_kind = decode<std::optional<error_kind>>(told.value("error_kind", json()));
    ending.status = status;
  }

  run_context& run_;
  agent_context const& context_;
  draft_stack& drafts_;
  assignment work_; ///< It is cleared once a worker has told it to the model.
  bool checks_at_end_;
  transcript transcript_{context_, drafts_.files()};
  std::array<parcel_ptr, 2> parcels_; ///< The child's snapshot, and the base.
  std::vector<std::string> checks_;
  edit_log workers_edits_;
  std::shared_ptr<void> reserved_turn_;
  bool may_take_turn_ = false;
};

} // namespace remit::detail
