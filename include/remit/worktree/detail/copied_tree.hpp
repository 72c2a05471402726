#pragma once

#include <remit/worktree/detail/scratch_files.hpp>

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>

namespace remit::detail {

/// Keeps a private copy of the whole checkout. It tells what a program changed by the stamp of each file.
class copied_tree final : public scratch_tree {
public:
  copied_tree(scratch_folder const& scratch, repository const& files)
      : files_(files), top_(ensure_folder(scratch.top(), "copy")) {}

  void update(std::shared_ptr<tree_plan const> const& plan) override {
    is_first_ = std::exchange(plan_, plan) == nullptr;
    ::fchmod(top_.get(), 0755);
    next_.clear();
    if (plan->shows_checkout) mirror(open_top(files_.root()), top_, "");
    for (auto const& [path, old] : copied_)
      if (!next_.contains(path) && !plan->overrides.contains(path)) drop_stale(top_, path, files_, *plan);
    for (auto const& [path, file] : plan->overrides) write(path, file);
    std::swap(copied_, next_);
    // After this, any write to a file changes its stamp.
    wait_for_file_clock(newest_);
  }

  [[nodiscard]] path_set touched(path_set& still_ignored) override {
    path_set paths;
    path_set seen;
    auto const visit = [&](std::string const& path, file_status const& status, descriptor const& folder) {
      if (folder) return;
      // A file keeps its stamp while its folder is moved away and back, so only one that was shown can be
      // untouched.
      auto const old = copied_.find(path);
      bool const was_shown = old != copied_.end() && (is_restored(path) || files_.is_secret(path));
      (was_shown && old->second.left == stamp_of(status) ? seen : paths).insert(path);
    };
    source_walker(files_, *plan_, still_ignored, visit).walk(top_);
    for (auto const& [path, old] : copied_)
      if (is_restored(path) && !seen.contains(path)) paths.insert(path);
    return paths;
  }

  [[nodiscard]] descriptor const& written() const override { return top_; }

  void note_result(std::string const& path, file_content const& content) override {
    if (content) copied_[path] = {{}, stamp_at(top_, path), record_of(path, content)};
  }

  void take_back(path_set const& paths) override {
    for (auto const& path : paths) copied_.try_emplace(path);
  }

  [[nodiscard]] file_stamp shown_stamp(std::string const& path) const override {
    auto const found = copied_.find(path);
    return found == copied_.end() ? file_stamp{} : found->second.left;
  }

  [[nodiscard]] bool is_moved(file_stamp const& shown, file_stamp const& found) const override {
    return shown.same_inode(found);
  }

private:
  struct copied_file {
    file_stamp source{};
    file_stamp left{}; ///< The copy, as it was left for the program.
    file_ptr file{};   ///< It is set if the copy was not made from the checkout.
  };

  file_stamp stamp_at(descriptor const& folder, std::string const& path) {
    auto const stamp = detail::stamp_at(folder.get(), path);
    newest_ = std::max(newest_, stamp.changed);
    return stamp;
  }

  /// A program may rebuild or remove an ignored file, but a source file, or one of git's, is put back.
  [[nodiscard]] bool is_restored(std::string_view path) const {
    return !plan_->wanted->under(path).empty() || !git_folder_of(path).empty();
  }

  void write(std::string const& path, file_ptr const& file) {
    if (auto const old = copied_.find(path); file && old != copied_.end() &&
                                             old->second.left == stamp_at(top_, path) &&
                                             is_same_file(files_, old->second.file, file)) {
      next_[path] = {{}, old->second.left, file};
    } else if (file) {
      write_scratch_file(clear_path(top_, path), files_, *file);
      next_[path] = {{}, stamp_at(top_, path), file};
    } else if (auto const folder = try_open_folder_of(top_, path)) {
      remove_tree(folder.get(), std::string(name_of(path)));
    }
  }

  void mirror(descriptor const& from, descriptor const& to, std::string const& prefix) {
    files_.settings().cancel.check();
    for_each_entry(from, [&](std::string const& name, bool is_folder) {
      auto const path = prefix + name;
      bool const is_source = plan_->wanted->file_at(path) != nullptr;
      bool const is_replaced =
          plan_->overrides_within(path) || (!is_source && !plan_->wanted->under(path).empty());
      if (is_folder ? plan_->overrides.contains(path) : is_replaced) return;
      if (is_folder && !folders_.insert(path).second && !is_restored(path) && !open_inner(to.get(), name))
        return next_.insert(copied_.lower_bound(path + '/'),
                            copied_.lower_bound(path + static_cast<char>('/' + 1)));
      if (is_folder) return mirror(open_inner(from.get(), name), ensure_folder(to, name), path + '/');
      auto const status = status_at(from.get(), name.c_str());
      if (!status || !mode_of(*status)) return;
      auto const old = copied_.find(path);
      bool const is_current = old != copied_.end() && old->second.source == stamp_of(*status) &&
                              (!is_restored(path) || old->second.left == stamp_at(to, name));
      if (!is_current) copy_file(from, to, name, *status);
      next_[path] = is_current ? old->second : copied_file{stamp_of(*status), stamp_at(to, name)};
    });
  }

  void copy_file(descriptor const& from, descriptor const& to, std::string const& name,
                 file_status const& status) const {
    remove_tree(to.get(), name);
    if (S_ISLNK(status.st_mode)) return create_scratch_link(to, name, read_link(from.get(), name));
    auto const source = open_at(from.get(), name);
    if (!source) return;
    auto const copy = create_scratch_file(to, name, status.st_mode & 0777U);
    for (bool done = ::ioctl(copy.get(), FICLONE, source.get()) == 0; !done;) {
      auto const sent = ::sendfile(copy.get(), source.get(), nullptr, 64 * mebibyte);
      if (sent < 0 && errno != EINTR) throw_errno("cannot copy ", quote_path(name));
      done = sent == 0;
    }
    // The first copy keeps its times, so that the user's own build counts. A later one must look new.
    std::array const times{status.st_atim, status.st_mtim};
    if (is_first_) ::futimens(copy.get(), times.data());
  }

  repository const& files_;
  descriptor top_;
  std::shared_ptr<tree_plan const> plan_;
  std::map<std::string, copied_file> copied_;
  std::map<std::string, copied_file> next_; ///< It becomes `copied_` at the end of an update.
  path_set folders_;                        ///< The checkout's folders that have been copied.
  std::chrono::nanoseconds newest_{};       ///< The latest time in any stamp.
  bool is_first_ = true;
};

} // namespace remit::detail
