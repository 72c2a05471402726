#pragma once

#include <remit/core/environment.hpp>
#include <remit/http/detail/web_address.hpp>
#include <remit/http/models.hpp>

namespace remit::detail {

/// Holds the key that an endpoint sends.
struct credential {
  std::string key;
  std::string advice;  ///< Says where the key came from, or why there is none, if the server refuses.
  std::string token{}; ///< A bearer token, which Anthropic's format may send beside its key.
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
  if (settings.token) return {};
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
  if (auto token = trimmed_variable(http::anthropic_token_variable);
      format == http::wire_format::anthropic && !token.empty())
    return {std::move(key), cat("the token came from ", http::anthropic_token_variable, remedy),
            std::move(token)};
  if (key.empty()) return {"", cat("no key was sent, because ", variable, " is not set", remedy)};
  return {std::move(key), cat("the key came from ", variable, remedy)};
}

inline std::string header_name(std::string_view line) { return lowercase(take_until(line, ':')); }

/// Throws unless `line` has the form `Name: value`. The error leaves the line out, since it may be secret.
inline void check_header(std::string_view line) {
  auto const name = line.substr(0, line.find(':'));
  auto const fits_name = [](char c) {
    return is_alphanumeric(c) || contains(std::string_view("-_.!#$%&'*+^`|~"), c);
  };
  if (name.empty() || name == line || !std::ranges::all_of(name, fits_name))
    throw error("a header must have the form 'Name: value'");
  if (line.find_first_of(std::string_view("\r\n\0", 3)) != npos)
    throw error(cat("the header ", name, " has a line break in it"));
}

/// Returns the headers of a request. A header that the settings give replaces any earlier one of its name.
inline std::vector<std::string> headers_for(http::wire_format format, http::endpoint_settings const& settings,
                                            credential const& auth) {
  bool const is_anthropic = format == http::wire_format::anthropic;
  std::vector<std::string> headers{"Content-Type: application/json"};
  if (is_anthropic) headers.emplace_back("anthropic-version: 2023-06-01");
  if (!auth.key.empty())
    headers.push_back(cat(is_anthropic ? "x-api-key: " : "Authorization: Bearer ", auth.key));
  if (!auth.token.empty()) headers.push_back("Authorization: Bearer " + auth.token);
  for (auto const& line : settings.headers) {
    std::erase_if(headers,
                  [&](std::string const& earlier) { return header_name(earlier) == header_name(line); });
    headers.push_back(line);
  }
  return headers;
}

} // namespace remit::detail
