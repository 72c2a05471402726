#pragma once

#include <remit/agent/impl/run_state.ipp>
#include <remit/workspace/diff.hpp>

#include <map>

namespace remit::detail {

/// The results as a model reads them. Throws that text unless all passed.
inline std::string require_passed(std::span<check_result const> results) {
  std::string text;
  for (auto const& each : results) {
    text += cat("the check '", each.name, each.passed() ? "' passed" : "' failed");
    text += cat(each.timed_out ? ": it timed out" : cat(" with exit code ", each.exit_code), '\n',
                each.output, '\n');
  }
  if (!std::ranges::all_of(results, &check_result::passed)) throw error(text);
  return text;
}

/// A reviewer's rejection stands, and nothing was changed.
class rejected_error : public error {
public:
  using error::error;
};

inline void add_remark(agent_result& into, std::string_view remark) {
  into.error += cat(into.error.empty() ? "" : "; ", remark);
}

/// One agent at work. Only its own thread touches it.
struct agent_state {
  run_state& run;
  agent_spec const& spec;
  limit_values limits;
  std::size_t max_steps;
  file_view files;
  agent_record& record;
  cancellation cancel;
  agent_result& result = record.result;
  std::size_t last_step = result.steps + std::min(max_steps, limit_values::none - result.steps);
  quota::loan slot{}; ///< A child's place under the bound on concurrency.
  check_runner room{};
  std::size_t page = page_bytes;
  bool has_unchecked_changes = false;
  draft_log logged{};
  std::vector<file_change>
      misfits{}; ///< Earlier edits that are not in its files, and that it has yet to make again.
  std::vector<std::string> heard{}; ///< The run ids of the children whose reports go into its next message.

  [[nodiscard]] agent_identity const& who() const { return result.agent; }
  [[nodiscard]] bool is_root() const { return who().parent_run_id.empty(); }
  [[nodiscard]] bool dispatches() const { return !spec.children.empty() && limits.depth > 0; }

  void emit(std::string type, json data) const { run.events.emit(who(), std::move(type), std::move(data)); }

  [[nodiscard]] std::size_t steps_left() const { return last_step - result.steps; }
  [[nodiscard]] std::string draft_name() const { return cat(who().run_id, '#', record.spells); }

  /// Counts a turn that it has reserved. Returns what an event says of that.
  json spend(token_usage const& used, double cost, bool is_estimated) {
    result.usage += used;
    result.cost += cost;
    result.usage_is_estimated = result.usage_is_estimated || is_estimated;
    run.spent.add({used.total(), cost});
    return {{"usage", used}, {"cost", cost}, {"estimated", is_estimated}};
  }

  /// Throws `stopped_error` if it can take no more turns. A call that waited for children ends so rather than
  /// report that they were stopped, and is then made again when the run is resumed.
  void check_alive() const {
    cancel.check();
    run.spent.check();
  }

  /// An agent that waits holds no slot, so its children can always get one.
  template <class Wait>
  void without_slot(Wait wait) {
    bool const had_one = std::exchange(slot, nullptr) != nullptr;
    wait();
    if (had_one) slot = run.options.slots->borrow(cancel);
  }

  /// Throws `error` if it has no such child.
  [[nodiscard]] agent_record& child_named(std::string const& id) const {
    if (auto const found = record.children.find(id); found != record.children.end()) return *found->second;
    std::vector<std::string_view> ids;
    for (auto const& each : record.children) ids.push_back(each.first);
    throw error(cat("you have no child '", utf8_prefix(id, 80),
                    "'; your children are: ", bounded(join(ids, ", "), kibibyte)));
  }

  /// Records edits to its own draft, so that the draft outlasts the process.
  void log_edits(std::string type, std::span<file_change const> edits, json data) {
    run.with_reviews([&](review_log& log) {
      log.add_layer(who(), draft_name(), data.value("under", review_log::layer_names()),
                    names_of(record.given));
      if (!edits.empty()) log.note_edit(draft_name());
    });
    if (!run.events.is_heard()) return;
    data.update({{"files", paths_of(edits)}, {"draft", draft_name()}, {"edits", logged.write(edits)}});
    emit(std::move(type), std::move(data));
  }

