#pragma once

#include <remit/http/models.hpp>
#include <remit/model/router.hpp>

#include <set>

namespace cli {

/// The flags about models, as they were typed.
struct model_arguments {
  std::optional<remit::http::wire_format> format{};
  remit::http::endpoint_settings endpoint{};
  std::vector<std::string> names{};
  std::vector<std::string>
      typed_names{}; ///< Those that are not from the config file, which serves every team.
  std::vector<std::string> prices{};
  std::vector<std::string> contexts{};
};

/// Returns the key that `--api-key-env` names, if there is one that agents and hooks must not see.
std::vector<std::string> secrets_in(model_arguments const& given);

/// Throws `remit::error`, saying what to type, if the flags do not make sense for a team with these `roles`.
/// `wishes` are agent files' models, by role;
/// one that cannot be had costs only a note.
remit::model_router choose_models(model_arguments const& given, std::set<std::string> const& roles,
                                  std::map<std::string, std::string> const& wishes, bool needs_prices);

} // namespace cli
