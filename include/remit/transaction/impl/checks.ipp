#pragma once

#include <remit/transaction/checks.hpp>
#include <remit/transaction/impl/stage.ipp>

namespace remit::detail {

struct check_room::state {
  state(std::shared_ptr<repository> source, std::filesystem::path const& folder, sandbox_settings given)
      : files(std::move(source)), scratch(folder), settings(std::move(given)) {}

  command_result run(std::string const& script, std::chrono::milliseconds timeout) const {
    for (auto const* const fresh : {"home", "tmp"}) remove_tree(scratch.top().get(), fresh);
    for (auto const* const part : {"edits", "upper", "work", "copy", "home", "tmp"})
      claim_folder(scratch.top(), part);
    return run_sandboxed(script, timeout, {files->root(), scratch.path()}, settings,
                         files->settings().cancel);
  }

  /// Whether a sandbox works can be told only by running it. Returns what went wrong, if anything did.
  std::string try_kind(sandbox_kind kind) {
    settings.kind = kind;
    try {
      auto const result = run("true", std::chrono::seconds(30));
      return result.exit_code == 0 ? "" : cat("exit ", result.exit_code, ' ', trim(result.output));
    } catch (stopped_error const&) {
      throw;
    } catch (error const& failure) {
      return failure.what();
    }
  }

  std::shared_ptr<repository> files;
  scratch_folder scratch;
  sandbox_settings settings;
  overlay_stage overlay;
  copy_stage copy;
};

REMIT_DECL check_room::check_room(std::shared_ptr<repository> files, std::filesystem::path const& folder,
                                  sandbox_settings settings)
    : state_(std::make_unique<state>(std::move(files), folder, std::move(settings))) {
  using enum sandbox_kind;
  auto const asked = state_->settings.kind;
  std::vector<std::string> failures;
  for (auto const kind : asked == automatic ? std::vector{overlay, copy, landlock} : std::vector{asked}) {
    failures.push_back(state_->try_kind(kind));
    if (failures.back().empty()) return;
  }
  throw error(
      cat("no check was run, because no sandbox works here (", join(failures, "; "),
          "); the operator must install bubblewrap and allow user namespaces, use Linux 6.2 or later with "
          "Landlock, or choose the sandbox 'unconfined'"));
}

REMIT_DECL check_room::~check_room() = default;

REMIT_DECL check_result check_room::run(check const& what, file_view draft) {
  auto& self = *state_;
  auto const wanted = draft.table();
  auto const disk = draft.is_live() ? draft.beneath() : self.files->snapshot();
  auto overrides = overrides_for(*self.files, *wanted, *disk);
  if (self.settings.kind == sandbox_kind::overlay)
    self.overlay.update(self.scratch, *self.files, *wanted, std::move(overrides));
  else
    self.copy.update(self.scratch, *self.files, *wanted, overrides);
  auto const result = self.run(what.script, what.timeout);
  return {what.name, result.exit_code, result.timed_out, to_utf8(result.output)};
}

REMIT_DECL void reclaim_scratch(std::filesystem::path const& state) {
  if (!state.empty()) scratch_folder::reclaim(state);
}

} // namespace remit::detail