  /// A fresh draft for one call to work on.
  [[nodiscard]] invocation begin_call() const {
    return {files.draft(), {who(), cancel}, run.resources, limits.transaction_steps, page};
  }

  /// Runs `action`, and records a denial that comes out of it.
  template <class Action>
  auto noting_denial(std::string_view tool, Action const& action) const {
    try {
      return action();
    } catch (denied_error const& denied) {
      run.record(denial{who(), std::string(tool), denied.cause(), denied.what()});
      throw;
    }
  }

  /// Runs a stage of a transaction, and records that it ended there if it throws.
  template <class Stage>
  auto noting_abandonment(Stage const& stage) const -> decltype(stage()) {
    try {
      return stage();
    } catch (blocked_error const& blocked) {
      record.blocked = blocked.what();
      emit("transaction_abandoned", {{"reason", blocked.what()}, {"blocked", true}});
      throw;
    } catch (error const& failure) {
      emit("transaction_abandoned", {{"reason", failure.what()}});
      throw;
    }
  }

  /// The root asks for each call. A child relies on its standing grant.
  void approve_call(std::string_view capability, std::string const& tool, json const& args,
                    std::map<std::string, std::string> commands = {}) const {
    run.check_bounds(capability);
    if (is_root())
      run.gate.obtain({.subject = approval_subject::call,
                       .agent = who(),
                       .capability = std::string(capability),
                       .tool = tool,
                       .arguments = args,
                       .cancel = cancel,
                       .commands = std::move(commands)});
    else if (!run.allows(run_state::grant(spec, capability)))
      throw denied_error(denial_cause::approval,
                         cat("'", capability, "' needs approval, which you were not granted"));
  }

  void approve_checks(std::vector<std::string> const& names) const {
    approve_call(cap::execute::name, "run_check", run.commands_of(names), run.commands_of(names));
  }

  /// Approval comes first.
  std::vector<check_result> run_checks(file_view const& draft, std::span<std::string const> names) {
    if (!room) room = run.make_runner(run.files, run.place.state, run.options.sandbox);
    std::vector<check_result> results;
    for (auto const& name : names) {
      results.push_back(
          room(*std::ranges::find(run.options.checks, name, &check::name), draft.draft(), cancel));
      emit("check_finished", encode(results.back()));
    }
    return results;
  }

  /// Throws unless this agent can run each check that the call's steps name.
  void validate_checks(invocation const& call) const {
    if (!call.checks.empty() && !spec.executes)
      throw denied_error(denial_cause::authority, "you have no tool 'run_check'");
    auto const known = run.check_names();
    for (auto const& name : call.checks)
      if (!contains(known, name))
        throw error(cat("there is no check '", utf8_prefix(name, 80),
                        known.empty() ? "'; this run has none" : "'; the checks are ", join(known, ", ")));
  }

  /// Throws unless the checks pass on `draft`. In a `merge`, a check that fails is also run without the
  /// drafts, and an overrule excuses it if it fails there too.
  void verify(file_view const& draft, std::span<std::string const> names, review_summary const* merge) {
    auto results = run_checks(draft, names);
    std::vector<std::string> old_failures;
    for (auto const& each : results)
      if (merge != nullptr && !each.passed() && !run_checks(files, std::array{each.name}).front().passed())
        old_failures.push_back(each.name);
    bool const is_overruled = merge != nullptr && !merge->overrule.empty();
    if (is_overruled)
      std::erase_if(results, [&](auto const& each) { return contains(old_failures, each.name); });
    try {
      require_passed(results);
    } catch (error& failure) {
      failure.add_context(
          old_failures.empty() || is_overruled
              ? "nothing was changed, because "
              : cat("nothing was changed. These checks fail without the draft too, so overrule would excuse them: ",
                    join(old_failures, ", "), ". With the draft, "));
      throw;
    }
  }

