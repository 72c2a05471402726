#pragma once

#include <remit/transaction/detail/file_moves.hpp>
#include <remit/transaction/detail/scratch.hpp>
#include <remit/workspace/detail/git/folder_rules.hpp>
#include <remit/workspace/diff.hpp>
#include <remit/worktree/detail/tree_plan.hpp>

/// Writes, finds and reads files in the folders that a sandboxed program has worked in. The program may have
/// left anything there, so nothing here follows a link.
namespace remit::detail {

using path_set = std::set<std::string>;

inline descriptor create_scratch_file(descriptor const& folder, std::string const& name, mode_t permissions) {
  descriptor file(::openat(folder.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions));
  if (!file) throw_errno("cannot copy ", quote_path(name));
  return file;
}

inline void create_scratch_link(descriptor const& folder, std::string const& name,
                                std::string const& target) {
  if (::symlinkat(target.c_str(), folder.get(), name.c_str()) != 0)
    throw_errno("cannot copy ", quote_path(name));
}

/// Writes a file or a link into its `folder` with the current time, so that a build notices it.
inline void write_scratch_file(descriptor const& folder, repository const& files, file_record const& file) {
  std::string const name(name_of(file.path));
  std::string buffer;
  auto const bytes = files.peek(file, buffer);
  if (file.mode == file_mode::link) return create_scratch_link(folder, name, std::string(bytes));
  auto const made = create_scratch_file(folder, name, 0600);
  write_all(made.get(), bytes, name);
  set_permissions(made, file.permissions().value_or(0644), {file.path, {}, {nullptr, file.mode}});
}

/// Reads what a program left at `path`. Anything but a file or a link counts as absent, and a file that is
/// too large reads as in `content_of`.
inline file_content read_scratch_file(descriptor const& top, std::string const& path) {
  auto const folder = try_open_folder_of(top, path);
  std::string const name(name_of(path));
  auto const status = folder ? status_at(folder.get(), name.c_str()) : std::nullopt;
  if (!status || !mode_of(*status)) return {};
  if ((status->st_mode & S_IRUSR) == 0) ::fchmodat(folder.get(), name.c_str(), status->st_mode | S_IRUSR, 0);
  return content_of(folder, name);
}

/// Removes a file that the plan does not have, with any folders that were there only for such files.
inline void drop_stale(descriptor const& layer, std::string const& path, repository const& files,
                       tree_plan const& plan) {
  auto const& wanted = *plan.wanted;
  auto end = path.find('/');
  auto const stays = [&](std::string const& folder) {
    return !wanted.file_at(folder) && (!wanted.under(folder).empty() || plan.overrides_within(folder) ||
                                       status_at(AT_FDCWD, (files.root() / folder).c_str()));
  };
  while (end != npos && stays(path.substr(0, end))) end = path.find('/', end + 1);
  // A file and a folder may have changed places, and what is there may be the new one already.
  auto const stale = path.substr(0, end);
  auto const folder = try_open_folder_of(layer, stale);
  std::string const name(name_of(stale));
  auto const status = folder ? status_at(folder.get(), name.c_str()) : std::nullopt;
  bool const is_current = status && !wanted.under(stale).empty() &&
                          (S_ISDIR(status->st_mode) ? !wanted.file_at(stale) : end != npos);
  if (status && !is_current) remove_tree(folder.get(), name);
}

/// Lists what a program left in a folder, apart from the ignored files. A new file is ignored if the
/// checkout's rules say so, or the agent's `.gitignore` files, or those that the program wrote.
class source_walker {
public:
  /// This function gets each entry's path and status, and the entry itself if it is a folder.
  using visitor = std::function<void(std::string const&, file_status const&, descriptor const&)>;

  /// `still_ignored` gets the paths that only the checkout's rules ignore.
  source_walker(repository const& files, tree_plan const& plan, path_set& still_ignored, visitor visit)
      : files_(files), wanted_(*plan.wanted), still_ignored_(still_ignored), visit_(std::move(visit)) {}

