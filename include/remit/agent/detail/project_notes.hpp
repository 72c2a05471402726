#pragma once

#include <remit/agent/options.hpp>
#include <remit/workspace/detail/edits/text_form.hpp>
#include <remit/workspace/detail/files/view.hpp>

namespace remit::detail {

inline constexpr std::size_t max_notes_bytes = 32 * kibibyte;

/// Returns each `AGENTS.md` from the top down to the folder that the run was given, as far as the path rule
/// shows it. They are read once, and for a revision from its base, so that no change can instruct its own
/// reviewers.
inline std::string project_notes(std::shared_ptr<repository> const& source, run_options const& options) {
  if (!options.agents_md) return {};
  file_view files(source, path_scope().narrowed(options.allow));
  if (!source->is_checkout()) files = files.at_base();
  std::error_code unknown;
  auto const inside =
      relative_inside(source->root(), std::filesystem::canonical(options.repository, unknown)).value_or("");
  std::vector<std::string> prefixes{""};
  for (auto const name : split(inside, '/')) prefixes.push_back(cat(prefixes.back(), name, '/'));

  std::string notes;
  for (auto const& prefix : prefixes) {
    auto const path = quote_path(prefix + "AGENTS.md");
    shared_bytes bytes;
    try {
      bytes = files.read(*files.open(path));
    } catch (error const&) {
      continue; // There is none that agents may see.
    }
    std::string_view text = *bytes;
    if (is_binary(text)) throw error(path + " is binary, or is UTF-16; save it as UTF-8");
    consume_prefix(text, byte_order_mark);
    if (!trim(text).empty())
      notes += cat("\n\n# The project's own instructions, from ", path, '\n',
                   bounded(trim(plain_text(text)), max_notes_bytes, "read the file for the rest"));
  }
  return notes;
}

} // namespace remit::detail
