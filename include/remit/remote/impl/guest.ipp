#pragma once

#include <remit/agent/impl/open_run.ipp>
#include <remit/remote/impl/depot.ipp>
#include <remit/remote/impl/job.ipp>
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

/// Another machine's child, at work in this process with the usual loop.
class guest {
public:
  guest(workshop& shop, job const& given, caller& parent, std::stop_token stop)
      : shop_(shop), job_(given), parent_(parent), spec_(narrowed_spec()),
        run_(*shop.team, options(std::move(stop)), shop.resources, {}) {
    auto const& who = given.who;
    auto const& so_far = given.so_far;
    record_.task.output_schema = who.output_schema;
    record_.result = {.agent = {who.id, who.role, who.run_id, who.parent_run_id}, .steps = so_far.steps};
    record_.messages = so_far.messages.get<std::vector<message>>();
    record_.tasks = so_far.tasks;
    record_.interrupted = {.changed = so_far.changed, .cut_short = so_far.cut_short};
    if (who.parent_run_id.empty() || record_.messages.empty()) throw error("the job is not a child's");
    for (auto const& [id, summary, data] : given.handoffs)
      record_.dependencies.push_back(&handoffs_.emplace_back(agent_record{
          .task = {id},
          .latest = share<outcome const>(outcome{{.summary = summary, .data = data}, nullptr})}));
    for (auto const& capability : who.grants)
      if (spec_.approval.grant(capability)) run_.allow(run_state::grant(spec_, capability));
  }

  agent_result work() && {
    agent_state self{
        run_,    spec_,      {.transaction_steps = job_.budget.transaction_steps}, job_.budget.steps, files(),
        record_, run_.cancel};
    self.last_step = self.result.steps + job_.budget.steps_left;
    run_agent(self, *this, {job_.task, job_.note});
    if (job_.checks_at_end && !self.files.changes().empty())
      settle(self.result, [&] { self.result.checks = self.run_checks(self.files, job_.checks); });
    if (auto const failure = run_.events.failure()) throw error(*failure);
    return std::move(record_.result);
  }

  /// It is the model that its loop sees, so that each turn is drawn from the whole run's budget.
  [[nodiscard]] model_reply complete(model_request const& request) const {
    std::size_t size = 0;
    for (auto const& entry : request.messages) size += size_of(entry);
    auto const tokens = tokens_in(size);
    ask({{"call", "turn"},
         {"tokens", tokens},
         {"cost", traits(request.agent).prices.value_or(token_prices{}).cost_of({tokens})}});
    return shop_.model.complete(request);
  }
  [[nodiscard]] model_traits traits(agent_identity const& agent) const { return shop_.model.traits(agent); }

private:
  void ask(json question) const { heed_refusal(parent_.call({std::move(question)}).head); }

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
           {"edits", draft_log().write(step.changes)}});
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
    apply_edits(view, draft_log().read(job_.files.edits));
    view.log().restore(job_.files.read);
    return view;
  }

  workshop& shop_;
  job const& job_;
  caller& parent_;
  agent_spec spec_;
  run_state run_;
  agent_record record_;
  std::list<agent_record> handoffs_;
};

} // namespace remit::detail
