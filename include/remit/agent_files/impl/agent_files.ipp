#pragma once

#include <remit/agent_files/agent_files.hpp>
#include <remit/agent_files/detail/notes.hpp>
#include <remit/agent_files/detail/settings.hpp>
#include <remit/core/environment.hpp>
#include <remit/workspace/detail/edits/text_form.hpp>
#include <remit/workspace/detail/files/disk.hpp>
#include <remit/workspace/detail/files/view.hpp>

namespace remit {
namespace detail {

inline constexpr std::size_t max_agent_file_bytes = 256 * kibibyte;
inline constexpr std::size_t max_agent_files = 1000;
inline constexpr std::array agent_folders{".remit/agents", ".claude/agents", ".opencode/agents",
                                          ".opencode/agent", ".github/agents"};

/// Returns the name of a file's role: the one that it states, or else the file's own. Copilot's files state
/// titles, such as `C++ Expert`, which count only if they are plain.
inline std::string role_name(std::string const& path, std::string_view stated) {
  auto name = replace_all(stated, " ", "-");
  if (name.empty() || (is_copilot_path(path) && !is_safe_id(name))) {
    auto const stem = std::filesystem::path(path).stem();
    name = replace_all((stem.extension() == ".agent" ? stem.stem() : stem).native(), " ", "-");
  }
  return to_plain_name(name);
}

/// Returns the value of the first `name:` line of a file that cannot be parsed.
inline std::string_view stated_name(std::string_view text) {
  for (auto line : split(text, '\n'))
    if (plain_spelling(take_until(line, ':')) == "name") return trim(take_until(line, '#'));
  return {};
}

struct agent_file_finder {
  template <class Read>
  void add(std::string const& path, Read read) {
    auto const name = lowercase(name_of(path));
    if (!name.ends_with(".md") || name.starts_with('.') || is_one_of(name, "readme.md skill.md")) return;
    if (++seen == max_agent_files + 1)
      notes.push_back(cat("only the first ", max_agent_files, " agent files were read"));
    if (seen > max_agent_files) return;
    std::string bytes;
    try {
      bytes = read();
      files.push_back(parse_agent_file(path, bytes));
    } catch (error const& failure) {
      auto const stated = replace_all(replace_all(stated_name(bytes), "\"", ""), "'", "");
      files.push_back(
          {.path = path, .name = role_name(path, stated), .is_broken = true, .fault = failure.what()});
    }
  }

  /// Adds the files under `folder`. Such folders are often ignored by git, or linked from elsewhere, so the
  /// path rule does not apply. A folder is read once, however many links lead to it.
  void add_folder(std::filesystem::path const& folder, std::string const& shown, int depth = 0) {
    auto const opened = open_at(AT_FDCWD, folder, O_DIRECTORY);
    auto const identity = status_of(opened);
    if (!identity || depth > 8 || !visited.emplace(identity->st_dev, identity->st_ino).second) return;
    auto entries = list_folder(opened);
    std::ranges::sort(entries, {}, &folder_entry::name);
    for (auto const& entry : entries) {
      auto const path = cat(shown, '/', entry.name);
      if (entry.name == ".git" || entry.name == "node_modules") continue;
      if (entry.is_folder || open_at(opened.get(), entry.name, O_DIRECTORY)) {
        if (entry.is_folder || follows_links)
          add_folder(folder / entry.name, path, depth + 1);
        else
          linked_folders.push_back(path);
        continue;
      }
      add(path, [&] {
        auto const file = open_at(AT_FDCWD, folder / entry.name, 0);
        auto const status = status_of(file);
        if (!status || !S_ISREG(status->st_mode)) throw error("cannot read " + quote_path(path));
        return read_up_to(file.get(), std::min(stamp_of(*status).size, max_agent_file_bytes + 1), path);
      });
    }
  }

