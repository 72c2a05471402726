#include "config.hpp"

#include "flags.hpp"
#include "settings_file.hpp"

#include <remit/core/environment.hpp>
#include <remit/workspace/repository.hpp>

#include <charconv>

namespace cli {
namespace {

using namespace remit;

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
