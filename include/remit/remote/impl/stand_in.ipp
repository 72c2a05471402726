#pragma once

#include <remit/agent/impl/reporting.ipp>
#include <remit/remote/impl/job.ipp>
#include <remit/remote/impl/parcel.ipp>

namespace remit::detail {

/// A child in its parent's process, while a worker does its work. It answers the worker's calls, and trusts
/// none of them. Each message and edit is kept as it comes, so another worker can go on from there.
class stand_in {
public:
  stand_in(agent_state& self, assignment work, bool with_checks, parcel_shelf& shelf)
      : self_(self), work_(std::move(work)), with_checks_(with_checks), said_(self, {}) {
    auto& source = self.files.source();
    // A check needs the whole tree, whatever the child may read.
    bool const runs_checks =
        with_checks || (self.spec.executes && contains(grants_of(self), cap::execute::name));
    auto const scope = runs_checks ? path_scope() : self.files.scope();
    auto const none = share<file_table const>();
    bool const has_files = runs_checks || self.spec.reads() || self.spec.drafts;
    parcels_ = {shelf.of(source, has_files ? self.files.beneath() : none, scope),
                shelf.of(source, has_files ? source.base() : none, self.files.scope())};
    if (runs_checks) checks_ = self.run.check_names();
    if (!said_.messages().empty()) return;
    // A child that never finds a worker can then be revived.
    said_.add({speaker::system, to_utf8(system_prompt(self))});
    said_.add_task(work_.note + work_.task);
    work_ = {};
  }

  [[nodiscard]] bool has_ended() const { return has_ended_; }

  /// While its worker is silent, no sibling must wait for what it has reserved.
  void drop_turn() { turn_ = nullptr; }

  /// Throws if the worker has done what no child may.
  letter answer(letter const& question) {
    auto const& asked = question.head;
    auto const call = asked.at("call").get<std::string>();
    if (call == "job") return {{{"format", job_format}, {"job", encode(describe())}}};
    if (call == "blobs") return blobs_from(parcels_, asked.at("ids"));
    if (call == "turn") return {refusal_of([&] { reserve_turn({asked.at("tokens"), asked.at("cost")}); })};
    if (call == "hook")
      return {refusal_of([&] {
        self_.run.gate.run_hooks(self_.who(), asked.at("tool").get<std::string>(), asked.at("args"),
                                 self_.cancel);
      })};
    if (call == "guard")
      return {refusal_of(
          [&] { guard({asked.at("op"), asked.at("args"), draft_log().read(asked.at("edits"))}); })};
    if (call == "event")
      record(asked.at("type"), asked.at("data"));
    else if (call == "end")
      end(asked);
    else
      throw error("there is no such call");
    return {};
  }

private:
  [[nodiscard]] job describe() const {
    auto const& who = self_.who();
    auto const& record = self_.record;
    auto const time_left = self_.cancel.deadline - cancellation::clock::now();
    job made{.who = {who.id,
                     who.role,
                     who.run_id,
                     who.parent_run_id,
                     fingerprint_of(self_.spec),
                     {},
                     self_.spec.executes,
                     grants_of(self_),
                     record.task.output_schema},
             .files = {parcels_[0]->identity(), parcels_[1]->identity(), self_.files.scope().globs(),
                       draft_log().write(self_.files.changes()), self_.files.log().everything()},
             .budget = {self_.max_steps, self_.steps_left(), self_.limits.transaction_steps,
                        std::chrono::ceil<std::chrono::milliseconds>(time_left).count(),
                        self_.run.options.budget.cost.has_value()},
             .so_far = {record.messages, record.tasks, self_.result.steps, record.interrupted.changed,
                        record.interrupted.cut_short},
             .task = work_.task,
             .note = work_.note,
             .handoffs = {},
             .checks = checks_,
             .checks_at_end = with_checks_,
             .has_hooks = !self_.run.options.hooks.empty()};
    for (auto const& tool : self_.spec.tools) made.who.tools.push_back(tool->spec.name);
    for (auto const* const each : record.dependencies)
      if (auto const ended = self_.run.agents.latest(*each))
        made.handoffs.push_back({each->task.id, ended->told.summary, ended->told.data});
    return made;
  }

  void reserve_turn(spending::amount estimate) {
    drop_turn();
    if (self_.steps_left() == 0) throw error("it has no step left");
    turn_ = self_.run.spent.reserve_turn(estimate, self_.cancel);
    has_turn_ = true;
  }

