#pragma once

#include <remit/core/text.hpp>
#include <remit/tool/codec.hpp>
#include <remit/tool/history.hpp>
#include <remit/workspace/detail/diffs/generated.hpp>
#include <remit/workspace/detail/edits/text_form.hpp>
#include <remit/workspace/detail/git/history_blame.hpp>

namespace remit::detail {

inline constexpr std::size_t default_log_commits = 50;
inline constexpr std::size_t default_blame_lines = 400;

struct history_args {
  BOOST_HANA_DEFINE_STRUCT(history_args, (std::string, path), (std::string, rev), (bool, blame),
                           (std::size_t, offset), (std::optional<std::size_t>, limit));
  static constexpr std::array descriptions{
      field_note{"path", "A file or folder, which may have been deleted; by default, everything", true},
      field_note{"rev", "A commit to show, or to blame at: an id, a branch, a tag or HEAD~2", true},
      field_note{"blame", "Show the commit that last changed each line of the file", true},
      field_note{"offset", "The first commit or line to show, counted from 1", true},
      field_note{"limit", "How many commits or lines"}};
};

/// Collects one page of a list of commits or lines.
class history_page {
public:
  history_page(history_args const& args, std::size_t default_limit, std::size_t bytes)
      : first_(std::max<std::size_t>(args.offset, 1) - 1), limit_(args.limit.value_or(default_limit)),
        bytes_(bytes) {}

  /// Counts one more item, and adds `make()` if that item is on the page. Returns false once it is full.
  bool add(auto make) {
    if (is_full_) return false;
    if (count_ >= first_) {
      auto const item = bounded(make(), bytes_);
      is_full_ = count_ - first_ == limit_ || (count_ > first_ && text_.size() + item.size() > bytes_);
      if (is_full_) return false;
      text_ += item + '\n';
    }
    ++count_;
    return true;
  }

  [[nodiscard]] bool is_full() const { return is_full_; }

  /// Returns whether the page starts at or before item number `index`, and may have room for it.
  [[nodiscard]] bool covers(std::size_t index) const { return index >= first_ && index - first_ < limit_; }

  [[nodiscard]] std::string text(std::string_view if_none) const {
    if (first_ > 0 && count_ <= first_) throw error(cat("offset is past the end, which is at ", count_));
    if (is_full_) return cat(text_, "[cut; go on with offset ", count_ + 1, "]\n");
    return count_ == 0 ? cat(if_none, '\n') : text_;
  }

private:
  std::size_t first_, limit_, bytes_;
  std::size_t count_ = 0;
  bool is_full_ = false;
  std::string text_;
};

/// Answers one call of `history`.
class history_call {
public:
  history_call(invocation& call, history_args const& args)
      : call_(call), args_(args), source_(call.files.source()),
        git_(source_.git_folders().first, call.context.cancel), rule_(call.files) {}

  std::string answer() {
    if (args_.limit == 0) throw error("limit must be at least 1");
    auto const& path = named_path_ = resolve_path();
    auto const head = git_.find_commit(source_.settings().revision.value_or("HEAD"));
    if (!head && args_.rev.empty()) return warning({}) + "there are no commits yet";
    auto const start = walk_.version_at(head && args_.rev.empty() ? *head : resolve_rev(head), path);
    if (std::ranges::any_of(std::span(start.trail).first(start.trail.size() - 1),
                            [](tree_entry const& entry) { return entry.mode == GIT_FILEMODE_COMMIT; }))
      throw error(quote_path(path) + " is in a submodule, whose history is not this repository's");
    if (args_.blame) return warning(head) + blame(start);
    return warning(head) + (args_.rev.empty() ? log(start) : show(start));
  }

private:
  static constexpr std::string_view unreadable = "too large, or missing from this partial clone";

