#pragma once

#include "option_table.hpp"

#include <chrono>
#include <cmath>

namespace cli {

/// An empty value usually comes from a shell variable that is not set, and must not pass for no restriction.
inline std::string refuse_empty(std::string const& value) {
  return value.empty() ? "the value is empty" : "";
}

inline constexpr double max_seconds = 1e7;

inline std::chrono::milliseconds to_duration(double seconds) {
  return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
}

/// Declares the options under one heading of the help. There is a function for each kind of value.
class option_group {
public:
  option_group(option_table& table, std::string title, std::string description = "")
      : table_(table), title_(std::move(title)), description_(std::move(description)) {}

  template <class Target>
  CLI::Option* value(char const* name, Target& target, char const* type, char const* help,
                     option_rules const& rules = {}) {
    return record(app_for(rules).add_option(name, target, help), option_kind::single, rules)->type_name(type);
  }

  template <class Value>
  void list(char const* name, std::vector<Value>& target, char const* type, std::string const& help,
            option_rules const& rules = {}) {
    record(app_for(rules).add_option(name, target, help + " (repeats)"), option_kind::repeated, rules)
        ->type_name(type)
        ->allow_extra_args(false)
        ->check(refuse_empty);
  }

  void flag(char const* name, bool& target, char const* help, option_rules const& rules = {}) {
    record(app_for(rules).add_flag(name, target, help), option_kind::flag, rules);
  }

  /// Declares a flag that turns `target` off.
  void negative_flag(char const* name, bool& target, char const* help, option_rules const& rules = {}) {
    auto const set = [&target](auto count) { target = count <= 0; };
    record(app_for(rules).add_flag_function(name, set, help), option_kind::flag, rules);
  }

  /// Declares a file's path, which is made absolute so that a resumed run finds the file from any folder.
  void file(char const* name, std::filesystem::path& target, char const* help, option_rules const& rules) {
    value(name, target, "FILE", help, rules)->transform([](std::string const& path) {
      return std::filesystem::absolute(path).string();
    });
  }

  template <class Choice, class Target>
  void choice(char const* name, Target& target, std::map<std::string, Choice> const& choices,
              char const* help, option_rules const& rules = {}) {
    auto const set = [&target, choices](std::string const& word) { target = choices.at(word); };
    record(app_for(rules).add_option_function<std::string>(name, set, help), option_kind::single, rules)
        ->check(CLI::IsMember(choices));
  }

  template <class Duration>
  void seconds(char const* name, Duration& target, char const* help, option_rules const& rules = {}) {
    auto const set = [name, &target](double given) {
      if (!std::isnormal(given) || given < 0 || given > max_seconds)
        throw CLI::ValidationError(name, "give a number of seconds above 0, up to 10000000");
      target = to_duration(given);
    };
    record(app_for(rules).add_option_function<double>(name, set, help), option_kind::single, rules)
        ->type_name("SECONDS");
  }

private:
  [[nodiscard]] bool is_offered(option_rules const& rules) const {
    return rules.on_worker || !table_.is_worker;
  }

  /// Returns the parser that gets an option. The heading appears with its first option.
  CLI::App& app_for(option_rules const& rules) {
    if (!is_offered(rules)) return discarded_;
    if (group_ == nullptr) group_ = table_.command.add_option_group(title_, description_);
    return *group_;
  }

  CLI::Option* record(CLI::Option* added, option_kind kind, option_rules const& rules) {
    table_.by_name.emplace(added->get_name(),
                           declared_option{rules, kind, is_offered(rules) ? added : nullptr});
    return added;
  }

  option_table& table_;
  std::string title_;
  std::string description_;
  CLI::App* group_ = nullptr;
  CLI::App discarded_; ///< It takes the options that the subcommand lacks.
};

} // namespace cli
