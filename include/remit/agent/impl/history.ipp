#pragma once

#include <remit/agent/detail/root_agent.hpp>
#include <remit/agent/history.hpp>

namespace remit {

REMIT_DECL run_history::run_history() : ledger_(std::make_unique<detail::run_ledger>()) {}
REMIT_DECL run_history::run_history(run_history&&) noexcept = default;
REMIT_DECL run_history& run_history::operator=(run_history&&) noexcept = default;
REMIT_DECL run_history::~run_history() = default;

REMIT_DECL void run_history::add(event const& happened) {
  if (happened.seq != ledger_->event_count() ||
      (happened.seq == 0) != (happened.type == events::run_started::type))
    throw error("the events are not those of one run, in order");
  ledger_->apply(happened.agent, decode_event(happened));
  if (happened.type.starts_with("run_"))
    repository_ = unquote_path(ledger_->opening().repository.value_or(""));
}

REMIT_DECL std::string const& run_history::run_id() const {
  static std::string const none;
  return ledger_->event_count() == 0 ? none : ledger_->root().identity.run_id;
}

REMIT_DECL json const& run_history::metadata() const { return ledger_->opening().metadata; }

REMIT_DECL std::vector<file_change> run_history::draft() const {
  return ledger_->event_count() == 0 ? std::vector<file_change>() : ledger_->root().newest_edits();
}

REMIT_DECL bool run_history::has_unpublished_work(std::filesystem::path const& state) const {
  auto const published = detail::published_by({repository(), state}, run_id());
  if (!std::ranges::all_of(draft(), [&](file_change const& edit) { return published.has(edit); }))
    return true;
  // A child's layer is safe only if its parent has merged it, and the run's publications have not been
  // undone. A parent that is itself a child has those edits in a layer of its own, which is judged in turn.
  return std::ranges::any_of(ledger_->layers(), [&](auto const& each) {
    auto const* const parent = each.second->author->parent;
    return parent != nullptr && !each.second->edits.changes().empty() &&
           (published.files.empty() || !parent->merged.contains(each.first));
  });
}

REMIT_DECL run_result run_history::resume(detail::spec_ptr root, any_model const& model, run_options options,
                                          detail::resource_map resources) && {
  return detail::result_of_run([&] {
    if (ledger_->event_count() == 0) throw error("the history has no run in it");
    // Where the options leave them open, the run stays on the files that it had.
    auto const& earlier = ledger_->opening();
    if (options.repository == "." && !repository_.empty()) options.repository = repository_;
    if (options.allow.empty()) options.allow = earlier.allow;
    if (options.base == "HEAD") options.base = earlier.base;
    if (!options.revision) options.revision = earlier.revision;

    auto task = detail::trim(options.instruction).empty() ? "" : options.instruction;
    // With a follow-up, the operator has chosen to go on wherever the checkout now is.
    auto head = task.empty() ? earlier.head.value_or("") : "";
    auto const& stopped = ledger_->root();
    if (task.empty() && stopped.result.status == agent_status::incomplete)
      task = detail::prompts::retry_blocked_edit(stopped.blocked);
    if (stopped.tasks.empty()) task = detail::cat(earlier.instruction, task.empty() ? "" : "\n\n", task);
    return detail::root_agent(std::move(root), std::move(options), std::move(resources), std::move(ledger_),
                              std::move(head))
        .drive(model, std::move(task));
  });
}

} // namespace remit
