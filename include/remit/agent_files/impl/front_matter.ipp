#pragma once

#include <remit/agent_files/agent_files.hpp>
#include <remit/agent_files/detail/settings.hpp>
#include <remit/workspace/detail/edits/text_form.hpp>
#include <remit/workspace/detail/files/file_table.hpp>

namespace remit::detail {

inline constexpr std::size_t max_agent_file_bytes = 256 * kibibyte;

/// Whether the first line of `text` starts another setting, and not a turn of an example dialogue.
inline bool starts_setting(std::string_view text) {
  auto const key = text.substr(0, text.find_first_of(":\n"));
  auto const name = key.substr(0, key.find_last_not_of(" \t") + 1);
  return text.starts_with('#') ||
         (is_plain_name(name) && text.substr(key.size()).starts_with(':') &&
          !contains(std::array{"user", "assistant", "context", "example", "examples", "commentary"},
                    lowercase(name)));
}

/// People write a description as prose, with colons, `#` and more lines, which YAML would refuse or cut. This
/// puts it in quotes, as it does a lone `*`, and keeps every line in its place.
inline std::string with_prose_quoted(std::string_view yaml) {
  std::string out;
  while (!yaml.empty()) {
    auto const line = take_until(yaml, '\n');
    auto rest = line;
    auto const key = take_until(rest, ':');
    std::string prose(trim(rest));
    if (prose != "*" && (lowercase(trim(key)) != "description" || prose.empty() ||
                         contains(std::string_view("\"'|>"), prose.front()))) {
      out += cat(line, '\n');
      continue;
    }
    while (prose != "*" && !yaml.empty() && !starts_setting(yaml))
      prose += cat("\n ", trim(take_until(yaml, '\n')));
    out += cat(key, ": '", replace_all(prose, "'", "''"), "'\n");
  }
  return out;
}

} // namespace remit::detail

REMIT_DECL remit::agent_file remit::parse_agent_file(std::string const& path, std::string_view bytes) {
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
  file.name = to_plain_name(
      replace_all(file.name.empty() ? std::filesystem::path(path).stem().native() : file.name, " ", "-"));
  if (!is_safe_id(file.name) || file.name.find_first_not_of("_-") == npos)
    throw fault(opening + 1, "the name must be 1 to 64 ASCII letters, digits, _ and -");
  return file;
}
