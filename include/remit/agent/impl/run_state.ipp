#pragma once

#include <remit/agent/impl/parking.ipp>
#include <remit/agent/impl/project_notes.ipp>
#include <remit/agent/impl/spending.ipp>
#include <remit/agent/options.hpp>
#include <remit/agent/result.hpp>
#include <remit/agent/spec.hpp>
#include <remit/core/random.hpp>
#include <remit/core/share.hpp>
#include <remit/transaction/detail/tool_call_scope.hpp>
#include <remit/transaction/gatekeeper.hpp>
#include <remit/transaction/state_folder.hpp>

#include <set>

namespace remit::detail {

/// For a `std::stop_callback` that passes a stop on.
struct stopper {
  std::stop_source source;
  void operator()() const { std::stop_source(source).request_stop(); }
};

/// What a tool's handles give, and so the most that a run inside its body may have.
struct tool_call_bounds {
  capability_list capabilities;
  file_view const& files;
  run_options const& options; ///< Of the run that called the tool.
};

/// What all the agents of one run share. Thread-safe.
class run_state {
  static run_options checked(run_options given, agent_spec const& root) {
    auto const most = root.whole_run;
    if (!given.checks.empty() && (!root.executes || given.revision))
      throw error("checks need a checkout, and a root that holds cap::execute");
    if (!std::ranges::all_of(split(given.branch_prefix, '/'), is_safe_id))
      throw error("a branch prefix is letters, digits, _, - and /");
    for (auto const& each : given.checks)
      if (each.name.empty() || trim(each.script).empty() ||
          std::ranges::count(given.checks, each.name, &check::name) > 1)
        throw error(cat("the check '", each.name, "' needs a command, and a name of its own"));
    given.budget.root_steps = std::min(given.budget.root_steps, most.root_steps);
    given.budget.agents = std::min(given.budget.agents, most.agents);
    auto const& limits = given.limits;
    if (contains(std::array{limits.children, limits.child_steps, limits.transaction_steps,
                            given.budget.root_steps, given.budget.concurrent},
                 0U))
      throw error("the limits on children, steps and concurrency must be at least 1");
    if (auto const* const outer = tool_call_scope::current()) {
      if (!given.branch_prefix.empty()) refuse_nested_publication();
      given.workers = nullptr;
      given.expose = outer->options.expose;
      given.hide.insert(given.hide.end(), outer->options.hide.begin(), outer->options.hide.end());
      given.secrets.insert(given.secrets.end(), outer->options.secrets.begin(), outer->options.secrets.end());
      given.agents_md = given.agents_md && lists(outer->capabilities, cap::read::name) &&
                        outer->files.scope().is_everything();
    }
    if (!given.capacity) given.capacity = share<capacity>();
    if (!given.slots) given.slots = share<quota>(given.budget.concurrent);
    return given;
  }

  static std::list<agent_record> first_record(agent_spec const& root, std::string const& fixed_id) {
    std::list<agent_record> records(1);
    records.front().result.agent = {"root", root.role, fixed_id.empty() ? random_name() : fixed_id};
    return records;
  }

  /// Deals with what a dead run left, before this one looks at the files.
  std::filesystem::path put_in_order(std::filesystem::path const& top) {
    place = {top, state_folder(top, options.state_home)};
    recovered = recover(place, cancel);
    reclaim_scratch(place.state);
    return place.state;
  }

public:
  /// `past` is empty for a new run.
  run_state(agent_spec const& root, run_options given, resource_map bound, past_run past)
      : options(checked(std::move(given), root)), resources(std::move(bound)),
        agents(past.records.empty() ? first_record(root, options.determinism.run_id)
                                    : std::move(past.records)),
        cancel{stop.get_token(),
               cancellation::after(options.budget.time.value_or(std::chrono::milliseconds::max()))},
        events(options.listeners, options.determinism.clock, stop, past.next_seq),
        files(share<repository>(
            repository_settings{.place = options.repository,
                                .revision = options.revision,
                                .base = options.base,
                                .exposed = options.expose,
                                .closed = options.hide,
                                .keys = api_keys(options.secrets),
                                .on_open = [this](auto const& top) { return put_in_order(top); },
                                .capacity = options.capacity,
                                .cancel = cancel,
                                .run_began = agents.root().mark})),
        gate(*files,
             {root.approval, options.approver, options.hooks, options.guards, options.protect, place, id,
              past.head},
             events, stop),
        spent(options.budget, root.whole_run.agents), make_runner(root.make_runner),
        reviews_(std::move(past.reviews)) {
    files->keep_ignoring(past.hidden);
    if (auto const* const outer = tool_call_scope::current()) bounds.push_back(outer->capabilities);
  }

