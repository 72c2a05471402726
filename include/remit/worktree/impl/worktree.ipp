#pragma once

#include <remit/transaction/detail/checkout_lock.hpp>
#include <remit/worktree/detail/copied_tree.hpp>
#include <remit/worktree/detail/overlay_tree.hpp>
#include <remit/worktree/detail/read_back.hpp>
#include <remit/worktree/detail/sandbox_host.hpp>
#include <remit/worktree/worktree.hpp>

namespace remit::detail {

/// Implements `worktree`. It lays out the files, runs the program in the best sandbox that works, and reads
/// back what the program changed.
class sandboxed_worktree {
public:
  sandboxed_worktree(std::shared_ptr<sandbox_host> host, worktree_use use, bool in_background)
      : host_(std::move(host)), files_(*host_->files), use_(use), in_background_(in_background),
        settings_(host_->settings) {
    files_.watch();
    if (use == worktree_use::checks) return;
    settings_.network = false;
    settings_.environment.clear();
  }

  program_result run(program const& what, file_view const& view) try {
    return is_chosen_ ? run_in_sandbox(what, view) : choose_and_run(what, view);
  } catch (...) {
    discard_tree();
    throw;
  }

private:
  /// Reports that a sandbox did not start its program.
  struct start_error : error {
    using error::error;
  };

  program_result choose_and_run(program const& what, file_view const& view) {
    using enum sandbox_kind;
    bool const is_automatic = host_->settings.kind == automatic;
    auto failures = host_->failures();
    std::vector<std::string> passed_over;
    for (auto const kind :
         is_automatic ? std::vector{overlay, copy, landlock} : std::vector{host_->settings.kind}) {
      if (kind == overlay && is_automatic && prefers_copy(view)) {
        passed_over.emplace_back("overlay: a publication would have to wait for it");
        continue;
      }
      try {
        settings_.kind = kind;
        if (!failures.contains(kind)) {
          auto result = run_in_sandbox(what, view);
          result.choice = {kind, std::move(passed_over), bounds_};
          is_chosen_ = true;
          host_->note_failures(std::move(failures));
          return result;
        }
      } catch (start_error const& failure) {
        failures[kind] = failure.what();
        discard_tree();
      }
      passed_over.push_back(cat(to_string(kind), ": ", failures[kind]));
    }
    throw error(
        cat("nothing was run, because no sandbox works here (", join(passed_over, "; "),
            "); the operator must install bubblewrap and allow user namespaces, use Linux 6.2 or later with "
            "Landlock, or choose the sandbox 'unconfined'"),
        error_kind::system);
  }

  /// An overlay shows the checkout itself, so a publication waits for it. A copy does not hold one up.
  [[nodiscard]] bool prefers_copy(file_view const& view) const {
    return in_background_ && (use_ == worktree_use::checks || view.scope().is_everything()) &&
           host_->is_cheap_to_copy();
  }

  program_result run_in_sandbox(program const& what, file_view view) {
    auto checkout_lock = lock_checkout(files_.root(), LOCK_SH, what.cancel);
    auto const layout = lay_out(view);
    if (settings_.kind != sandbox_kind::overlay || !layout.shows_checkout) checkout_lock = {};
    auto ran = start(what, layout);
    bounds_ = std::move(ran.bounds);
    program_result result{
        {ran.exit_code, ran.timed_out,
         to_utf8(redact_private_keys(files_.settings().secrets.redact(std::move(ran.output))))}};
    if (result.exit_code != 0)
      result.notes = withheld_from(cat(join(what.arguments, " "), '\n', result.output), layout);
    try {
      if (!ran.exceeded.empty()) throw error(ran.exceeded);
      change_reader(files_, *plan_, *tree_).read(use_, what.reads_back, result);
    } catch (error const& failure) {
      if (failure.kind() == error_kind::stopped) throw;
      result.refusal = failure;
      result.changes.clear();
      discard_tree();
    }
    return result;
  }

