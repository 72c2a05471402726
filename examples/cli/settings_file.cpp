#include "settings_file.hpp"

#include <remit/core/error.hpp>
#include <remit/core/json.hpp>

#include <CLI/CLI.hpp>

#include <fstream>
#include <sstream>

namespace cli {
namespace {

using namespace remit;

/// CLI11's versions differ on what is inside quotes, and some would change a command without a word. So it is
/// given a token for each string.
class string_table {
public:
  /// Removes the string that `rest` starts with, and returns its token.
  std::string take(std::string_view& rest) {
    char const quote = rest[0];
    if (rest.starts_with(std::string(3, quote)))
      throw error("a value must be on one line, in one pair of quotes");
    std::size_t end = 1;
    while (end < rest.size() && rest[end] != quote) end += quote == '"' && rest[end] == '\\' ? 2U : 1U;
    if (end >= rest.size()) throw error("a quote is not closed on its line");
    auto const text = rest.substr(1, end - 1);
    rest.remove_prefix(end + 1);
    auto token = mark + std::to_string(texts_.size()) + mark;
    texts_[token] = quote == '"' ? unescaped(text) : std::string(text);
    return token;
  }

  void put_back(std::string& word) const {
    if (auto const found = texts_.find(word.substr(0, word.find_last_not_of(" \t") + 1));
        found != texts_.end())
      word = found->second;
    else if (word.find(mark) != std::string::npos)
      throw error("quotes must go around the whole of a value");
  }

private:
  static constexpr char mark = '\x1F';

  /// JSON has TOML's escapes but for `\U`, and one more, `\/`. It takes no tab as it is.
  static std::string unescaped(std::string_view text) {
    std::string quoted = "\"";
    bool is_escaped = false;
    for (char const c : text) {
      quoted += c == '\t' ? "\\t" : std::string(1, is_escaped && c == '/' ? '?' : c);
      is_escaped = !is_escaped && c == '\\';
    }
    auto const value = json::parse(quoted + '"', nullptr, false);
    if (!value.is_string() || value.get<std::string>().find('\0') != std::string::npos)
      throw error(
          R"(this cannot be read between double quotes; write \\ for a backslash, or use single quotes)");
    return value;
  }

  std::map<std::string, std::string> texts_;
};

/// The line less its strings, its comment and the `_` in its numbers. `depth` counts the brackets that are
/// open.
std::string plain_line(std::string_view rest, string_table& strings, int& depth) {
  if (rest.find('\0') != std::string::npos) throw error("the file is binary, or is UTF-16; save it as UTF-8");
  std::string kept;
  if (rest.starts_with(';')) return kept;
  while (!rest.empty() && rest[0] != '#') {
    char const c = rest[0];
    if (c == '"' || c == '\'') {
      kept += strings.take(rest);
      continue;
    }
    if (c == '{') throw error("write a table under its [name]");
    depth += (c == '[' ? 1 : 0) - (c == ']' ? 1 : 0);
    bool const is_in_number = c == '_' && kept.find('=') != std::string::npos &&
                              kept.find_first_not_of("0123456789 ", kept.find('=') + 1) == std::string::npos;
    if (!is_in_number && c != '\r') kept += c;
    rest.remove_prefix(1);
  }
  return kept;
}

/// The file's entries, as CLI11 reads them.
std::vector<CLI::ConfigItem> read_items(std::istream& file) {
  std::stringstream text;
  string_table strings;
  std::string line;
  int depth = 0;
  for (std::size_t number = 1; std::getline(file, line); ++number) {
    try {
      text << plain_line(line.starts_with("\xEF\xBB\xBF") ? line.substr(3) : line, strings, depth);
      text << (depth > 0 ? ' ' : '\n');
    } catch (error& failure) {
      failure.add_context("line " + std::to_string(number) + ": ");
      throw;
    }
  }
  if (depth != 0) throw error("a [ is not closed");

  auto items = CLI::ConfigTOML().from_config(text);
  for (auto& item : items) {
    strings.put_back(item.name);
    for (auto& word : item.parents) strings.put_back(word);
    for (auto& word : item.inputs) strings.put_back(word);
  }
  return items;
}

} // namespace

flag_values read_settings(std::filesystem::path const& path) {
  std::error_code missing;
  if (!std::filesystem::exists(path, missing)) return {};
  if (std::filesystem::file_size(path, missing) > 1'000'000)
    throw error(path.string() + " is not a file of at most 1 MB");
  std::ifstream file(path);
  if (!file) throw error("cannot read " + path.string());
  std::vector<CLI::ConfigItem> items;
  try {
    items = read_items(file);
  } catch (error& failure) {
    failure.add_context(path.string() + ": ");
    throw;
  }

  flag_values found;
  for (auto& item : items) {
    if (item.name == "--" || item.name == "++") continue; // a table's end or start
    std::erase(item.inputs, "");
    if (item.inputs.empty()) continue;
    if (item.parents == std::vector<std::string>{"checks"}) {
      if (item.inputs.size() != 1)
        throw error(path.string() + ": give the check " + item.name + " one command, in quotes");
      found["--check"].push_back(item.name + '=' + item.inputs[0]);
      continue;
    }
    auto name = item.parents == std::vector<std::string>{"run"} ? item.name : item.fullname();
    std::ranges::replace(name, '_', '-');
    std::ranges::move(item.inputs, std::back_inserter(found["--" + name]));
  }
  return found;
}

} // namespace cli
