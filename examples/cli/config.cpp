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

/// The line less its comment. CLI11's versions differ on what they make of `#` and `\` in quotes, and on
/// quotes that are left open, so those are refused before a command could be misread.
std::string checked_line(std::string line) {
  char quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    char const c = line[at];
    if (c == '\0') throw error("the file is binary, or is UTF-16; save it as UTF-8");
    if (quote == 0 && (c == '#' || (c == ';' && at == 0))) return line.erase(at);
    if (quote != 0 && (c == '#' || c == '\\'))
      throw error("a value cannot have # or \\ in it; put such a command in a script");
    if (quote == 0 ? c == '"' || c == '\'' : c == quote) quote = quote == 0 ? c : '\0';
  }
  if (quote != 0) throw error("a quote is not closed on its line");
  return line;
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
  for (std::size_t number = 1; std::getline(file, line); ++number) {
    try {
      text << checked_line(line.starts_with("\xEF\xBB\xBF") ? line.substr(3) : line) << '\n';
    } catch (error& failure) {
      failure.add_context(path.string() + ", line " + std::to_string(number) + ": ");
      throw;
    }
  }

  settings found;
  for (auto& item : CLI::ConfigTOML().from_config(text)) {
    if (item.name == "--" || item.name == "++") continue; // a table's end or start
    std::erase(item.inputs, "");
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

void apply_user_config(CLI::App& command) {
  auto const path = user_config_path();
  try {
    set_flags(command, read_settings(path),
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