  /// Says where the history starts, if that may not be where the agent's files come from.
  [[nodiscard]] std::string warning(std::optional<object_id> const& head) const {
    auto const name = head ? git_.short_id(*head) : "no commit";
    if (rule_.is_on_worker())
      return cat("[this is the history of a worker's own clone, at ", name,
                 "; your files came from another machine, which may have other commits]\n");
    if (head && !source_.is_checkout() && to_hex(git_.node(*head).tree.id) != source_.mark().tree)
      return cat("[the revision has moved to ", name, " since your files were taken from it]\n");
    return {};
  }

  std::string resolve_path() {
    if (args_.blame && clean_path(args_.path).empty()) throw error("blame needs the path of a file");
    auto path = clean_path(args_.path);
    try {
      path = call_.files.start_of(args_.path);
    } catch (denied_error const&) {
      throw;
    } catch (error const&) { // NOLINT(bugprone-empty-catch): a file now has the place of its folder.
    }
    if (path.empty() || rule_.shows(path)) return path;
    auto const& scope = call_.files.scope();
    if (!args_.blame && !call_.files.files_under(path).empty()) return path;
    if (!scope.contains(path))
      deny_path(clean_path(args_.path), " is outside the paths that you may use: " + scope.description());
    deny_path(clean_path(args_.path),
              rule_.is_on_worker() ? " is not among the files that were sent to this worker" : " is hidden");
  }

  /// Finds the commit that `rev` names. It must lead up to a branch, a tag or `head`, which rules out the
  /// stash, under any name, and commits that were amended away.
  [[nodiscard]] object_id resolve_rev(std::optional<object_id> const& head) const {
    auto rev = args_.rev;
    auto const name = rev.substr(0, rev.find_first_of("~^"));
    if (head && (name == "HEAD" || name == "@")) rev.replace(0, name.size(), to_hex(*head));
    // `:` and `{` would search files, messages and reflogs.
    auto const id = rev.find_first_of(":{") == npos ? git_.find_commit(rev) : std::nullopt;
    if (id && ((head && walk_.leads_to({*head}, *id)) || walk_.leads_to(git_.tips(), *id))) return *id;
    throw error(cat(warning(head), "'", shortened(args_.rev, 100), "' names no commit of a branch or a tag",
                    git_.is_shallow() ? " in this shallow clone" : "", "; give an id from the log"));
  }

  [[nodiscard]] std::string without_secrets(std::string const& text) const {
    if (holds_private_key(text)) return "[not shown, because it has a private key in it]";
    return to_utf8(source_.settings().secrets.redact(text));
  }

  /// Returns the commit's short id, date and author.
  [[nodiscard]] std::string heading(object_id const& id) const {
    auto const [author, date, message] = git_.text(id);
    return cat(git_.short_id(id), ' ', static_cast<int>(date.year()), '-',
               to_digits(static_cast<unsigned>(date.month()), 10, 2), '-',
               to_digits(static_cast<unsigned>(date.day()), 10, 2), ' ',
               printable_line(shortened(without_secrets(author), 80)));
  }

  [[nodiscard]] std::string summary(object_id const& id) const {
    auto const message = without_secrets(git_.text(id).message);
    auto lines = trim(message);
    return cat(heading(id), ": ", printable_line(shortened(trim(take_until(lines, '\n')), 200)));
  }

  [[nodiscard]] std::string log(path_version const& start) const {
    history_page page(args_, default_log_commits, call_.page);
    bool const is_cut = walk_.log(start, [&](path_version const& each) {
      return page.add([&] {
        return summary(each.commit.id) +
               (each.path == start.path ? "" : cat(" [as ", quote_path(each.path), ']'));
      });
    });
    return cat("[commits up to ", git_.short_id(start.commit.id), "]\n", page.text("no commits"),
               is_cut && !page.is_full() ? "[this shallow clone has no earlier commits]\n" : "");
  }

