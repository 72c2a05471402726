#pragma once

#include "run.hpp"

#include <CLI/CLI.hpp>

namespace cli {

/// Adds the options that `run` and `resume` share.
void add_run_flags(CLI::App& command, run_arguments& arguments);

/// Adds those of them that `worker` has.
void add_worker_flags(CLI::App& command, run_arguments& arguments);

/// Lists the values of `--api`.
std::map<std::string, remit::http::wire_format> const& wire_formats();

enum class option_kind { flag, single, repeated };

/// Lists the options that a config file can give, by name.
std::map<std::string, option_kind> const& stored_options();

/// Tells whether `name` is one of the `stored_options` that `command` has.
bool has_option(CLI::App& command, std::string const& name);

/// The options that were given and that a resumed run keeps, by name.
remit::json kept_flags(CLI::App& command);

/// If `kept` names a key, adds the endpoint that `command` now has, which may come from a config file. A
/// resumed run can then tell which server the key was for.
void keep_endpoint_with_key(CLI::App& command, remit::json& kept);

/// A stored option cannot be used.
class setting_error : public remit::error {
public:
  setting_error(std::string const& name, std::string const& reason)
      : error(reason), name_(std::make_shared<std::string const>(name)) {}

  [[nodiscard]] std::string const& name() const { return *name_; }

private:
  std::shared_ptr<std::string const> name_;
};

/// Gives each option that has not been given yet its `values`, by name. Those that are `additive` get them in
/// any case, before their own. Throws `setting_error` for a bad name or value.
void set_flags(CLI::App& command, remit::json const& values, std::set<std::string> const& additive = {});

} // namespace cli
