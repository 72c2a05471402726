#pragma once

#include <remit/agent_files/detail/tool_names.hpp>
#include <remit/core/text.hpp>

namespace remit::detail {

/// Up to this many notes of a kind are given one by one, and more are summarised.
inline constexpr std::size_t few_notes = 3;

inline bool picks_model(agent_file const& file) {
  return !file.model.empty() && lowercase(file.model) != "inherit";
}

/// Names the first of `all`, and counts the rest.
inline std::string first_few(std::span<std::string const> all, std::size_t most = few_notes,
                             std::string_view separator = ", ") {
  auto const named = all.first(std::min(all.size(), most));
  return cat(join(named, separator),
             named.size() < all.size() ? cat(" and ", all.size() - named.size(), " more") : "");
}

/// Collects the notes for the operator, so that a whole collection of files gives a few lines.
class fitting_notes {
public:
  /// Records why a file gives no role. The reason starts with the file's path.
  void add_left_out(std::string reason) { left_out_.push_back(std::move(reason)); }

  /// Records a note that is never summarised.
  void add(std::string note) { whole_.push_back(std::move(note)); }

  void add_dropped(std::string const& what, agent_file const& file) {
    if (auto& paths = paths_by_dropped_[what]; !contains(paths, file.path)) paths.push_back(file.path);
  }

  /// Records the tools and settings of `file` that `role` does not have.
  void add_all_dropped(agent_file const& file, role_variant const& role) {
    auto const kept = role.tools.value_or(std::vector<std::string>());
    for (auto const& name : file.tools.value_or(std::vector<std::string>()))
      if (name != "*" && !names_shell(name) &&
          std::ranges::find_first_of(kept, tools_granted_by({name}, file)) == kept.end())
        add_dropped("the tool " + name, file);
    for (auto const& key : file.unused_keys) add_dropped("the setting " + key, file);
  }

  /// Records why `role`, which is built on `child`, lacks a shell that its file asks for.
  void add_dropped_shell(agent_file const& file, role_variant const& role, json const& child) {
    if (role.tools && contains(*role.tools, "shell")) return;
    auto const names = file.tools.value_or(std::vector<std::string>());
    auto const named = std::ranges::find_if(names, names_shell);
    if (file.limits_commands) {
      add_dropped("the shell, which cannot be limited to some commands,", file);
    } else if (!child.at("tools").contains("shell")) {
      if (named != names.end()) add_dropped("the tool " + *named, file);
    } else if (grants(file, "shell") && std::ranges::none_of(file.denied_tools, names_shell)) {
      add_dropped(cat("the shell, whose commands could ", denies(file, "shell") ? "read" : "edit",
                      " more than the file allows,"),
                  file);
    }
  }

  /// Records that a repository's file rewords a built-in role or picks a model, which the operator may not
  /// expect.
  void add_choices(agent_file const& file, bool is_built_in) {
    auto const model = picks_model(file) ? bounded(file.model, 100) : "";
    if (is_built_in)
      rewordings_.push_back(cat("the repository's ", file.path, " rewords the built-in role ", file.name,
                                model.empty() ? "" : ", and picks the model " + model));
    else if (!model.empty())
      roles_by_model_[model].push_back(file.name);
  }

  /// Writes the summary and the details.
  void write_to(found_roles& found) const {
    found.details = left_out_;
    found.notes = left_out_;
    if (left_out_.size() > few_notes)
      found.notes = {cat("left out ", left_out_.size(), " agent files: ", first_few(left_out_, 2, "; "))};
    for (auto* const notes : {&found.notes, &found.details})
      notes->insert(notes->end(), whole_.begin(), whole_.end());

    // A lost tool only narrows a role. A denial or a setting may have been meant to guard it, so each is
    // named.
    auto rest = paths_by_dropped_;
    summarise(rest, "the denial of ", "the denials that name no tool", npos, found.notes);
    summarise(rest, "the setting ", "the settings", npos, found.notes);
    summarise(rest, "the tool ", "the tools", 2 * few_notes, found.notes);
    append(rest, few_notes, found.notes);
    append(paths_by_dropped_, npos, found.details);
  }

private:
  using dropped = std::map<std::string, std::vector<std::string>>; ///< Files, by what they lost.

  /// Moves the entries of `rest` that start with `prefix` into one note, unless they are few. The note names
  /// the `most` common of them. Hooks keep their own note, since they often guard a role's commands.
  static void summarise(dropped& rest, std::string_view prefix, std::string_view title, std::size_t most,
                        std::vector<std::string>& notes) {
    auto const belongs = [&](auto const& entry) {
      return entry.first.starts_with(prefix) && !lowercase(entry.first).ends_with(" hooks");
    };
    std::multimap<std::size_t, std::string, std::greater<>> by_count;
    for (auto const& entry : rest)
      if (belongs(entry))
        by_count.emplace(entry.second.size(),
                         replace_all(entry.first.substr(prefix.size()), ", which names no tool,", ""));
    if (by_count.size() <= few_notes) return;
    auto const names = map_to_vector(by_count, [](auto const& entry) {
      return cat(entry.second, " (", entry.first, entry.first == 1 ? " file)" : " files)");
    });
    notes.push_back(cat("dropped ", title, ": ", first_few(names, most)));
    std::erase_if(rest, belongs);
  }

  /// Adds a note for each entry and each of the repository's choices. It names the first `most` files.
  void append(dropped const& entries, std::size_t most, std::vector<std::string>& notes) const {
    for (auto const& [what, paths] : entries)
      notes.push_back(cat("dropped ", what, " from ", first_few(paths, most)));
    notes.insert(notes.end(), rewordings_.begin(), rewordings_.end());
    std::vector<std::string> picks;
    for (auto const& [model, roles] : roles_by_model_)
      picks.push_back(cat(model, " for ", first_few(roles, most)));
    if (!picks.empty()) notes.push_back("the repository's agent files pick the model " + join(picks, "; "));
  }

  std::vector<std::string> left_out_;
  std::vector<std::string> whole_;
  dropped paths_by_dropped_;
  std::vector<std::string> rewordings_;
  std::map<std::string, std::vector<std::string>> roles_by_model_;
};

} // namespace remit::detail
