#pragma once

#include <remit/agent/detail/approvals.hpp>
#include <remit/agent/detail/budget_tracker.hpp>
#include <remit/agent/detail/draft_stack.hpp>
#include <remit/agent/detail/passed_checks.hpp>
#include <remit/agent/detail/project_notes.hpp>
#include <remit/core/detail/random.hpp>
#include <remit/model/image.hpp>
#include <remit/transaction/detail/gatekeeper.hpp>
#include <remit/transaction/detail/scratch.hpp>
#include <remit/transaction/state_folder.hpp>

namespace remit::detail {

/// Passes a stop on to `source`, as the function of a `std::stop_callback`.
struct stop_forwarder {
  std::stop_source source;
  void operator()() const { std::stop_source(source).request_stop(); }
};

/// Returns the options lowered to the root's limits, with their defaults filled in. Throws `error` if they
/// are wrong.
inline run_options checked_options(run_options given, agent_spec const& root) {
  if (!given.checks.empty() && (!root.executes || given.revision))
    throw error("checks need a checkout, and a root that holds cap::execute");
  if (!std::ranges::all_of(split(given.branch_prefix, '/'), is_safe_id))
    throw error("a branch prefix is letters, digits, _, - and /");
  for (auto const& each : given.checks)
    if (each.name.empty() || trim(each.script).empty() ||
        std::ranges::count(given.checks, each.name, &check::name) > 1)
      throw error(cat("the check '", each.name, "' needs a command, and a name of its own"));
  given.budget.root_steps = std::min(given.budget.root_steps, root.whole_run.root_steps);
  given.budget.agents = std::min(given.budget.agents, root.whole_run.agents);
  auto const& limits = given.limits;
  if (contains(std::array{limits.children, limits.child_steps, limits.transaction_steps,
                          given.budget.root_steps, given.budget.concurrent},
               0U))
    throw error("the limits on children, steps and concurrency must be at least 1");
  if (given.images.size() > max_images) throw error(cat("a task may have at most ", max_images, " images"));
  if (!given.images.empty() && given.instruction.empty())
    throw error("an image needs an instruction to go with");
  for (auto const& each : given.images)
    if (each.base64.size() > max_image_bytes / 3 * 4)
      throw error(cat("an image may have at most ", max_image_bytes, " bytes"));
  narrow_to_enclosing_call(given);
  if (!given.capacity) given.capacity = share<capacity>();
  if (!given.slots) given.slots = share<quota>(given.budget.concurrent);
  return given;
}

/// Owns the parts that all the agents of one run share. Only the code that wires an agent together sees it;
/// each part is handed just the others that it uses.
struct run_context {
  /// `past` has the records of a run that goes on, and `head` is where its checkout must be.
  run_context(agent_spec const& root_spec, run_options given, resource_map bound,
              std::unique_ptr<run_ledger> past = std::make_unique<run_ledger>(), std::string head = {})
      : team(root_spec), options(checked_options(std::move(given), team)), resources(std::move(bound)),
        ledger(std::move(past)),
        gate(*files, {options.hooks, options.guards, options.protect, place, id, std::move(head)}) {
    files->keep_ignoring(ledger->hidden_paths());
    enclosing.add_current();
  }

  agent_spec const& team;
  run_options const options;
  resource_map const resources;
  std::unique_ptr<run_ledger> const ledger;
  bool const is_resumed = ledger->event_count() > 0;
  std::string const id = is_resumed ? ledger->root().identity.run_id : first_id();

  std::stop_source stop;
  std::stop_callback<stop_forwarder> const stop_with_caller{options.stop, stop_forwarder{stop}};
  cancellation const cancel{
      stop.get_token(), cancellation::after(options.budget.time.value_or(std::chrono::milliseconds::max()))};
  event_stream stream{*ledger, options.listeners, options.determinism.clock, stop};
  enclosing_calls enclosing;

  checkout_place place;
  /// Holds the publication that a dead run had left unfinished, if there was one.
  std::optional<recovery> recovered;
  std::shared_ptr<repository> const files = open_repository();
  gatekeeper gate;
  approvals approver{
      team.approval,
      options.approver,
      options.checks,
      stop,
      {options.shell == shell_access::ask_once, options.sandbox.kind == sandbox_kind::unconfined}};
  worktree_opener const open_worktree =
      team.make_opener != nullptr ? team.make_opener(files, place.state, options.sandbox) : nullptr;
  passed_checks passes;
  budget_tracker budget{options.budget, team.whole_run.agents};
  project_notes notes; ///< They are set before any agent starts, and do not change after that.
  std::filesystem::path const parking_folder = state_folder(files->root(), options.state_home);

  std::mutex last_views_mutex;
  std::map<agent_record const*, last_view> last_views;

private:
  [[nodiscard]] std::string first_id() const {
    return options.determinism.run_id.empty() ? random_name() : options.determinism.run_id;
  }

  std::shared_ptr<repository> open_repository() {
    // What a dead run left is dealt with before this one looks at the files.
    auto const clean_up = [this](std::filesystem::path const& top) {
      place = {top, state_folder(top, options.state_home)};
      recovered = recover(place, cancel);
      reclaim_scratch(place.state);
      return place.state;
    };
    return share<repository>(
        repository_settings{.place = options.repository,
                            .revision = options.revision,
                            .base = options.base,
                            .exposed = options.expose,
                            .closed = options.hide,
                            .secrets = secret_values(options.secrets),
                            .on_open = clean_up,
                            .capacity = options.capacity,
                            .cancel = cancel,
                            .run_began = is_resumed ? ledger->root().mark : std::nullopt});
  }
};

} // namespace remit::detail
