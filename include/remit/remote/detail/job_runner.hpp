#pragma once

#include <remit/remote/detail/blob_cache.hpp>
#include <remit/remote/detail/job.hpp>
#include <remit/remote/settings.hpp>

namespace remit::detail {

/// What all the jobs of one worker share.
struct workshop {
  spec_ptr team;
  any_model const& model;
  remote::worker_options options;
  resource_map resources;
  depot objects;
  std::shared_ptr<remit::capacity> capacity = share<remit::capacity>();
};

inline agent_spec const* find_policy(agent_spec const& parent, std::string const& fingerprint) {
  for (auto const& child : parent.children) {
    if (fingerprint_of(*child.spec) == fingerprint) return child.spec.get();
    if (auto const* const deeper = find_policy(*child.spec, fingerprint)) return deeper;
  }
  return nullptr;
}

/// Runs one job on a worker: another machine's child, with the usual loop.
class job_runner {
public:
  job_runner(workshop& shop, job const& given, caller& parent, std::stop_token stop)
      : shop_(shop), job_(given), parent_(parent), spec_(narrowed_spec()),
        run_(*shop.team, options(std::move(stop)), shop.resources) {
    for (auto const& capability : given.who.grants)
      if (spec_.approval.grant(capability)) run_.approver.grant(spec_, capability);
  }

  agent_result run() && {
    auto const& budget = job_.budget;
    active_agent child(run_,
                       {restore_record(),
                        spec_,
                        {.transaction_steps = budget.transaction_steps},
                        budget.steps,
                        run_.cancel,
                        run_.stream,
                        run_.enclosing,
                        job_.so_far.steps + budget.steps_left - budget.steps},
                       files());
    auto ending = child.run_loop(*this, {"", job_.task, job_.note});
    if (job_.checks_at_end && !child.drafts.files().changes().empty())
      capture_status(ending, [&] { ending.checks = child.checks.run(child.drafts.files(), job_.checks); });
    if (auto const failure = run_.stream.failure()) throw error(*failure);
    return ending;
  }

  /// It is the model that its loop sees, so that each turn is drawn from the whole run's budget.
  [[nodiscard]] model_reply complete(model_request const& request) const {
    auto const tokens = tokens_in(size_of(request.messages));
    ask({{"call", "turn"},
         {"tokens", tokens},
         {"cost", traits(request.agent).prices.value_or(token_prices{}).cost_of({tokens})}});
    return shop_.model.complete(request);
  }
  [[nodiscard]] model_traits traits(agent_identity const& agent) const { return shop_.model.traits(agent); }

private:
  void ask(json question) const { heed_refusal(parent_.call({std::move(question)}).head); }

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
    if (who.parent_run_id.empty() || child.messages.empty()) throw error("the job is not a child's");
    for (auto const& [id, summary, data] : job_.handoffs)
      child.dependencies.push_back(
          &run_.ledger->restore({.task = {id}, .result = {.summary = summary, .data = data}}));
    return run_.ledger->restore(std::move(child));
  }

  /// A job can take things away from a compiled policy, and nothing more.
  [[nodiscard]] agent_spec narrowed_spec() const {
    auto const* const compiled = find_policy(*shop_.team, job_.who.policy);
    if (compiled == nullptr)
      throw error(
          cat("the worker was not compiled with the policy and tools of the role '", job_.who.role, "'"));
    auto spec = *compiled;
    std::erase_if(spec.tools, [&](auto const& tool) { return !contains(job_.who.tools, tool->spec.name); });
    spec.executes = spec.executes && job_.who.executes;
    spec.children.clear();
    return spec;
  }

  [[nodiscard]] run_options options(std::stop_token stop) {
    auto const& own = shop_.options;
    run_options made{.repository = own.repository,
                     .secrets = own.secrets,
                     .sandbox = own.sandbox,
                     .state_home = own.state_home,
                     .budget = {.requests = limit_values::none,
                                .tokens = limit_values::none,
                                .time = std::chrono::milliseconds(job_.budget.milliseconds)},
                     .agents_md = false,
                     .stop = std::move(stop),
                     .capacity = shop_.capacity};
    if (job_.budget.needs_prices) made.budget.cost = std::numeric_limits<double>::max();
    for (auto const& name : job_.checks) {
      auto const found = std::ranges::find(own.checks, name, &check::name);
      if (found == own.checks.end()) throw error(cat("the worker has no check '", name, "'"));
      made.checks.push_back(*found);
    }
    if (job_.has_hooks)
      made.hooks.emplace_back([this](hook_call const& call) {
        ask({{"call", "hook"}, {"tool", call.tool}, {"args", call.args}});
        return objection();
      });
    made.guards.emplace_back([this](agent_identity const&, drafted_step const& step) {
      ask({{"call", "guard"},
           {"op", step.op},
           {"args", step.args},
           {"edits", edit_log().encode(step.changes)}});
      return objection();
    });
    made.listeners.emplace_back([this](event const& happened) {
      ask({{"call", "event"}, {"type", happened.type}, {"data", happened.data}});
    });
    return made;
  }

  [[nodiscard]] file_view files() {
    path_scope scope;
    for (auto const& globs : job_.files.scope) scope = scope.narrowed(globs);
    auto const on_disk = run_.files->snapshot();
    auto const unpack = [&](std::string const& identity) {
      return shop_.objects.unpack(identity, *on_disk, parent_, job_.who.parent_run_id);
    };
    auto const now = unpack(job_.files.snapshot);
    file_view view(run_.files, scope, now,
                   job_.files.base == job_.files.snapshot ? now : unpack(job_.files.base));
    apply_edits(view, edit_log().read(job_.files.edits));
    view.log().restore(job_.files.read);
    return view;
  }

  workshop& shop_;
  job const& job_;
  caller& parent_;
  agent_spec spec_;
  run_context run_;
};

} // namespace remit::detail
