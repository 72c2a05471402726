#pragma once

#include <remit/http/models.hpp>
#include <remit/model/router.hpp>

#include <set>

namespace cli {

/// Holds the flags about models, as they were typed. A value in the first seven lists may start with `ROLE=`
/// or
/// `@ID=`.
struct model_arguments {
  std::vector<std::string> names{};
  std::vector<std::string> formats{};
  std::vector<std::string> urls{};
  std::vector<std::string> key_variables{};
  std::vector<std::string> headers{};
  std::vector<std::string> extra_bodies{};
  std::vector<std::string> efforts{};
  std::vector<std::string> prices{};
  std::vector<std::string> contexts{};
  remit::http::endpoint_settings endpoint{}; ///< The settings that all endpoints share.
  /// These are the roles that are named outside the config file, which may name the roles of any team.
  std::set<std::string> typed_roles{};
};

/// Returns the wire formats, by their names in `--api`.
std::map<std::string, remit::http::wire_format> const& wire_formats();

/// Splits `ROLE=VALUE`. The role is empty for a bare value, such as a URL or a header that has `=` in it.
std::pair<std::string, std::string> split_role(std::string const& given);

/// Returns the roles, and the `@ID`s, that the flags name.
std::set<std::string> roles_named_in(model_arguments const& given);

/// Returns the keys and the headers' values that agents and hooks must not see.
std::vector<std::string> secrets_in(model_arguments const& given);

/// Returns what the prices leave to be assumed about the cached tokens that were `used`, or an empty string.
std::string price_assumption(model_arguments const& given, remit::token_usage const& used);

/// Returns each agent's model. Throws `remit::error`, saying what to type, if the flags do not fit `roles`.
/// `requested` has the models that agent files ask for, by role. One that cannot be used gets only a note.
remit::model_router choose_models(model_arguments const& given, std::set<std::string> const& roles,
                                  std::map<std::string, std::string> const& requested, bool needs_prices);

} // namespace cli