  sandbox_layout lay_out(file_view& view) try {
    if (!view.base_snapshot()) std::ignore = view.table();
    auto const disk = view.is_live() ? view.base_snapshot() : files_.snapshot();
    if (!scratch_) {
      scratch_ = std::make_unique<scratch_folder>(host_->state);
      if (settings_.kind == sandbox_kind::overlay)
        tree_ = std::make_unique<overlay_tree>(*scratch_, files_);
      else
        tree_ = std::make_unique<copied_tree>(*scratch_, files_);
    }
    if (use_ == worktree_use::checks) remove_tree(scratch_->top().get(), "tmp");
    for (auto const* const part : {"home", "tmp"}) ensure_folder(scratch_->top(), part);
    tree_plan::inputs inputs{view.base_snapshot(), view.changes(), disk, files_.unlisted(disk),
                             stamp_at(AT_FDCWD, files_.git_folders().first / "index")};
    if (!plan_ || plan_->made_from != inputs)
      plan_ = share<tree_plan const>(view, use_, std::move(inputs), scratch_->path());
    tree_->update(plan_);
    for (auto const& folder : plan_->empty_folders) ensure_folders(tree_->written(), folder);
    return {files_.root(), scratch_->path(), plan_->objects, host_->toolchains(*plan_->made_from.unlisted),
            plan_->shows_checkout};
  } catch (error& failure) {
    if (failure.kind() == error_kind::system) failure.add_context(cannot_write());
    throw;
  }

  sandbox_result start(program const& what, sandbox_layout const& layout) const try {
    return run_sandboxed(what.arguments, what.timeout, layout, settings_, what.cancel);
  } catch (error& failure) {
    if (failure.kind() != error_kind::system) throw;
    // A sandbox writes in the scratch folder as it starts, so it can be the first to meet a full disk.
    if (find_text(failure.what(), std::generic_category().message(ENOSPC)) == npos)
      throw start_error(failure.what(), error_kind::system);
    failure.add_context(cannot_write());
    throw;
  }

  [[nodiscard]] std::string cannot_write() const {
    return cat("nothing was run, because its files could not be written in ",
               (host_->state / "scratch").native(), ": ");
  }

  /// Returns a sentence for each thing that a failed program may have missed. A secret deep in an ignored
  /// folder is named only if the `evidence` names it, since dependencies often have test keys.
  [[nodiscard]] std::vector<std::string> withheld_from(std::string const& evidence,
                                                       sandbox_layout const& layout) const {
    auto notes = withheld_outside(layout, settings_, evidence, use_ == worktree_use::checks);
    std::vector<std::string> named;
    std::vector<std::string> others;
    for (auto const& path : plan_->withheld) {
      if (files_.is_closed(path)) continue;
      if (find_text(evidence, name_of(path)) != npos)
        named.push_back(path);
      else if (plan_->wanted->file_at(path) ||
               std::ranges::binary_search(plan_->made_from.disk->hidden, path))
        others.push_back(path);
    }
    if (!named.empty() || !others.empty())
      notes.push_back(cat("these secret files were withheld, and the operator can open them with --expose: ",
                          list_paths(named.empty() ? others : named)));
    if (!plan_->shows_checkout)
      notes.emplace_back("it saw only your allowed paths, without the ignored files or git's history");
    return notes;
  }

  /// Removes a tree whose state is not known, so that no later program sees half of it.
  void discard_tree() {
    tree_ = nullptr;
    scratch_ = nullptr;
  }

  std::shared_ptr<sandbox_host> host_;
  repository& files_;
  worktree_use use_;
  bool in_background_;
  sandbox_settings settings_;
  bool is_chosen_ = false; ///< The sandbox in `settings_` has worked.
  std::vector<std::string> bounds_;
  std::shared_ptr<tree_plan const> plan_;
  std::unique_ptr<scratch_folder> scratch_;
  std::unique_ptr<scratch_tree> tree_;
};

REMIT_DECL worktree_opener make_worktree_opener(std::shared_ptr<repository> files,
                                                std::filesystem::path state, sandbox_settings settings) {
  return [host = share<sandbox_host>(std::move(files), std::move(state), std::move(settings))](
             worktree_use use, bool in_background) -> worktree {
    return std::bind_front(&sandboxed_worktree::run, share<sandboxed_worktree>(host, use, in_background));
  };
}

} // namespace remit::detail
