#pragma once

#include <remit/core/environment.hpp>
#include <remit/http/detail/web_address.hpp>
#include <remit/http/models.hpp>

namespace remit::detail {

/// Holds the key that an endpoint sends.
struct credential {
  std::string key;
  std::string advice; ///< Says where the key came from, or why there is none, if the server refuses.
};

inline std::string trimmed_variable(char const* name) {
  return std::string(trim(environment_variable(name)));
}

inline credential credential_in(std::string const& variable) {
  auto key = trimmed_variable(variable.c_str());
  if (!key.empty())
    return {std::move(key), cat("the key came from ", variable, ", which --api-key-env names")};
  // A name in any other form is likely to be the key itself, and so is not repeated.
  bool const is_usual_name = variable.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == npos;
  throw error(is_usual_name ? cat(variable, " is not set, and --api-key-env names it")
                            : "--api-key-env takes the name of a variable that is set, and not a key");
}

/// Chooses the key for `settings.base_url`. A key that is merely in the environment was put there for one
/// server, and goes to no other.
inline credential credential_for(http::wire_format format, http::endpoint_settings const& settings) {
  if (settings.api_key) {
    std::string key(trim(*settings.api_key));
    std::string advice = key.empty() ? "no key was sent, because api_key is empty" : "";
    return {std::move(key), std::move(advice)};
  }
  if (!settings.api_key_env.empty()) return credential_in(settings.api_key_env);

  constexpr auto remedy = "; name the variable that holds this server's key with --api-key-env NAME "
                          "(api_key_env in a program)";
  auto const* const variable = key_variable(format);
  auto key = trimmed_variable(variable);
  if (!http::same_origin(settings.base_url, provider_url(format)) &&
      !http::same_origin(settings.base_url, trimmed_variable(base_url_variable(format))))
    return {"", cat("no key was sent, because ", variable, " goes only to ",
                    web_address(provider_url(format)).host(), " or to the server in ",
                    base_url_variable(format), remedy)};
  if (key.empty()) return {"", cat("no key was sent, because ", variable, " is not set", remedy)};
  return {std::move(key), cat("the key came from ", variable, remedy)};
}

} // namespace remit::detail