  /// So that the model hears of a refusal. What counts is `keep_edits`, and the merge.
  void guard(drafted_step const& step) const {
    auto files = self_.files.draft();
    try {
      apply_edits(files, step.changes);
    } catch (denied_error const&) {
      throw;
    } catch (error const&) {
      self_.cancel.check(); // It may build on an earlier step of its transaction.
    }
    self_.run.gate.run_guards(self_.who(), step);
  }

  /// An event is made anew from its checked fields, so a worker can put nothing else in the log.
  void record(std::string const& type, json const& data) {
    auto const text = [&](char const* name) { return data.at(name).get<std::string>(); };
    if (type == "message") add_message(data);
    if (type == "compacted")
      said_.start_over(text("text"), data.contains("usage") ? pay(data) : json::object());
    if (type == "denied")
      self_.run.record({self_.who(), text("tool"), decode<denial_cause>(data.at("cause")), text("reason")});
    if (type == "check_finished") self_.emit(type, encode(check_in(data)));
    if (type == "transaction_proposed")
      self_.emit(type, {{"tool", text("tool")},
                        {"files", data.at("files").get<std::vector<std::string>>()},
                        {"diff", text("diff")}});
    if (type == "transaction_abandoned") self_.emit(type, {{"reason", text("reason")}});
    if (type == "transaction_committed") keep_edits(data.at("edits"));
  }

  [[nodiscard]] check_result check_in(json const& data) const {
    auto check = decode<check_result>(data);
    check.output = self_.run.without_keys(std::move(check.output));
    return check;
  }

  json pay(json const& data) {
    auto const reserved = std::exchange(turn_, nullptr);
    auto const cost = data.at("cost").get<double>();
    if (!std::exchange(has_turn_, false) || cost < 0) throw error("it took a turn that it was not given");
    ++self_.result.steps;
    return self_.spend(data.at("usage"), cost, data.at("estimated"));
  }

  void add_message(json const& given) {
    auto entry = given.get<message>();
    bool const cut_short = given.value("cut_short", false);
    auto data = entry.from == speaker::assistant ? pay(given) : json::object();
    if (entry.from == speaker::assistant) {
      data["cut_short"] = cut_short;
      if (auto& so_far = self_.result.summary; !trim(entry.text).empty())
        so_far += cat(so_far.empty() ? "" : "\n\n", entry.text);
    }
    if (given.contains("read")) self_.files.log().restore(data["read"] = given["read"]);
    if (entry.from == speaker::user && given.value("is_task", false)) {
      said_.add_task(entry.text);
      work_ = {};
    } else {
      if (entry.from == speaker::user && work_.task.empty()) work_.note.clear();
      said_.add(std::move(entry), std::move(data));
    }
    self_.record.interrupted.cut_short = cut_short;
  }

  void keep_edits(json const& edits) {
    bool const may_edit = std::ranges::any_of(
        self_.spec.tools, [](auto const& tool) { return lists(tool->needs, cap::draft::name); });
    if (!may_edit) throw denied_error(denial_cause::authority, "it edited files, and has no tool for that");
    auto const changes = edits_.read(edits);
    auto files = self_.files.draft();
    apply_edits(files, changes);
    self_.files = std::move(files);
    self_.record.interrupted.changed = self_.note_edits(changes);
  }

  void end(json const& told) {
    auto& result = self_.result;
    auto const status = decode<agent_status>(told.at("status"));
    if (status == agent_status::running || status == agent_status::skipped)
      throw error("it ended with no status");
    std::vector<check_result> checks;
    for (auto const& each : told.at("checks")) checks.push_back(check_in(each));
    if (status == agent_status::completed) {
      yield_schema(self_).check(told.at("report"));
      take_report(self_, told.at("report"));
    } else {
      result.status = status;
    }
    result.error = told.at("error");
    if (with_checks_) result.checks = std::move(checks);
    has_ended_ = true;
  }

  agent_state& self_;
  assignment work_; ///< Until its worker has told the model.
  bool with_checks_;
  transcript said_;
  std::array<parcel_ptr, 2> parcels_; ///< Its snapshot, and the base.
  std::vector<std::string> checks_;
  draft_log edits_; ///< As its worker has told them.
  std::shared_ptr<void> turn_;
  bool has_turn_ = false;
  bool has_ended_ = false;
};

} // namespace remit::detail
