#pragma once

#include <remit/agent/history.hpp>
#include <remit/agent/impl/history_reader.ipp>
#include <remit/agent/impl/resumption.ipp>

namespace remit {

REMIT_DECL run_history::run_history() : reader_(std::make_unique<reader>()) {}
REMIT_DECL run_history::run_history(run_history&&) noexcept = default;
REMIT_DECL run_history& run_history::operator=(run_history&&) noexcept = default;
REMIT_DECL run_history::~run_history() = default;

REMIT_DECL void run_history::add(event const& happened) { reader_->add(happened); }

REMIT_DECL std::string const& run_history::run_id() const {
  static std::string const none;
  auto const& records = reader_->run.records;
  return records.empty() ? none : records.front().result.agent.run_id;
}

REMIT_DECL std::filesystem::path const& run_history::repository() const { return reader_->run.repository; }
REMIT_DECL json const& run_history::metadata() const { return reader_->run.opening["metadata"]; }
REMIT_DECL bool run_history::has_unpublished_work(std::filesystem::path const& state) const {
  return reader_->has_unpublished_work(detail::published_by({repository(), state}, run_id()));
}

REMIT_DECL std::vector<file_change> run_history::draft() const { return reader_->root_draft(); }

REMIT_DECL run_result run_history::resume(detail::spec_ptr root, any_model const& model, run_options options,
                                          detail::resource_map resources) && {
  using namespace detail;
  auto task = trim(options.instruction).empty() ? "" : options.instruction;
  return open_and_drive(model, [&](std::optional<open_run>& opened) {
    auto past = reader_->take();
    keep_to_same_files(options, past);
    // With a follow-up, the operator has chosen to go on wherever the checkout now is.
    if (task.empty()) past.head = past.opening.value("head", "");
    if (auto const& stopped = past.records.front();
        task.empty() && stopped.result.status == agent_status::incomplete)
      task = cat("An edit was refused for a reason that may no longer hold: ", stopped.blocked,
                 "\nMake the edits again that are still needed.");
    if (past.records.front().tasks.empty()) task = cat(past.instruction, task.empty() ? "" : "\n\n", task);
    opened.emplace(std::move(root), std::move(options), std::move(resources), std::move(past));
    return assignment{std::move(task), restore(*opened)};
  });
}

} // namespace remit