  /// Returns the diff of one file, which had `old_path` before.
  [[nodiscard]] std::string patch_of(tree_change const& change, std::string const& old_path) const {
    auto const name = quote_path(change.path);
    auto rename = old_path == change.path ? "" : cat("renamed ", quote_path(old_path), " to ", name, '\n');
    if (change.before == change.after) return rename;
    file_change read{change.path};
    for (auto const& [entry, path, content] :
         {std::tie(change.before, old_path, read.before), std::tie(change.after, change.path, read.after)}) {
      if (!entry) continue;
      auto bytes = git_.bytes(entry);
      if (!bytes) return cat(rename, name, ": changed, but not shown, because it is ", unreadable, '\n');
      if (rule_.withholds(path, *bytes))
        return cat(name, ": changed, but not shown, because it has or had a secret in it\n");
      content = {share_bytes(std::move(*bytes)), static_cast<file_mode>(entry.mode)};
    }
    if (change.path != named_path_ && (is_lock_file(change.path) || is_generated(read)))
      return cat(rename, name,
                 ": changed; it is a lock file or is generated, so give its path to see the diff\n");
    return rename +
           to_utf8(file_patch(read, is_binary(bytes_of(read.before)) || is_binary(bytes_of(read.after))));
  }

  /// Holds a commit's changes, as they stand with one agent.
  struct sorted_changes {
    std::vector<tree_change> visible{};
    std::vector<tree_change>
        hidden{};                    ///< A file that is merely outside the agent's scope is in neither list.
    std::set<std::string> renamed{}; ///< The old names of the renames that have been described.
  };

  std::string describe(tree_change const& change, sorted_changes& all) const {
    if (change.before && change.after) return patch_of(change, change.path);
    if (walk_.find_rename(change, all.hidden) != nullptr)
      return quote_path(change.path) +
             ": changed, but not shown, because a hidden file has or had its text\n";
    auto const* const old = change.after ? walk_.find_rename(change, all.visible) : nullptr;
    if (old == nullptr) return patch_of(change, change.path);
    all.renamed.insert(old->path);
    return patch_of({change.path, old->before, change.after}, old->path);
  }

  std::string diff_of(sorted_changes& all, std::string const& path, std::size_t bytes) const {
    history_page page(args_, npos, bytes);
    std::string unshown;
    // Deletions come last, once it is known which of them are renames.
    for (bool const deletes : {false, true})
      for (auto const& change : all.visible) {
        if (!change.after != deletes || !is_under(change.path, path) || all.renamed.contains(change.path))
          continue;
        auto const patch = page.is_full() ? "" : describe(change, all);
        for (auto const line : split(patch, '\n')) page.add([&] { return line; });
        if (page.is_full()) unshown += cat('\n', quote_path(change.path));
      }
    return page.text(path.empty() ? "no changes to files that you may see" : "no changes at this path") +
           (unshown.empty() ? "" : "Not shown in full:" + bounded(unshown, call_.page / 8));
  }

  std::string show(path_version const& start) {
    auto const& commit = start.commit;
    sorted_changes all;
    auto const before = commit.parents.empty() ? tree_entry{} : git_.node(commit.parents.front()).tree;
    for (auto& change : walk_.changes_between(before, commit.tree))
      if (rule_.hides(change.path))
        all.hidden.push_back(std::move(change));
      else if (rule_.shows(change.path))
        all.visible.push_back(std::move(change));
    if (rule_.is_narrowed() && all.visible.empty())
      throw denied_error(denial_cause::path_rule, "that commit changes none of the paths that you may use: " +
                                                      call_.files.scope().description());

    auto text = heading(commit.id) + '\n';
    if (args_.offset <= 1)
      text += bounded(trim(without_secrets(git_.text(commit.id).message)), call_.page / 4) + "\n\n";
    if (commit.is_boundary) return text + "[no diff: this shallow clone lacks the commit's parent]";
    if (commit.parents.size() > 1)
      text += cat("[a merge, compared with its first parent, ", git_.short_id(commit.parents.front()), "]\n");
    return text + diff_of(all, start.path, call_.page - std::min(text.size(), call_.page / 2));
  }

