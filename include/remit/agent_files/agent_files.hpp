#pragma once

#include <remit/agent/variant.hpp>
#include <remit/core/config.hpp>
#include <remit/core/json.hpp>

#include <filesystem>
#include <map>
#include <span>

namespace remit {

/// Holds the role that a Markdown file with YAML front matter defines. Tools keep the names that the file
/// uses.
struct agent_file {
  std::string path{};
  std::string name{};
  std::string description{};
  std::string prompt{};
  std::string model{};
  std::string role{}; ///< The compiled child to build on, if the file names one.
  std::optional<std::size_t> steps{};
  std::optional<std::vector<std::string>> tools{}; ///< The granted tools; all by default.
  std::vector<std::string> denied_tools{};
  std::vector<std::string> unused_keys{};
  bool is_offered = true;          ///< The role is neither disabled nor meant for a root.
  bool is_from_repository = false; ///< `fit_roles` then says if it rewords a compiled child or picks a model.
  /// Only the path and the name of a broken file are known. A compiled child of that name gets no tools.
  bool is_broken = false;
  /// The file allows or denies particular commands. A shell cannot be held to that, so the role gets none.
  bool limits_commands = false;
  std::string fault{}; ///< The note on a broken file.

  bool operator==(agent_file const&) const = default;
};

/// Parses one agent file. Throws `error` if it is broken, naming the path and the line.
REMIT_DECL agent_file parse_agent_file(std::string const& path, std::string_view bytes);

/// Holds the roles that were found, and notes for the operator on what was broken, dropped or chosen by the
/// repository.
struct found_roles {
  std::vector<role_variant> roles{};           ///< The argument for `team::with_roles`.
  std::map<std::string, std::string> models{}; ///< The model of each role that names one.
  std::vector<std::string> notes{};            ///< A few lines, even for a large collection.
  std::vector<std::string> details{};          ///< The same notes, with every file and every name.
};

/// Maps each file to one child of a team's root: the child that has most of the file's tools and, among
/// equals, the least authority. A shell that can edit goes only to a file that has an edit tool and denies
/// none. If two files have the same name, the first wins. A role that would have no tool is left out.
REMIT_DECL found_roles fit_roles(std::span<agent_file const> files, json const& manifest);

struct agent_file_places {
  std::filesystem::path repository = ".";
  std::optional<std::string> revision{}; ///< A revision to read instead of the checkout.
  bool user = true;                      ///< Also reads the user's files. The repository's win.
};

/// Reads the files in `.remit/agents`, `.claude/agents`, `.opencode/agents` (or `agent`) and
/// `.github/agents`, and passes them to `fit_roles`. A broken file is skipped with a note.
REMIT_DECL found_roles load_roles(agent_file_places const& places, json const& manifest);

} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/agent_files/impl/agent_files.ipp>
#include <remit/agent_files/impl/fitting.ipp>
#endif
