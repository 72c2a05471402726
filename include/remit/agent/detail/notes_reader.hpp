#pragma once

#include <remit/agent/detail/project_notes.hpp>
#include <remit/agent/options.hpp>
#include <remit/workspace/detail/edits/text_form.hpp>
#include <remit/workspace/detail/files/view.hpp>

namespace remit::detail {

/// Returns the paths that Markdown text imports, each written as `@path` outside any code.
inline std::vector<std::string> imports_in(std::string_view text) {
  std::vector<std::string> paths;
  bool is_in_block = false;
  for (auto const line : split(text, '\n')) {
    if (starts_with_any(trim(line), {"```", "~~~"})) is_in_block = !is_in_block;
    auto const words = replace_all(replace_all(is_in_block ? "" : line, "\\ ", "\r"), "\t", " ");
    for (std::string_view rest = words; !rest.empty(); take_until(rest, '`'))
      for (auto word : split(take_until(rest, '`'), ' ')) {
        take_while(word, [](char c) { return c == '(' || c == '*'; });
        if (!consume_prefix(word, "@")) continue;
        word = take_until(word, '#');
        paths.push_back(replace_all(word.substr(0, word.find_last_not_of(".,;:)*") + 1), "\r", " "));
      }
  }
  return paths;
}

/// Returns the value of a key in a file's YAML front matter, as one line.
inline std::string front_matter_value(std::string_view text, std::string_view key) {
  if (trim(take_until(text, '\n')) != "---") return {};
  text = text.substr(0, text.find("\n---"));
  while (!text.empty() && !consume_prefix(text, cat(key, ':'))) take_until(text, '\n');
  std::vector<std::string_view> lines{trim(take_until(text, '\n'))};
  if (!starts_with_any(lines[0], {"\"", "'"})) lines[0] = trim(lines[0].substr(0, lines[0].find(" #")));
  if (starts_with_any(lines[0], {">", "|"})) lines.clear();
  while (starts_with_any(text, {" ", "\t", "\n"})) lines.push_back(trim(take_until(text, '\n')));
  std::erase(lines, "");
  auto const value = join(lines, " ");
  bool const is_quoted =
      value.size() > 1 && starts_with_any(value, {"\"", "'"}) && value.back() == value.front();
  return is_quoted ? value.substr(1, value.size() - 2) : value;
}

/// Reads the instructions and the skills in a view, as far as the path rule shows them.
class notes_reader {
public:
  /// The instructions of `start` and of the folders above it are general. `start` is empty, or ends in `/`.
  notes_reader(file_view files, std::string start, project_notes& into)
      : files_(std::move(files)), start_(std::move(start)), into_(into) {}

  void read() {
    std::set<std::string> prefixes;
    for (auto const all = files_.table(); auto const& file : all->files) {
      if (!file->path.ends_with(".md") || !is_one_of(name_of(file->path), "AGENTS.md CLAUDE.md")) continue;
      auto prefix = prefix_of(file->path);
      if (name_of(parent_of(file->path)) == ".claude") consume_suffix(prefix, ".claude/");
      if (prefixes.size() < max_files) prefixes.emplace(prefix);
    }
    for (auto const& prefix : prefixes) {
      seen_.clear();
      for (auto const* const name : {"AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"})
        if (add_instructions(prefix + name, prefix, 0)) break;
    }
    for (auto const folder : split(skill_folders, ' ')) add_skills_in(folder);
  }

private:
  static constexpr std::string_view skill_folders =
      ".remit/skills .agents/skills .claude/skills .codex/skills .github/skills .opencode/skill .opencode/skills";
  static constexpr std::string_view not_text =
      "[This file is binary, or is UTF-16, so it cannot be shown. Tell the user.]";
  static constexpr std::size_t max_file = 32 * kibibyte;
  static constexpr std::size_t max_imported = 64 * kibibyte; ///< This is for all the imports of one folder.
  static constexpr std::size_t max_import_depth = 5;
  static constexpr std::size_t max_files = 1000;

  struct found_text {
    std::string path; ///< The real path.
    std::string text;
  };

  /// Reads a file. The text is empty if agents may not see the file.
  found_text text_of(std::string const& path, bool must_be_text) try {
    auto const file = files_.open(quote_path(path));
    auto const bytes = files_.read(*file);
    std::string_view text = *bytes;
    if (is_binary(text)) return {"", must_be_text ? std::string(not_text) : ""};
    consume_prefix(text, byte_order_mark);
    return {file->path, bounded(trim(plain_text(text)), max_file, "read the file for the rest")};
  } catch (error const&) {
    return {};
  }