  /// Returns the last version of a file that has been deleted, or else `start`.
  [[nodiscard]] path_version last_version(path_version start) const {
    if (start.entry()) return start;
    walk_.log(start, [&](path_version const& each) {
      for (auto& parent : walk_.parents_of(each))
        if (parent.entry()) start = std::move(parent);
      return !start.entry();
    });
    return start;
  }

  /// Returns the committed bytes of the file to blame, which are empty if it is not in that commit.
  [[nodiscard]] std::string committed_bytes(path_version const& version) const {
    if (!version.entry().if_file()) return {};
    auto bytes = git_.bytes(version.entry());
    if (!bytes) throw error(cat("the committed version of ", quote_path(version.path), " is ", unreadable));
    if (rule_.withholds(version.path, *bytes))
      deny_path(version.path, " cannot be blamed: its committed version has a secret in it");
    return std::move(*bytes);
  }

  [[nodiscard]] std::string label_of(std::optional<line_origin> const& origin,
                                     std::set<object_id>& named) const {
    if (!origin) return "not committed";
    auto const label =
        named.insert(origin->commit).second ? summary(origin->commit) : git_.short_id(origin->commit);
    return origin->or_earlier ? label + " [or earlier: this clone lacks the version before]" : label;
  }

  std::string blame(path_version const& start) {
    auto const name = quote_path(start.path);
    auto const own = args_.rev.empty() ? call_.files.files_under(start.path) : std::vector<file_ptr>{};
    if (own.empty() ? bool(start.entry().if_folder()) : own.front()->path != start.path)
      throw error(name + " is a folder; blame needs a file");
    if (!own.empty() && own.front()->filtered)
      throw error(cat("git stores ", name, " through a filter, so it cannot be blamed"));
    auto const version = own.empty() ? last_version(start) : start;
    if (own.empty() && !version.entry().if_file())
      throw error(cat("there is no file ", name, " in the history"));
    auto const committed = committed_bytes(version);
    auto const shown = own.empty() ? committed : *call_.files.read(*own.front());
    if (is_binary(shown)) throw error(name + " is binary, or UTF-16, and cannot be blamed");

    history_page page(args_, default_blame_lines, call_.page);
    auto const lines = lines_of(shown);
    std::vector<traced_line> wanted;
    for (std::size_t at = 0; at < lines.size(); ++at)
      if (page.covers(at)) wanted.push_back({at, at});
    // Git may have converted the line endings in a checkout.
    auto const origins = blame_lines(
        git_, walk_, version,
        take_unchanged(wanted, replace_all(committed, "\r\n", "\n"), replace_all(shown, "\r\n", "\n")));
    auto const origin_of = [&](std::size_t at) {
      return origins.contains(at) ? std::optional(origins.at(at)) : std::nullopt;
    };

    std::set<object_id> named;
    for (std::size_t at = 0; at < lines.size(); ++at)
      page.add([&] {
        bool const goes_on = at > 0 && page.covers(at - 1) && origin_of(at - 1) == origin_of(at);
        return cat(goes_on ? "" : label_of(origin_of(at), named) + '\n', at + 1, '\t',
                   to_utf8(lines[at].body));
      });
    return cat("[blame at ", git_.short_id(version.commit.id),
               own.empty() && args_.rev.empty() ? "; the file has since been deleted" : "", "]\n",
               page.text("[an empty file]"));
  }

  invocation& call_;
  history_args const& args_;
  repository& source_;
  std::string named_path_; ///< The real path that the call gives, which is empty for everything.
  history_reader git_;
  history_rule rule_;
  history_walk walk_{git_, rule_};
};

inline std::string show_history(invocation& call, json const& args) {
  return history_call(call, read_checked<history_args>(args)).answer();
}

REMIT_DECL tool_list const& history_tools() {
  static tool_list const all{define_file_tool(
      "history",
      "Read git's history. List the commits that changed a path, newest first; with rev, show that commit's "
      "message and diff; with blame, show which commit last changed each line of a file.",
      schema_of<history_args>(), capabilities_of<authority<cap::read>>, show_history)};
  return all;
}

} // namespace remit::detail
