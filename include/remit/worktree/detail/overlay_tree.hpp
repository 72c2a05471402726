#pragma once

#include <remit/worktree/detail/scratch_files.hpp>

#include <sys/xattr.h>

namespace remit::detail {

/// Keeps the layers of an overlay. The checkout is the lowest layer, `edits` lies over it, and the program
/// writes to `upper`. So the cost of a program follows what it changed, and not the size of the checkout.
class overlay_tree final : public scratch_tree {
public:
  overlay_tree(scratch_folder const& scratch, repository const& files)
      : files_(files), upper_(ensure_folder(scratch.top(), "upper")),
        edits_(ensure_folder(scratch.top(), "edits")) {
    ensure_folder(scratch.top(), "work");
  }

  void update(std::shared_ptr<tree_plan const> const& plan) override {
    ::fchmod(upper_.get(), 0755);
    updated_ = stamp_at(upper_.get(), ".").changed;
    remove_tree(upper_.get(), ".git");
    if (std::exchange(plan_, plan) == plan && !std::exchange(is_dirty_, false)) return;
    for (auto const& path : std::exchange(taken_back_, {})) drop_stale(upper_, path, files_, *plan);
    uncover(upper_, "");
    // A file that fell back to the checkout's would get its old time again, and a build would not notice.
    auto overrides = plan->overrides;
    for (auto const& path : ever_changed_)
      if (auto const file = plan->wanted->file_at(path); file && !plan->withheld.contains(path))
        overrides.emplace(path, file);

    for (auto const& [path, file] : in_edits_)
      if (!overrides.contains(path))
        for (auto const* const layer : {&edits_, &upper_}) drop_stale(*layer, path, files_, *plan);
    for (auto const& [path, file] : overrides)
      if (auto const old = in_edits_.find(path);
          old == in_edits_.end() || to_rewrite_.contains(path) || !is_same_file(files_, old->second, file))
        write(path, file);
    in_edits_ = std::move(overrides);
    to_rewrite_.clear();
    results_.clear();
  }

  [[nodiscard]] path_set touched(path_set& still_ignored) override {
    path_set paths;
    auto const visit = [&](std::string const& path, file_status const& status, descriptor const& folder) {
      bool const covers = !folder || is_opaque(folder) || plan_->wanted->file_at(path);
      // The whiteout of a whole folder is not listed, and so stays, with the ignored files that it hides.
      if (git_folder_of(path).empty() ? !folder && !S_ISCHR(status.st_mode) : covers) paths.insert(path);
      if (covers) add_covered(path, paths);
    };
    source_walker(files_, *plan_, still_ignored, visit).walk(upper_);
    for (auto const& path : paths)
      if (plan_->wanted->file_at(path)) to_rewrite_.insert(path);
    ever_changed_.insert(to_rewrite_.begin(), to_rewrite_.end());
    is_dirty_ = std::ranges::any_of(paths, [](auto const& path) { return !is_under(path, ".git"); });
    return paths;
  }

  [[nodiscard]] descriptor const& written() const override { return upper_; }

  void note_result(std::string const& path, file_content const& content) override {
    if (auto const status = content ? status_at(upper_.get(), path.c_str()) : std::nullopt)
      results_[path] = {record_of(path, content), status->st_mtim};
  }

  void take_back(path_set const& paths) override { taken_back_ = paths; }

  [[nodiscard]] file_stamp shown_stamp(std::string const& path) const override {
    if (in_edits_.contains(path)) return stamp_at(edits_.get(), path);
    auto const file = plan_->made_from.disk->file_at(path);
    return file ? file->stamp.value_or(file_stamp{}) : file_stamp{};
  }

  /// A move copies the file to the upper layer with its time, and that copy is new.
  [[nodiscard]] bool is_moved(file_stamp const& /*shown*/, file_stamp const& found) const override {
    return found.changed >= updated_;
  }

private:
  static constexpr char const* opaque_mark = "user.overlay.opaque";

  /// An opaque folder hides what the lower layers have in it.
  static bool is_opaque(descriptor const& folder) {
    return ::fgetxattr(folder.get(), opaque_mark, nullptr, 0) >= 0;
  }

  /// Adds the source files at or under `path`, and the git folders of any repositories among them.
  void add_covered(std::string const& path, path_set& paths) const {
    auto const files = plan_->wanted->under(path);
    for (auto const& file : files) paths.insert(file->path);
    auto const& hidden = plan_->wanted->hidden;
    for (auto each = std::ranges::lower_bound(hidden, path + '/');
         !files.empty() && each != hidden.end() && is_under(*each, path); ++each)
      if (is_git_name(name_of(*each))) paths.insert(*each);
  }

  /// Removes whatever in the upper layer would cover something of the plan.
  void uncover(descriptor const& folder, std::string const& prefix) const {
    for_each_entry(folder, [&](std::string const& name, bool is_folder) {
      auto const path = prefix + name;
      bool const has_sources = !plan_->wanted->under(path).empty();
      if (!has_sources && !plan_->overrides_within(path)) return;
      bool const is_decided = plan_->wanted->file_at(path) || plan_->overrides.contains(path);
      if (is_decided || (has_sources && !is_folder)) return remove_tree(folder.get(), name);
      auto const inner = force_open(folder.get(), name);
      if (has_sources) ::fremovexattr(inner.get(), opaque_mark);
      uncover(inner, path + '/');
    });
  }

  void write(std::string const& path, file_ptr const& file) {
    auto const folder = clear_path(edits_, path);
    std::string const name(name_of(path));
    if (file)
      write_scratch_file(folder, files_, *file);
    else if (::mknodat(folder.get(), name.c_str(), S_IFCHR | 0600, 0) != 0) // This is a whiteout.
      throw_errno("cannot hide ", quote_path(path));
    ever_changed_.insert(path);
    if (auto const left = results_.find(path);
        left != results_.end() && is_same_file(files_, left->second.file, file))
      ::utimensat(folder.get(), name.c_str(), std::array{left->second.time, left->second.time}.data(),
                  AT_SYMLINK_NOFOLLOW);
  }

  struct result {
    file_ptr file;
    timespec time;
  };

  repository const& files_;
  descriptor upper_;
  descriptor edits_;
  std::chrono::nanoseconds updated_{}; ///< When the last update began, by the file system's clock.
  std::shared_ptr<tree_plan const> plan_;
  override_map in_edits_;
  path_set ever_changed_;
  bool is_dirty_ = false; ///< The last program touched something, which the next three members describe.
  path_set to_rewrite_;
  path_set taken_back_;
  std::map<std::string, result> results_;
};

} // namespace remit::detail
