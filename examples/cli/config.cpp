#include "config.hpp"

#include "option_group.hpp"
#include "stored_options.hpp"

#include <remit/core/environment.hpp>
#include <remit/workspace/repository.hpp>

#include <charconv>

namespace cli {
namespace {

using namespace remit;

template <class Number>
Number positive(setting const& given) {
  Number number{};
  auto const& text = given.checked_values().at(0);
  auto const [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc{} || end != text.data() + text.size() || !(number > 0))
    throw error(given.place + given.key + " takes one number above 0");
  return number;
}

std::chrono::milliseconds duration_in(setting const& given) {
  return to_duration(std::min(positive<double>(given), max_seconds));
}

void note_left_out(setting const& given, char const* reason) {
  note(given.place + given.key + " is left out; " + reason);
}

} // namespace

std::filesystem::path user_config_path() { return config_home() / "remit/config.toml"; }

void apply_user_config(option_table const& table, run_arguments& arguments) {
  arguments.models.typed_roles = roles_named_in(arguments.models);
  auto const path = user_config_path();
  auto stored = read_settings(path, table);
  for (auto& [name, given] : stored) {
    // A mistake stops the command even if a flag overrides the setting.
    if (given.checked_values().empty() || !table.by_name.at(name).rules.is_path) continue;
    // A path in this file never depends on where the command is typed, which may be in anyone's repository.
    for (auto& value : given.values)
      value = value.starts_with("~/") ? environment_variable("HOME") + value.substr(1)
                                      : (path.parent_path() / value).string();
  }
  fill_options(table, stored, true);
}

void apply_repository_config(option_table const& table, run_arguments const& arguments) {
  auto const path = repository_root(arguments.options.repository) / ".remit/config.toml";
  for (auto const& [name, given] : read_settings(path, table)) {
    if (auto const found = table.by_name.find(name);
        found != table.by_name.end() && found->second.rules.from_repository)
      found->second.rules.from_repository(given);
    else
      note_left_out(given, "a repository can only add checks and lower limits");
  }
}

repository_rule lowers(std::size_t& limit) {
  return [&limit](setting const& given) { limit = std::min(limit, positive<std::size_t>(given)); };
}

repository_rule lowers(std::chrono::milliseconds& limit) {
  return [&limit](setting const& given) { limit = std::min(limit, duration_in(given)); };
}

repository_rule lowers(std::optional<std::chrono::milliseconds>& limit) {
  return [&limit](setting const& given) {
    limit = std::min(limit.value_or(std::chrono::milliseconds::max()), duration_in(given));
  };
}

repository_rule lowers_cost(run_arguments& arguments) {
  return [&arguments](setting const& given) {
    auto& limit = arguments.options.budget.cost;
    if (arguments.models.prices.empty())
      note_left_out(given, "there are no prices");
    else
      limit = std::min(limit.value_or(1e18), positive<double>(given));
  };
}

repository_rule adds_checks(run_arguments& arguments) {
  return [&arguments](setting const& given) {
    if (arguments.options.revision) return;
    auto added = given.checked_values();
    std::erase_if(added, [&](std::string const& check) {
      return std::ranges::any_of(arguments.checks, [name = check.substr(0, check.find('=')) + '='](
                                                       auto const& own) { return own.starts_with(name); });
    });
    // No approval will show these commands.
    if (arguments.approve == "all")
      for (auto const& check : added) note(".remit/config.toml adds the check " + check);
    arguments.checks.insert(arguments.checks.begin(), added.begin(), added.end());
  };
}

} // namespace cli