  void add_revision(std::filesystem::path const& place, std::string const& revision) {
    file_view view(std::make_shared<repository>(
                       repository_settings{.place = place, .revision = revision, .base = revision}),
                   {});
    for (auto const* const folder : agent_folders)
      for (auto const& file : view.files_under(folder))
        add(file->path, [&] { return *view.read(*view.open(quote_path(file->path))); });
  }

  std::vector<agent_file> files{};
  std::vector<std::string> notes{};
  std::size_t seen = 0;
  bool follows_links = false;                ///< Linked subfolders are read, as the user's own are.
  std::vector<std::string> linked_folders{}; ///< The linked subfolders that were not read.
  std::set<std::pair<dev_t, ino_t>> visited{};
};

} // namespace detail

REMIT_DECL agent_file parse_agent_file(std::string const& path, std::string_view bytes) {
  using namespace detail;
  auto const fault = [&](std::size_t line, std::string_view why) {
    return error(cat(path, ", line ", line, ": ", why));
  };
  if (bytes.size() > max_agent_file_bytes)
    throw fault(1, cat("the file is larger than ", max_agent_file_bytes / kibibyte, " KiB"));
  if (is_binary(bytes)) throw fault(1, "the file is binary, or is UTF-16; save it as UTF-8");
  consume_prefix(bytes, byte_order_mark);
  auto const text = plain_text(bytes);
  std::string_view rest = text;
  std::size_t opening = 1;
  for (; !rest.empty() && trim(rest.substr(0, rest.find('\n'))).empty(); ++opening) take_until(rest, '\n');
  if (trim(take_until(rest, '\n')) != "---")
    throw fault(opening, "the file does not start with front matter between lines of ---");
  std::string yaml;
  for (auto line = take_until(rest, '\n'); !line.starts_with("---") || trim(line) != "---";
       line = take_until(rest, '\n')) {
    if (rest.empty()) throw fault(opening, "the front matter has no closing ---");
    yaml += cat(line, '\n');
  }

  agent_file file{.path = path, .prompt = std::string(trim(rest))};
  try {
    auto const keys = read_settings(YAML::Load(with_prose_quoted(yaml)), file);
    refuse_lost_restrictions(yaml, keys);
  } catch (YAML::Exception const& failure) {
    throw fault(opening + 1 + static_cast<std::size_t>(std::max(failure.mark.line, 0)),
                bounded(failure.msg, 300));
  }
  // Copilot names models by its own catalogue, as in `Claude Sonnet 4.5`, which no endpoint knows.
  if (is_copilot_file(file) && picks_model(file)) {
    file.model.clear();
    file.unused_keys.emplace_back("model");
  }
  file.name = role_name(path, file.name);
  if (!is_safe_id(file.name) || file.name.find_first_not_of("_-") == npos)
    throw fault(opening + 1, "the name must be 1 to 64 ASCII letters, digits, _ and -");
  return file;
}

REMIT_DECL found_roles load_roles(agent_file_places const& places, json const& manifest) {
  detail::agent_file_finder finder;
  if (places.revision) {
    finder.add_revision(places.repository, *places.revision);
  } else {
    auto const root = repository_root(places.repository);
    for (auto const* const folder : detail::agent_folders) finder.add_folder(root / folder, folder);
  }
  for (auto& file : finder.files) file.is_from_repository = true;
  if (!finder.linked_folders.empty())
    finder.notes.push_back("a repository's linked folders are not read: " +
                           detail::first_few(finder.linked_folders));
  finder.follows_links = true;
  finder.visited.clear(); // The repository may be the user's home.
  std::filesystem::path const home = environment_variable("HOME");
  for (auto const& folder :
       {config_home() / "remit/agents", home / ".claude/agents", config_home() / "opencode/agents",
        config_home() / "opencode/agent", home / ".copilot/agents"})
    if (places.user && folder.is_absolute()) finder.add_folder(folder, folder);

  auto found = fit_roles(finder.files, manifest);
  for (auto* const notes : {&found.notes, &found.details})
    notes->insert(notes->begin(), finder.notes.begin(), finder.notes.end());
  return found;
}

} // namespace remit
