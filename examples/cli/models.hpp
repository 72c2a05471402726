#pragma once

#include <remit/http/models.hpp>
#include <remit/model/router.hpp>

#include <set>

namespace cli {

/// Holds the flags about models, as they were typed.
struct model_arguments {
  std::optional<remit::http::wire_format> format{};
  remit::http::endpoint_settings endpoint{};
  std::vector<std::string> names{};
  /// These are the `names` that are not from the config file, which may name the roles of any team.
  std::vector<std::string> typed_names{};
  std::vector<std::string> prices{};
  std::vector<std::string> contexts{};
};

/// Returns the key that `--api-key-env` names, if there is one that agents and hooks must not see.
std::vector<std::string> secrets_in(model_arguments const& given);

/// Returns each agent's model. Throws `remit::error`, saying what to type, if the flags do not fit `roles`.
/// `requested` has the models that agent files ask for, by role. One that cannot be used gets only a note.
remit::model_router choose_models(model_arguments const& given, std::set<std::string> const& roles,
                                  std::map<std::string, std::string> const& requested, bool needs_prices);

} // namespace cli
