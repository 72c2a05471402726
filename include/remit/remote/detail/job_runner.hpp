#pragma once

#include <remit/remote/detail/blob_cache.hpp>
#include <remit/remote/detail/job.hpp>
#include <remit/remote/settings.hpp>

namespace remit::detail {

/// Holds what all the jobs of one worker share.
struct worker_context {
  spec_ptr team;
  any_model const& model;
  remote::worker_options options;
  resource_map resources;
  blob_cache blobs;
  std::shared_ptr<remit::capacity> capacity = share<remit::capacity>();
};

/// Returns the descendant of `parent` that has this fingerprint, or null.
inline agent_spec const* find_policy(agent_spec const& parent, std::string const& fingerprint) {
  for (auto const& child : parent.children) {
    if (fingerprint_of(*child.spec) == fingerprint) return child.spec.get();
    if (auto const* const deeper = find_policy(*child.spec, fingerprint)) return deeper;
  }
  return nullptr;
}

/// Runs another machine's child on a worker, with the usual agent loop. Its turns, hooks, guards and events
/// are calls to the parent's `child_proxy`.
class job_runner {
public:
  job_runner(worker_context& worker, job const& given, rpc_client& parent, std::stop_token stop)
      : worker_(worker), job_(given), parent_(parent), spec_(narrowed_spec()),
        run_(*worker.team, make_options(std::move(stop)), worker.resources) {
    run_.notes = given.notes;
    for (auto const& capability : given.who.grants)
      if (spec_.approval.grant(capability)) run_.approver.add_grant(spec_, capability);
    // The parent decides on each command when its guards are shown it, which is before the command runs.
    if (spec_.approval.grant(cap::shell::name)) run_.approver.add_grant(spec_, cap::shell::name);
  }

  agent_result run() && {
    auto const& budget = job_.budget;
    agent_context context{.record = restore_record(),
                          .spec = spec_,
                          .limits = {.transaction_steps = budget.transaction_steps},
                          .max_steps = budget.steps,
                          .cancel = run_.cancel,
                          .stream = run_.stream,
                          .enclosing = run_.enclosing};
    context.earlier_steps -= budget.steps - budget.steps_left; // A lost worker may have taken some turns.
    active_agent child(run_, std::move(context), restore_files());
    auto ending = child.run_loop(*this, {"", job_.task, job_.note});
    if (job_.checks_at_end && !child.drafts.files().changes().empty())
      capture_status(
          ending, [&] { ending.checks = child.checks.run(child.drafts.files(), job_.checks, job_.checks); });
    if (auto const failure = run_.stream.failure()) throw pool_error(*failure);
    return ending;
  }

  /// The runner is the loop's model, so that it can first draw each turn from the whole run's budget.
  [[nodiscard]] model_reply complete(model_request const& request) const {
    auto const tokens = tokens_in(size_of(request.messages));
    ask_parent({{"call", "turn"},
                {"tokens", tokens},
                {"cost", traits(request.agent).prices.value_or(token_prices{}).cost_of({tokens})}});
    return worker_.model.complete(request);
  }
  [[nodiscard]] model_traits traits(agent_identity const& agent) const { return worker_.model.traits(agent); }

private:
  /// Calls the parent, and throws if it refuses.
  void ask_parent(json request) const { throw_if_refused(parent_.call({std::move(request)}).head); }

  /// Gives this worker's ledger the child's record as the parent has it, with its dependencies' reports.
  agent_record const& restore_record() {
    auto const& who = job_.who;
    auto const& so_far = job_.so_far;
    agent_record child{.identity = {who.id, who.role, who.run_id, who.parent_run_id},
                       .task = {.output_schema = who.output_schema},
                       .result = {.steps = so_far.steps},
                       .messages = so_far.messages.get<std::vector<message>>(),
                       .tasks = so_far.tasks,
                       .call = {.changed = so_far.changed, .cut_short = so_far.cut_short}};
    if (who.parent_run_id.empty() || child.messages.empty()) throw pool_error("the job is not a child's");
    for (auto const& [id, summary, data] : job_.handoffs)
      child.dependencies.push_back(
          &run_.ledger->restore({.task = {id}, .result = {.summary = summary, .data = data}}));
    return run_.ledger->restore(std::move(child));
  }

  /// Returns the compiled policy less what the job and the worker's options take away. A job can add nothing
  /// to it.
  [[nodiscard]] agent_spec narrowed_spec() const {
    auto const* const compiled = find_policy(*worker_.team, job_.who.policy);
    if (compiled == nullptr)
      throw pool_error("the worker was not compiled with the policy and tools of the role '", job_.who.role,
                       "'");
    auto spec = *compiled;
    std::erase_if(spec.tools, [&](auto const& tool) {
      return !contains(job_.who.tools, tool->spec.name) ||
             (!worker_.options.shell && lists(tool->needs, cap::shell::name));
    });
    spec.executes = spec.executes && job_.who.executes;
    spec.children.clear();
    return spec;
  }

  /// Returns the options of the worker's own run. Only time is limited here, since the parent has the budget.
  [[nodiscard]] run_options make_options(std::stop_token stop) {
    auto const& own = worker_.options;
    run_options made{.repository = own.repository,
                     .secrets = own.secrets,
                     .sandbox = own.sandbox,
                     .state_home = own.state_home,
                     .budget = {.requests = limit_values::none,
                                .tokens = limit_values::none,
                                .time = std::chrono::milliseconds(job_.budget.milliseconds)},
                     .agents_md = false,
                     .stop = std::move(stop),
                     .capacity = worker_.capacity};
    for (auto const& path : job_.files.hidden) made.hide.emplace_back(unquote_path(path));
    if (job_.budget.needs_prices) made.budget.cost = std::numeric_limits<double>::max();
    for (auto const& name : job_.checks) {
      auto const found = std::ranges::find(own.checks, name, &check::name);
      if (found == own.checks.end()) throw pool_error("the worker has no check '", name, "'");
      made.checks.push_back(*found);
    }
    forward_to_parent(made);
    return made;
  }

  void forward_to_parent(run_options& made) {
    if (job_.has_hooks)
      made.hooks.emplace_back([this](hook_call const& call) {
        ask_parent({{"call", "hook"}, {"tool", call.tool}, {"args", call.args}});
        return objection();
      });
    made.guards.emplace_back([this](agent_identity const&, drafted_step const& step) {
      ask_parent({{"call", "guard"},
                  {"op", step.op},
                  {"args", step.args},
                  {"edits", edit_log().encode(step.changes)}});
      return objection();
    });
    made.listeners.emplace_back([this](event const& happened) {
      ask_parent({{"call", "event"}, {"type", happened.type}, {"data", happened.data}});
    });
  }

  /// Returns the child's view of the files, with the edits that it has made so far.
  [[nodiscard]] file_view restore_files() {
    path_scope scope;
    for (auto const& globs : job_.files.scope) scope = scope.narrowed(globs);
    auto const on_disk = run_.files->snapshot();
    auto const load = [&](std::string const& identity) {
      return worker_.blobs.load_snapshot(identity, *on_disk, parent_, job_.who.parent_run_id);
    };
    auto const now = load(job_.files.snapshot);
    file_view view(run_.files, scope, now,
                   job_.files.base == job_.files.snapshot ? now : load(job_.files.base));
    // An earlier worker's command may have made a link, even if this worker has no shell.
    apply_edits(view, edit_log().read(job_.files.edits), true);
    view.log().restore(job_.files.read);
    return view;
  }

  worker_context& worker_;
  job const& job_;
  rpc_client& parent_;
  agent_spec spec_;
  run_context run_;
};

} // namespace remit::detail