  /// Throws `denied_error` if the run is inside a tool call whose handles do not give the capability.
  void check_bounds(std::string_view capability) const {
    if (!bounds.empty() && capability == cap::modify::name) refuse_nested_publication();
    for (auto const& given : bounds)
      if (!lists(given, capability))
        throw denied_error(
            denial_cause::authority,
            cat("this run is inside a tool call, whose handles do not give '", capability, "'"));
  }

  /// Calls `use` with the run's `review_log`, under a lock.
  auto with_reviews(auto use) {
    std::scoped_lock const lock(mutex_);
    return use(reviews_);
  }

  [[nodiscard]] std::string without_keys(std::string text) const {
    return files->settings().keys.taken_out_of(std::move(text));
  }

  [[nodiscard]] std::vector<std::string> check_names() const {
    std::vector<std::string> names;
    for (auto const& each : options.checks) names.push_back(each.name);
    return names;
  }

  /// For an approver, who must see what would run: a repository can bring checks of its own.
  [[nodiscard]] std::map<std::string, std::string> commands_of(std::span<std::string const> names) const {
    std::map<std::string, std::string> commands;
    for (auto const& each : options.checks)
      if (contains(names, each.name)) commands[each.name] = each.script;
    return commands;
  }

  void record(denial denied) {
    events.emit(denied.agent, "denied",
                {{"tool", denied.tool}, {"cause", to_string(denied.cause)}, {"reason", denied.reason}});
    std::scoped_lock const lock(mutex_);
    denials_.push_back(std::move(denied));
  }

  /// Standing grants that the root's approval has allowed, by the child's kind and the capability.
  static std::string grant(agent_spec const& kind, std::string_view capability) {
    return cat(reinterpret_cast<std::uintptr_t>(&kind), ' ', capability);
  }

  void allow(std::string const& allowed) {
    std::scoped_lock const lock(mutex_);
    grants_.insert(allowed);
  }

  [[nodiscard]] bool allows(std::string const& wanted) const {
    std::scoped_lock const lock(mutex_);
    return grants_.contains(wanted);
  }

  /// Only while no agent is at work.
  [[nodiscard]] run_result result(agent_result const& root) const {
    run_result all{root.status, root.error, root.summary, gate.published(), root.patch, {}, {}, denials_};
    for (auto const& each : agents.all()) {
      all.agents.push_back(all.agents.empty() ? root : each.result);
      all.usage += each.result.usage;
      all.cost += each.result.cost;
    }
    if (auto failure = events.failure()) {
      all.status = agent_status::failed;
      all.error = std::move(*failure);
    }
    return all;
  }

  run_options const options;
  resource_map const resources;
  family agents;
  std::string const id = agents.root().result.agent.run_id;
  std::stop_source stop;
  std::stop_callback<stopper> const stop_with_caller{options.stop, stopper{stop}};
  cancellation const cancel;
  event_stream events;
  checkout_place place;
  std::optional<recovery> recovered;
  std::shared_ptr<repository> const files;
  gatekeeper gate;
  spending spent;
  quota asking_for_grants{1};
  decltype(agent_spec::make_runner) make_runner;
  parking_lot parked{options.idle_bytes, state_folder(files->root(), options.state_home), events};
  std::string const notes = project_notes(files, options);
  std::vector<capability_list> bounds; ///< What each tool call that the run is inside gives.

private:
  mutable std::mutex mutex_;
  review_log reviews_;
  std::vector<denial> denials_;
  std::set<std::string> grants_;
};

} // namespace remit::detail
