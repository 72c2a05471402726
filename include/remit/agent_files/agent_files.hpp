#pragma once

#include <remit/agent/variant.hpp>
#include <remit/core/config.hpp>
#include <remit/core/json.hpp>

#include <filesystem>
#include <map>
#include <span>

namespace remit {

/// A role as a Markdown file with YAML front matter gives it. Tools are named as the file names them.
struct agent_file {
  std::string path{};
  std::string name{};
  std::string description{};
  std::string prompt{};
  std::string model{};
  std::string role{}; ///< The compiled child to fit it onto, if it names one.
  std::optional<std::size_t> steps{};
  std::optional<std::vector<std::string>> tools{}; ///< By default, all.
  std::vector<std::string> denied_tools{};
  std::vector<std::string> unused_keys{};
  bool is_offered = true;          ///< It is neither disabled nor meant for a root.
  bool is_from_repository = false; ///< `fit_roles` then says if it rewords a compiled child or picks a model.

  bool operator==(agent_file const&) const = default;
};

/// Throws `error`, naming the path and the line.
REMIT_DECL agent_file parse_agent_file(std::string const& path, std::string_view bytes);

/// What has been found, and for the operator, what was broken, dropped, or chosen by the repository.
struct found_roles {
  std::vector<role_variant> roles{};           ///< For `team::with_roles`.
  std::map<std::string, std::string> models{}; ///< By role, for those that name one.
  std::vector<std::string> notes{};
};

/// Fits each file onto the child of a team's root that has most of its tools, and then the least authority.
/// Of two files with one name, the first counts.
REMIT_DECL found_roles fit_roles(std::span<agent_file const> files, json const& manifest);

struct agent_file_places {
  std::filesystem::path repository = ".";
  std::optional<std::string> revision{}; ///< Read the repository's from this, and not from the checkout.
  bool user = true;                      ///< The user's own too, which the repository's go before.
};

/// Reads and fits the files in `.remit/agents`, `.claude/agents` and `.opencode/agents` (or `agent`). A
/// broken one costs only a note.
REMIT_DECL found_roles load_roles(agent_file_places const& places, json const& manifest);

} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/agent_files/impl/agent_files.ipp>
#endif
