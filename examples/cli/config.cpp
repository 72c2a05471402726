#include "config.hpp"

#include "flags.hpp"
#include "settings_file.hpp"

#include <remit/core/environment.hpp>
#include <remit/workspace/repository.hpp>

#include <charconv>

namespace cli {
namespace {

using namespace remit;

std::vector<std::string> const& values_of(setting const& given) {
  if (!given.problem.empty()) throw error(given.place + given.problem);
  return given.values;
}

template <class Number>
Number positive(std::string const& name, setting const& given) {
  Number number{};
  auto const& text = values_of(given).at(0);
  auto const [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc{} || end != text.data() + text.size() || !(number > 0))
    throw error(given.place + name.substr(2) + " takes one number above 0");
  return number;
}

/// Adds the repository's checks, but for those whose names the user has taken.
void add_repository_checks(std::vector<std::string> added, run_arguments& arguments) {
  std::erase_if(added, [&](std::string const& check) {
    return std::ranges::any_of(arguments.checks, [name = check.substr(0, check.find('=')) + '='](
                                                     auto const& own) { return own.starts_with(name); });
  });
  // No approval will show these commands.
  if (arguments.approve == "all")
    for (auto const& check : added) note(".remit/config.toml adds the check " + check);
  arguments.checks.insert(arguments.checks.begin(), added.begin(), added.end());
}

} // namespace

std::filesystem::path user_config_path() { return config_home() / "remit/config.toml"; }

void apply_user_config(CLI::App& command, run_arguments& arguments) {
  arguments.models.typed_names = arguments.models.names;
  auto const path = user_config_path();
  auto const settings = read_settings(path);
  // A path in this file never depends on where the command is typed, which may be in anyone's repository.
  std::set<std::string> const paths{"--mcp-config", "--toolchain", "--nats-creds",
                                    "--nats-ca",    "--nats-cert", "--nats-key"};
  auto values = json::object();
  for (auto const& [name, given] : settings)
    for (auto value : values_of(given)) {
      if (paths.contains(name))
        value = value.starts_with("~/") ? environment_variable("HOME") + value.substr(1)
                                        : (path.parent_path() / value).string();
      // A worker has only some of the options.
      if (has_option(command, name)) values[name].push_back(value);
    }
  try {
    set_flags(command, values,
              {"--model", "--price", "--context-tokens", "--hook", "--check", "--check-env", "--toolchain"});
  } catch (setting_error const& failure) {
    throw error(settings.at(failure.name()).place + failure.what());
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
  for (auto const& [name, given] :
       read_settings(repository_root(options.repository) / ".remit/config.toml")) {
    if (name == "--check") {
      if (!options.revision) add_repository_checks(values_of(given), arguments);
    } else if (auto const count = counts.find(name); count != counts.end()) {
      *count->second = std::min(*count->second, positive<std::size_t>(name, given));
    } else if (name == "--timeout") {
      budget.time =
          lower_time(budget.time.value_or(std::chrono::milliseconds::max()), positive<double>(name, given));
    } else if (name == "--check-timeout") {
      arguments.check_timeout = lower_time(arguments.check_timeout, positive<double>(name, given));
    } else if (name == "--max-cost" && !arguments.models.prices.empty()) {
      budget.cost = std::min(budget.cost.value_or(1e18), positive<double>(name, given));
    } else {
      note(given.place + name.substr(2) + " is left out; " +
           (name == "--max-cost" ? "there are no prices"
                                 : "a repository can only add checks and lower limits"));
    }
  }
}

} // namespace cli
