#pragma once

#include <remit/workspace/detail/files/view.hpp>
#include <remit/workspace/detail/git/folder_rules.hpp>

namespace remit::detail {

/// Applies an agent's path rule to the paths of earlier commits, which need not exist any longer.
class history_rule {
public:
  explicit history_rule(file_view& view)
      : view_(view), source_(view.source()), lookup_(source_.lookup()), base_(view.at_base().table()) {
    for (auto const& globs : view.scope().globs()) scope_levels_.emplace_back(globs);
    if (is_on_worker() || !source_.is_checkout()) files_ = view.table();
  }

  /// Returns whether the view came from another machine, whose commits this clone may not have.
  [[nodiscard]] bool is_on_worker() const { return base_ != source_.base(); }

  [[nodiscard]] bool is_narrowed() const { return !scope_levels_.empty(); }

  /// Returns whether the agent's scope may have a file under `folder`.
  [[nodiscard]] bool reaches_into(std::string_view folder) const {
    return std::ranges::all_of(scope_levels_, [&](auto const& level) { return level.reaches_into(folder); });
  }

  [[nodiscard]] bool shows(std::string const& path) { return view_.scope().contains(path) && !hides(path); }

  /// Returns whether the file is hidden from every agent, whatever its scope.
  [[nodiscard]] bool hides(std::string const& path) {
    auto const is_odd = [](std::string_view name) {
      return is_git_name(name) || name == "." || name == "..";
    };
    if (source_.is_secret(path) || std::ranges::any_of(split(path, '/'), is_odd)) return true;
    // A worker is not told what the other machine hides, so it shows only the files that it was sent.
    if (is_on_worker())
      return !files_->file_at(path) &&
             (!base_->file_at(path) || files_->find(path).is == path_entry::kind::hidden);
    if (!source_.is_checkout())
      return !files_->file_at(path) && !source_.is_exposed(path) &&
             rules_in(prefix_of(path))->ignore(path, false);
    try {
      return lookup_(path).is == path_entry::kind::hidden;
    } catch (error const&) {
      return true; // Its folder may not be read.
    }
  }

  /// Returns whether this version of a file holds a secret.
  [[nodiscard]] bool withholds(std::string const& path, std::string_view bytes) const {
    return source_.withholds(file_record{.path = path}, bytes);
  }

private:
  /// Returns the ignore rules that a revision has for the folder at `prefix`.
  folder_ptr rules_in(std::string_view prefix) {
    auto& known = rules_[std::string(prefix)];
    if (known) return known;
    auto const folder = parent_of(prefix);
    folder_rules rules{.prefix = std::string(prefix),
                       .outer = prefix.empty() ? nullptr : rules_in(prefix_of(folder))};
    rules.ignored = rules.outer && rules.outer->ignore(folder, true);
    if (auto const file = files_->file_at(cat(prefix, ".gitignore")))
      rules.ignores.add_lines(*source_.read(*file));
    return known = share<folder_rules>(std::move(rules));
  }

  file_view const& view_;
  repository& source_;
  std::function<path_entry(std::string const&)> lookup_;
  snapshot_ptr base_;
  snapshot_ptr files_; ///< Null in this machine's checkout, where `lookup_` saves a scan.
  std::vector<glob_set> scope_levels_;
  std::map<std::string, folder_ptr> rules_;
};

} // namespace remit::detail
