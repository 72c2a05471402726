#pragma once

#include "settings_file.hpp"

#include <CLI/CLI.hpp>

#include <functional>
#include <map>

namespace cli {

enum class option_kind { flag, single, repeated };

/// Says whether a resumed run keeps an option that is not given anew.
enum class on_resume {
  keep,
  drop,
  keep_unless_secret, ///< The value is a URL, and is not kept if it may have a key in it.
};

/// An endpoint's options are stored and replaced together, so that no key goes to another server.
enum class endpoint_part { none, format, url, key };

/// Says where an option may come from, besides the command line of `run` and `resume`.
struct option_rules {
  bool on_worker = false; ///< `remit worker` has the option too.
  on_resume resume = on_resume::keep;
  bool adds_up = false; ///< The values in the user's config count as well as the flags, and come first.
  bool is_path = false; ///< In the user's config, a relative value starts from that file's folder.
  endpoint_part endpoint{};
  std::string if_empty{}; ///< The complaint about an empty list in a config, if that is a mistake.
  std::string table{};    ///< The config's table whose entries are `NAME=VALUE` values of the option.

  /// Tells whether `KEY = "value"` below `[checks]` is a check, although KEY is the option's name.
  std::function<bool(std::string const& value)> may_name_check{};

  /// Applies the value in a repository's config. If this is empty, a repository cannot set the option.
  std::function<void(setting const&)> from_repository{};
};

struct declared_option {
  option_rules rules;
  option_kind kind;
  CLI::Option* flag; ///< Null if the subcommand lacks the option.
};

/// Holds the options that a config file can give, as one subcommand has them. options.cpp declares them.
struct option_table {
  CLI::App& command;
  bool is_worker = false;
  std::map<std::string, declared_option> by_name{};
};

} // namespace cli
