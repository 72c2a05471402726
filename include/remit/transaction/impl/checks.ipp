#pragma once

#include <remit/transaction/checks.hpp>
#include <remit/transaction/impl/stage.ipp>

namespace remit::detail {

struct check_room::state {
  state(std::shared_ptr<repository> source, std::filesystem::path const& folder, sandbox_settings given)
      : files(std::move(source)), scratch(folder), settings(std::move(given)) {
    using enum sandbox_kind;
    kinds = settings.kind == automatic ? std::vector{overlay, copy, landlock} : std::vector{settings.kind};
  }

  void stage(file_table const& wanted, override_map const& overrides) {
    for (auto const* const fresh : {"home", "tmp"}) remove_tree(scratch.top().get(), fresh);
    for (auto const* const part : {"work", "home", "tmp"}) claim_folder(scratch.top(), part);
    if (settings.kind == sandbox_kind::overlay)
      layers.update(scratch, *files, wanted, overrides);
    else
      mirror.update(scratch, *files, wanted, overrides);
  }

  std::shared_ptr<repository> files;
  scratch_folder scratch;
  sandbox_settings settings;
  std::vector<sandbox_kind> kinds; ///< To try, in order. Once one has worked, that alone.
  overlay_stage layers;
  copy_stage mirror;
};

REMIT_DECL check_room::check_room(std::shared_ptr<repository> files, std::filesystem::path const& folder,
                                  sandbox_settings settings)
    : state_(std::make_unique<state>(std::move(files), folder, std::move(settings))) {}

REMIT_DECL check_room::~check_room() = default;

REMIT_DECL check_result check_room::run(check const& what, file_view draft, cancellation const& cancel) {
  auto& self = *state_;
  auto& files = *self.files;
  auto const wanted = draft.table();
  auto const disk = draft.is_live() ? draft.beneath() : files.snapshot();
  auto overrides = overrides_for(files, *wanted, *disk);
  sandbox_layout const layout{files.root(), self.scratch.path(), stand_in_for_git(files, *disk, overrides)};

  std::vector<std::string> failures;
  for (auto const kind : self.kinds) {
    self.settings.kind = kind;
    try {
      self.stage(*wanted, overrides);
      auto const result = run_sandboxed(what.script, what.timeout, layout, self.settings, cancel);
      self.kinds = {kind};
      return {what.name, result.exit_code, result.timed_out, to_utf8(result.output)};
    } catch (stopped_error const&) {
      throw;
    } catch (error const& failure) {
      failures.emplace_back(failure.what());
    }
  }
  throw error(
      cat("no check was run, because no sandbox works here (", join(failures, "; "),
          "); the operator must install bubblewrap and allow user namespaces, use Linux 6.2 or later with "
          "Landlock, or choose the sandbox 'unconfined'"));
}

REMIT_DECL void reclaim_scratch(std::filesystem::path const& state) {
  if (!state.empty()) scratch_folder::reclaim(state);
}

} // namespace remit::detail
