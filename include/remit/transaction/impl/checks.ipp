#pragma once

#include <remit/process/toolchains.hpp>
#include <remit/transaction/checks.hpp>
#include <remit/transaction/detail/check_trees.hpp>
#include <remit/transaction/detail/checkout_lock.hpp>

namespace remit::detail {

class check_sandbox {
public:
  check_sandbox(std::shared_ptr<repository> files, std::filesystem::path const& folder,
                sandbox_settings settings)
      : files_(std::move(files)), scratch_(folder), settings_(std::move(settings)) {
    using enum sandbox_kind;
    kinds_ = settings_.kind == automatic ? std::vector{overlay, copy, landlock} : std::vector{settings_.kind};
  }

  check_result run(check const& what, file_view draft, cancellation const& cancel) {
    std::vector<std::string> failures;
    bool is_prepared = false;
    for (auto const kind : kinds_) {
      // Where the draft has no change, the check reads the checkout: as it is copied, or through an overlay.
      auto checkout_lock = lock_checkout(files_->root(), LOCK_SH, cancel);
      auto const wanted = draft.table();
      auto const disk = draft.is_live() ? draft.base_snapshot() : files_->snapshot();
      auto const unlisted = files_->unlisted(disk);
      std::array const closed{scratch_.path().parent_path().parent_path().parent_path()};
      if (!toolchains_) toolchains_ = find_toolchains(settings_, files_->root(), unlisted->links, closed);
      auto overrides = overrides_for(*files_, *wanted, *disk, *unlisted);
      sandbox_layout const layout{files_->root(), scratch_.path(),
                                  inline_git_folder(*files_, *disk, overrides), toolchains_};
      settings_.kind = kind;
      try {
        is_prepared = false;
        prepare_tree(*wanted, overrides);
        is_prepared = true;
        if (kind != sandbox_kind::overlay) checkout_lock = {};
        auto result = run_sandboxed({"/bin/sh", "-c", what.script}, what.timeout, layout, settings_, cancel);
        kinds_ = {kind};
        if (!result.exceeded.empty()) result.output += result.exceeded;
        if (result.exit_code != 0)
          result.output +=
              join(withheld_outside(layout, settings_, what.script + '\n' + result.output, true), "\n");
        return {what.name, result.exit_code, result.timed_out,
                to_utf8(redact_private_keys(files_->settings().secrets.redact(result.output)))};
      } catch (stopped_error const&) {
        throw;
      } catch (error const& failure) {
        failures.emplace_back(failure.what());
        if (!is_prepared) clear_trees();
      }
    }
    // A sandbox writes in the scratch folder as it starts, so it can be the first to meet a full disk.
    if (!is_prepared || failures.back().find(std::generic_category().message(ENOSPC)) != npos)
      throw error(cat("no check was run, because its files could not be written in ",
                      scratch_.path().parent_path().native(), ": ", failures.back()),
                  error_kind::system);
    throw error(
        cat("no check was run, because no sandbox works here (", join(failures, "; "),
            "); the operator must install bubblewrap and allow user namespaces, use Linux 6.2 or later with "
            "Landlock, or choose the sandbox 'unconfined'"),
        error_kind::system);
  }

private:
  void prepare_tree(file_table const& wanted, override_map const& overrides) {
    for (auto const* const fresh : {"tmp"}) remove_tree(scratch_.top().get(), fresh);
    for (auto const* const part : {"work", "home", "tmp"}) ensure_folder(scratch_.top(), part);
    if (settings_.kind == sandbox_kind::overlay)
      overlay_.update(scratch_, *files_, wanted, overrides);
    else
      copy_.update(scratch_, *files_, wanted, overrides);
  }

  /// Removes what a failed `prepare_tree` left, so that no later check sees half of it.
  void clear_trees() {
    for (auto const* const part : {"upper", "edits", "copy"}) remove_tree(scratch_.top().get(), part);
    overlay_ = {};
    copy_ = {};
  }

  std::shared_ptr<repository> files_;
  scratch_folder scratch_;
  sandbox_settings settings_;
  std::vector<sandbox_kind> kinds_; ///< The kinds to try, or only the one that has worked.
  std::shared_ptr<toolchain_plan const> toolchains_;
  overlay_tree overlay_;
  copied_tree copy_;
};

REMIT_DECL check_runner open_sandbox(std::shared_ptr<repository> files, std::filesystem::path const& folder,
                                     sandbox_settings settings) {
  return std::bind_front(&check_sandbox::run,
                         std::make_shared<check_sandbox>(std::move(files), folder, std::move(settings)));
}

REMIT_DECL void reclaim_scratch(std::filesystem::path const& state) {
  if (state.empty()) return;
  auto const all = open_inner(AT_FDCWD, state / "scratch");
  for_each_entry(all, [&](std::string const& name, bool) {
    if (auto const each = open_inner(all.get(), name); each && ::flock(each.get(), LOCK_EX | LOCK_NB) == 0)
      remove_tree(all.get(), name);
  });
}

} // namespace remit::detail