  /// Adds a file and what it imports, unless the folder has it already. Returns whether there was any text.
  bool add_instructions(std::string const& path, std::string const& prefix, std::size_t depth) {
    bool const is_general = start_.starts_with(prefix);
    auto const [real, text] = text_of(path, depth == 0);
    if (text == not_text && is_general)
      throw error(cat(quote_path(path), " is binary, or is UTF-16; save it as UTF-8"));
    if (text.empty() || !seen_.insert(real).second) return false;
    imported_ = depth == 0 ? 0 : imported_ + text.size();
    (is_general ? into_.general : into_.of_subfolders)
        .push_back({quote_path(path), quote_path(prefix), text, depth > 0});
    // An import in a linked file may be meant from beside its target, or from beside the link.
    auto const from = [](std::string const& file, std::string const& name) {
      return (std::filesystem::path(prefix_of(file)) / name).lexically_normal().native();
    };
    for (auto const& name : imports_in(text))
      if (depth < max_import_depth && imported_ < max_imported &&
          !add_instructions(from(real, name), prefix, depth + 1))
        add_instructions(from(path, name), prefix, depth + 1);
    return true;
  }

  /// The folder may be a link, and so may each skill's own folder.
  void add_skills_in(std::string_view folder) try {
    for (auto const& file : files_.files_under(files_.start_of(folder))) {
      if (into_.skills.size() == max_files) return;
      if (name_of(file->path) == "SKILL.md")
        add_skill(file->path);
      else if (file->mode == file_mode::link)
        add_skill(file->path + "/SKILL.md");
    }
  } catch (error const&) {
    return; // Agents may not see the folder.
  }

  void add_skill(std::string const& path) {
    auto const text = text_of(path, false).text;
    auto name = front_matter_value(text, "name");
    name = to_plain_name(std::string(utf8_prefix(name.empty() ? name_of(parent_of(path)) : name, 64)));
    auto const description = front_matter_value(text, "description");
    if (description.empty() ||
        is_one_of(lowercase(front_matter_value(text, "disable-model-invocation")), "true yes on") ||
        std::ranges::count(into_.skills, name, &skill::name) > 0)
      return;
    into_.skills.push_back({quote_path(path), std::move(name), description, text});
  }

  file_view files_;
  std::string start_;
  project_notes& into_;
  std::set<std::string> seen_; ///< The files that the current folder has.
  std::size_t imported_ = 0;
};

/// Returns the names at the top of the files: the folders, each with its `/`, and then the files.
inline std::vector<std::string> top_level_of(file_view& files) {
  std::vector<std::string> names;
  for (auto const& file : files.files_under(""))
    if (auto const name =
            std::string_view(file->path).substr(0, std::min(file->path.find('/'), npos - 1) + 1);
        names.empty() || names.back() != name)
      names.emplace_back(name);
  std::ranges::sort(names, {}, [](std::string const& name) {
    return std::pair(!name.ends_with('/'), std::string_view(name));
  });
  return map_to_vector(names, quote_path);
}

/// Returns the files whose blobs differ from the base's. It reads none of them.
inline std::set<std::string> paths_changed_from_base(file_view& files) {
  auto const base = files.at_base().table();
  auto const now = files.table();
  std::set<std::string> paths;
  auto const note_if_gone = [&](file_ptr const& file) {
    if (now->find(file->path).is != path_entry::kind::hidden) paths.insert(file->path);
  };
  auto old = base->files.begin();
  for (auto const& file : now->files) {
    for (; old != base->files.end() && (*old)->path < file->path; ++old) note_if_gone(*old);
    bool const was_there = old != base->files.end() && (*old)->path == file->path;
    if (!was_there || (*old)->id != file->id) paths.insert(file->path);
    old += was_there ? 1 : 0;
  }
  std::for_each(old, base->files.end(), note_if_gone);
  std::erase_if(paths, [&](std::string const& path) { return !files.scope().contains(path); });
  return paths;
}

/// Reads what agents are told of the repository. No change may instruct its own reviewers. So where the run
/// is given a change to look at, the instructions come from the base, and otherwise from the files as they
/// were before the run. `originals` has those of them that the run has since published. `head` names the
/// branch.
inline project_notes read_project_notes(std::shared_ptr<repository> const& source, run_options const& options,
                                        std::string const& head,
                                        std::map<std::string, file_content> const& originals) {
  auto files = file_view(source, path_scope()).frozen().narrowed(options.allow);
  bool const has_other_base = options.base != "HEAD";
  project_notes notes;
  notes.place = options.revision ? "the revision " + *options.revision : head;
  notes.top_level = top_level_of(files);
  notes.changed = map_to_vector(paths_changed_from_base(files), quote_path);
  notes.base = options.base;
  std::error_code unknown;
  auto const start =
      relative_inside(source->root(), std::filesystem::canonical(options.repository, unknown)).value_or("");
  notes.start = quote_path(start);
  if (!options.agents_md) return notes;

  if (options.revision || has_other_base) {
    files = files.at_base();
  } else if (!originals.empty()) {
    file_table before;
    std::ranges::copy_if(files.table()->files, std::back_inserter(before.files),
                         [&](file_ptr const& file) { return !originals.contains(file->path); });
    for (auto const& [path, content] : originals)
      if (content) before.files.push_back(record_of(path, content));
    std::ranges::sort(before.files, {}, file_table::path_of);
    files = files.showing(std::move(before.files)).narrowed(options.allow);
  }
  notes_reader(std::move(files), start.empty() ? "" : start + '/', notes).read();
  return notes;
}

} // namespace remit::detail
