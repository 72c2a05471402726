#pragma once

#include <remit/tool/codec.hpp>
#include <remit/workspace/paths.hpp>

namespace remit::detail {

/// Holds a file of the repository's own instructions, such as `AGENTS.md`, or a file that one of those
/// imports.
struct instruction_file {
  /// `prefix` is the folder that the instructions are about, with its final `/`.
  BOOST_HANA_DEFINE_STRUCT(instruction_file, (std::string, path), (std::string, prefix), (std::string, text),
                           (bool, is_import));
};

/// Holds a `SKILL.md`. A skill is only text, and grants nothing.
struct skill {
  BOOST_HANA_DEFINE_STRUCT(skill, (std::string, path), (std::string, name), (std::string, description),
                           (std::string, text));
};

/// Holds what agents are told of their repository. It is read once, as the run starts. Paths are in the form
/// of `quote_path`.
struct project_notes {
  BOOST_HANA_DEFINE_STRUCT(project_notes, (std::string, place), (std::string, base), (std::string, start),
                           (std::vector<std::string>, top_level), (std::vector<std::string>, changed),
                           (std::vector<instruction_file>, general),
                           (std::vector<instruction_file>, of_subfolders), (std::vector<skill>, skills));

  /// Returns the part for an agent that has these paths. The general instructions are for every agent, but
  /// what they import is not.
  [[nodiscard]] project_notes within(path_scope const& scope) const {
    auto part = *this;
    auto const is_outside = [&](std::string const& path) { return !scope.contains(unquote_path(path)); };
    part.top_level.clear();
    std::erase_if(part.changed, is_outside);
    std::erase_if(part.general,
                  [&](instruction_file const& file) { return file.is_import && is_outside(file.path); });
    std::erase_if(part.of_subfolders,
                  [&](instruction_file const& file) { return file.is_import && is_outside(file.path); });
    std::erase_if(part.skills, [&](skill const& each) { return is_outside(each.path); });
    return part;
  }
};

} // namespace remit::detail