  [[nodiscard]] transaction<stage::proposed> propose(std::string tool, json args, invocation call,
                                                     review_summary const* merge = nullptr) {
    validate_checks(call);
    auto commands = run.commands_of(call.checks);
    auto run_them = [this, names = call.checks, merge](file_view const& draft, bool approved) {
      if (!approved) approve_checks(names);
      verify(draft, names, merge);
    };
    return run.gate.propose({who(), std::move(tool), std::move(args), std::move(call.steps),
                             std::move(call.files), std::move(call.checks), std::move(commands),
                             std::move(run_them), cancel, record.calls + 1});
  }

  [[nodiscard]] std::string changes_note(std::vector<std::string> const& paths) const {
    if (paths.empty()) return "\n[the files were like this already]";
    return cat(spec.publishes ? "\n[changed: " : "\n[changed in your private draft: ",
               bounded(join(paths, ", "), 4 * kibibyte), ']');
  }

  /// Takes a proposal to its end: the checkout if this agent holds `modify`, and otherwise its own draft.
  std::vector<std::string> conclude(transaction<stage::proposed> edits, review_summary reviewed = {}) {
    auto const changes = edits.changes();
    files = noting_abandonment([&] {
      run.check_bounds(spec.publishes ? cap::modify::name : cap::draft::name);
      auto guarded = run.gate.guard(std::move(edits));
      return spec.publishes ? run.gate.commit(run.gate.approve(std::move(guarded), std::move(reviewed)))
                            : run.gate.keep(std::move(guarded));
    });
    return note_edits(changes);
  }

  /// Call once they are in its files.
  std::vector<std::string> note_edits(std::span<file_change const> changes) {
    std::erase_if(misfits, [&](file_change const& old) {
      return std::ranges::count(changes, old.path, &file_change::path) > 0;
    });
    if (!spec.publishes) log_edits("transaction_committed", changes, {{"published", false}});
    has_unchecked_changes = has_unchecked_changes || !changes.empty();
    return paths_of(changes);
  }

  /// The edits of this spell that are not published.
  [[nodiscard]] std::vector<file_change> own_draft() const {
    auto edits = files.changes();
    if (misfits.empty()) return edits;
    edits.insert(edits.end(), misfits.begin(), misfits.end());
    return net_effect(edits);
  }

  /// Makes the branch, if branches were asked for. The patch is there in any case.
  void leave_branch(agent_result& into, std::vector<file_change> changes) const {
    if (run.options.branch_prefix.empty() || !run.bounds.empty() || changes.empty()) return;
    auto name = cat(run.options.branch_prefix, '/', who().run_id, '-', name_of(who().id));
    if (auto const again = record.spells - (is_root() ? 0 : 1); again > 0) name += cat('-', again + 1);
    try {
      run.files->save_branch(name, std::move(changes), cat("The draft of ", who().id, '\n'));
      into.branch = std::move(name);
    } catch (error const& failure) {
      add_remark(into, failure.what());
    }
  }
};

/// The transaction's end as a value, for callers who go on either way.
template <class Action>
transaction_result outcome_of(Action action) {
  try {
    return {transaction_status::committed, "", action()};
  } catch (rejected_error const& rejected) {
    return {transaction_status::rejected, rejected.what()};
  } catch (denied_error const& denied) {
    return {transaction_status::denied, denied.what()};
  } catch (conflict_error const& conflict) {
    return {transaction_status::conflict, conflict.what()};
  } catch (...) {
    return {transaction_status::failed, current_message()};
  }
}

inline void announce_end(run_state& run, std::string type, agent_result const& result) {
  if (!run.events.is_heard()) return;
  run.events.emit(result.agent, std::move(type),
                  {{"status", to_string(result.status)},
                   {"error", result.error},
                   {"summary", result.summary},
                   {"data", result.data},
                   {"checks", encode(result.checks)},
                   {"cost", result.cost},
                   {"verdict", encode(result.verdict)},
                   {"judged", encode(result.judged)},
                   {"draft_version", result.draft_version},
                   {"steps", result.steps},
                   {"usage", result.usage},
                   {"changed_files", result.changed_files},
                   {"branch", result.branch},
                   {"patch", result.patch}});
}

} // namespace remit::detail