  void walk(descriptor const& folder, std::string const& prefix = {}, folder_ptr const& outer = {}) const {
    if (std::cmp_greater(std::ranges::count(prefix, '/'), max_scratch_depth))
      throw error(cat("folders are nested more than ", max_scratch_depth, " deep"));
    auto const entries = list_folder(folder);
    if (entries.empty()) return;
    auto const rules = rules_in(folder, prefix, outer);
    for (auto const& [name, is_folder] : entries) {
      auto const path = prefix + name;
      auto const status =
          is_ignored(*rules, path, is_folder) ? std::nullopt : status_at(folder.get(), name.c_str());
      if (!status) continue;
      auto const inner = is_folder ? force_open(folder.get(), name) : descriptor();
      visit_(path, *status, inner);
      if (inner) walk(inner, path + '/', rules);
    }
  }

private:
  [[nodiscard]] folder_ptr rules_in(descriptor const& folder, std::string const& prefix,
                                    folder_ptr const& outer) const {
    auto rules = share<folder_rules>(folder_rules{.prefix = prefix, .outer = outer});
    rules->ignored = outer && outer->ignore(parent_of(prefix), true);
    if (auto const written = read_scratch_file(folder, ".gitignore"))
      rules->ignores.add_lines(*written.bytes);
    else if (auto const given = wanted_.file_at(prefix + ".gitignore"))
      rules->ignores.add_lines(*files_.read(*given));
    return rules;
  }

  /// A secret file's name does not count as ignored, so that the path rule gets to refuse it.
  [[nodiscard]] bool is_ignored(folder_rules const& rules, std::string const& path, bool is_folder) const {
    if (!wanted_.under(path).empty() || !git_folder_of(path).empty()) return false;
    if (rules.ignore(path, is_folder)) return !files_.tracks(path);
    if (is_folder ? files_.is_closed(path) : files_.is_secret(path)) return false;
    if (on_disk_(is_folder ? path + '/' : path).is != path_entry::kind::hidden) return false;
    still_ignored_.insert(path);
    return true;
  }

  repository const& files_;
  file_table const& wanted_;
  path_set& still_ignored_;
  visitor visit_;
  std::function<path_entry(std::string const&)> on_disk_ = files_.lookup();
};

/// Keeps an agent's files in a scratch folder, for a sandbox to show. It touches only what has changed since
/// the last program, so that builds stay incremental.
class scratch_tree {
public:
  scratch_tree() = default;
  scratch_tree(scratch_tree const&) = delete;
  scratch_tree& operator=(scratch_tree const&) = delete;
  virtual ~scratch_tree() = default;

  /// Makes the tree show what the plan says. That takes back whatever the last program did to source files
  /// and to git's, unless the plan has it by now.
  virtual void update(std::shared_ptr<tree_plan const> const& plan) = 0;

  /// Returns each source file, and each of git's, that the last program may have written or removed. A file
  /// that is still there is at that path in `written()`.
  [[nodiscard]] virtual path_set touched(path_set& still_ignored) = 0;
  [[nodiscard]] virtual descriptor const& written() const = 0;

  /// Returns the stamp that a source file had for the last program.
  [[nodiscard]] virtual file_stamp shown_stamp(std::string const& path) const = 0;

  /// Tells whether a file with the size and the time of one that was `shown` is that file, moved by the last
  /// program.
  [[nodiscard]] virtual bool is_moved(file_stamp const& shown, file_stamp const& found) const = 0;

  /// Says what the last program left at a path. If the next plan has the same, the file keeps its time, and
  /// what was built from it stays current.
  virtual void note_result(std::string const& path, file_content const& content) = 0;

  /// Takes back what the last program did at these paths, even where the next plan has no file.
  virtual void take_back(path_set const& paths) = 0;
};

} // namespace remit::detail
