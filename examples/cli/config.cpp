#include "config.hpp"

#include "flags.hpp"

#include <remit/core/environment.hpp>
#include <remit/workspace/repository.hpp>

#include <charconv>
#include <fstream>

namespace cli {
namespace {

using namespace remit;

/// From each flag's name to its values. An entry of the table `[checks]` is one more `--check`.
using settings = std::map<std::string, std::vector<std::string>>;

/// CLI11's versions differ on what they make of these, and some would change a command without a word.
void check_quoted(std::string_view text) {
  if (text.find_first_of("#\\") != std::string::npos || text.starts_with('"') || text.starts_with('\''))
    throw error("a value cannot have # or \\ in it, or start with a quote; put such a command in a script");
}

/// The line less its comment and the `_` in its numbers. `depth` counts the brackets that are open.
std::string checked_line(std::string_view line, int& depth) {
  std::string kept;
  if (line.find('\0') != std::string::npos) throw error("the file is binary, or is UTF-16; save it as UTF-8");
  if (line.find(R"(""")") != std::string::npos)
    throw error("a value must be on one line, in one pair of quotes");
  for (std::size_t at = 0; at < line.size() && line[at] != '#' && line[0] != ';'; ++at) {
    char const c = line[at];
    if (c == '{') throw error("write a table under its [name]");
    depth += (c == '[' ? 1 : 0) - (c == ']' ? 1 : 0);
    auto const end = c == '"' || c == '\'' ? line.find(c, at + 1) : at;
    if (end == std::string::npos) throw error("a quote is not closed on its line");
    if (end > at) check_quoted(line.substr(at + 1, end - at - 1));
    bool const is_in_number = c == '_' && kept.find('=') != std::string::npos &&
                              kept.find_first_not_of("0123456789 ", kept.find('=') + 1) == std::string::npos;
    if (!is_in_number && c != '\r') kept += line.substr(at, end - at + 1);
    at = end;
  }
  return kept;
}

settings read_settings(std::filesystem::path const& path) {
  std::error_code missing;
  if (!std::filesystem::exists(path, missing)) return {};
  if (std::filesystem::file_size(path, missing) > 1'000'000)
    throw error(path.string() + " is not a file of at most 1 MB");
  std::ifstream file(path);
  if (!file) throw error("cannot read " + path.string());
  std::stringstream text;
  std::string line;
  int depth = 0;
  for (std::size_t number = 1; std::getline(file, line); ++number) {
    try {
      text << checked_line(line.starts_with("\xEF\xBB\xBF") ? line.substr(3) : line, depth);
      text << (depth > 0 ? ' ' : '\n');
    } catch (error& failure) {
      failure.add_context(path.string() + ", line " + std::to_string(number) + ": ");
      throw;
    }
  }

  if (depth != 0) throw error(path.string() + ": a [ is not closed");

  settings found;
  for (auto& item : CLI::ConfigTOML().from_config(text)) {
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

template <class Number>
Number positive(std::string const& name, std::vector<std::string> const& values) {
  Number number{};
  auto const text = values.size() == 1 ? values[0] : "";
  auto const [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc{} || end != text.data() + text.size() || !(number > 0))
    throw error(".remit/config.toml: " + name.substr(2) + " takes one number above 0");
  return number;
}

} // namespace

std::filesystem::path user_config_path() { return config_home() / "remit/config.toml"; }

void apply_user_config(CLI::App& command, run_arguments& arguments) {
  arguments.models.typed_names = arguments.models.names;
  auto const path = user_config_path();
  auto values = read_settings(path);
  // A path in this file never depends on where the command is typed, which may be in anyone's repository.
  std::set<std::string> const paths{"--mcp-config", "--toolchain", "--nats-creds",
                                    "--nats-ca",    "--nats-cert", "--nats-key"};
  for (auto& [name, given] : values)
    for (auto& value : given) {
      if (!paths.contains(name)) break;
      value = value.starts_with("~/") ? environment_variable("HOME") + value.substr(1)
                                      : (path.parent_path() / value).string();
    }
  try {
    set_flags(command, command.get_name() == "worker" ? known_to(command, values) : json(values),
              {"--model", "--price", "--context-tokens", "--hook", "--check", "--check-env", "--toolchain"});
  } catch (CLI::Error const& failure) {
    throw error(path.string() + ": " + failure.what());
  }
}

void apply_repository_config(run_arguments& arguments) {
  auto& options = arguments.options;
  auto& budget = options.budget;
  std::map<std::string, std::size_t*> const counts{
      {"--max-steps", &budget.root_steps},
      {"--max-children", &options.limits.children},
      {"--max-child-steps", &options.limits.child_steps},
      {"--max-transaction-steps", &options.limits.transaction_steps},
      {"--max-concurrent", &budget.concurrent},
      {"--max-agents", &budget.agents},
      {"--max-requests", &budget.requests},
      {"--max-tokens", &budget.tokens}};
  auto const lower_time = [](std::chrono::milliseconds time, double seconds) {
    return std::min(time, std::chrono::ceil<std::chrono::milliseconds>(
                              std::chrono::duration<double>(std::min(seconds, 1e7))));
  };
  for (auto const& [name, values] :
       read_settings(repository_root(options.repository) / ".remit/config.toml")) {
    if (name == "--check") {
      // Of two checks with one name, the later counts.
      if (!options.revision) arguments.checks.insert(arguments.checks.begin(), values.begin(), values.end());
    } else if (auto const count = counts.find(name); count != counts.end()) {
      *count->second = std::min(*count->second, positive<std::size_t>(name, values));
    } else if (name == "--timeout") {
      budget.time =
          lower_time(budget.time.value_or(std::chrono::milliseconds::max()), positive<double>(name, values));
    } else if (name == "--check-timeout") {
      arguments.check_timeout = lower_time(arguments.check_timeout, positive<double>(name, values));
    } else if (name == "--max-cost" && !arguments.models.prices.empty()) {
      budget.cost = std::min(budget.cost.value_or(1e18), positive<double>(name, values));
    } else {
      note(".remit/config.toml: " + name.substr(2) + " is left out; " +
           (name == "--max-cost" ? "there are no prices"
                                 : "a repository can only add checks and lower limits"));
    }
  }
}

} // namespace cli
