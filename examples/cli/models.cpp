#include "models.hpp"

#include "config.hpp"

#include <remit/core/environment.hpp>

#include <boost/algorithm/string/trim.hpp>

#include <charconv>
#include <cmath>

namespace cli {
namespace {

using namespace remit;
using keyed = std::map<std::string, std::string>;

/// Splits each `KEY=VALUE`, and puts a bare `VALUE` under the empty key. The last value of a key counts.
keyed by_key(std::vector<std::string> const& given) {
  keyed values;
  for (auto const& each : given) {
    auto const equals = each.find('=');
    values[equals == std::string::npos ? "" : each.substr(0, equals)] = each.substr(equals + 1);
  }
  return values;
}

/// Returns the values that a flag gives for exactly this role, or its bare values if the role is empty.
std::vector<std::string> values_for(std::string const& role, std::vector<std::string> const& given) {
  std::vector<std::string> values;
  for (auto const& each : given)
    if (auto [named, value] = split_role(each); named == role) values.push_back(std::move(value));
  return values;
}

/// Returns the last value that a flag gives for this role, or else `otherwise`.
std::string value_for(std::string const& role, std::vector<std::string> const& given,
                      std::string const& otherwise = "") {
  auto const values = values_for(role, given);
  return values.empty() ? otherwise : values.back();
}

/// Returns the comma-separated numbers that a flag gives for this model, or else for all, if there are any.
std::vector<double> numbers_for(std::string const& model, keyed const& values, std::size_t least,
                                std::size_t most, std::string const& usage) {
  auto const found = values.find(values.contains(model) ? model : "");
  if (found == values.end()) return {};
  auto const wrong = [&] { return error(usage + ", not '" + found->second + "'"); };
  std::vector<double> numbers;
  auto const* const end = found->second.data() + found->second.size();
  for (auto const* at = found->second.data();;) {
    auto const [next, failure] = std::from_chars(at, end, numbers.emplace_back());
    if (failure != std::errc{} || !std::isfinite(numbers.back()) || numbers.back() < 0 ||
        numbers.back() > 1e12 || (next != end && *next != ','))
      throw wrong();
    if (next == end) break;
    at = next + 1;
  }
  if (numbers.size() < least || numbers.size() > most) throw wrong();
  return numbers;
}

model_traits traits_of(std::string const& role, std::string const& model, model_arguments const& given,
                       bool needs_prices) {
  auto traits = given.endpoint.traits;
  auto const contexts = by_key(given.contexts);
  auto const& key = !role.empty() && contexts.contains(role) ? role : model;
  for (auto const size : numbers_for(key, contexts, 1, 1, "--context-tokens takes a number"))
    traits.context_tokens = static_cast<std::uint64_t>(size);
  auto const prices = numbers_for(model, by_key(given.prices), 2, 4,
                                  "--price takes IN,OUT[,CACHED[,WRITTEN]] for a million tokens");
  auto const at = [&](std::size_t index) {
    return index < prices.size() ? std::optional(prices[index]) : std::nullopt;
  };
  if (!prices.empty())
    traits.prices = {prices[0], prices[1], at(2), at(3)};
  else if (needs_prices)
    throw error("the cost cannot be counted without --price " + model + "=IN,OUT");
  else if (!given.prices.empty())
    note("the cost leaves out " + model + ", which has no price");
  return traits;
}

bool is_set(char const* variable) { return !environment_variable(variable).empty(); }

bool has_usual_key(http::wire_format format) {
  return is_set(key_variable(format)) ||
         (format == http::wire_format::anthropic && is_set(http::anthropic_token_variable));
}

/// Chooses the format for a model when no URL is given. The model's name says who made it, and the
/// environment says where that maker's models are served.
http::wire_format format_without_url(std::string const& model) {
  using enum http::wire_format;
  auto const [named, other] = model.starts_with("claude") ? std::pair{anthropic, openai_responses}
                                                          : std::pair{openai_responses, anthropic};
  // A gateway serves other makers' models too.
  bool const has_only_other =
      is_set(base_url_variable(other)) && !is_set(base_url_variable(named)) && !has_usual_key(named);
  if ((has_only_other ? other : named) == anthropic) return anthropic;
  auto const url = environment_variable(base_url_variable(openai_responses));
  return url.empty() || http::same_origin(url, provider_url(openai_responses)) ? openai_responses
                                                                               : openai_chat;
}

http::wire_format default_format(std::string const& url, std::string const& model) {
  using enum http::wire_format;
  if (url.empty()) return format_without_url(model);
  if (http::same_origin(url, provider_url(anthropic)) ||
      url == environment_variable(base_url_variable(anthropic)))
    return anthropic;
  return http::same_origin(url, provider_url(openai_responses)) ? openai_responses : openai_chat;
}

/// Says where a role's requests go, and what goes only there.
struct server {
  std::string url;
  http::wire_format format;
  std::string key_variable{};
  std::vector<std::string> headers{};
  std::vector<std::string> extra_bodies{};

  auto operator<=>(server const&) const = default;

  [[nodiscard]] std::string effective_url() const {
    auto const chosen = url.empty() ? environment_variable(base_url_variable(format)) : url;
    return chosen.empty() ? provider_url(format) : chosen;
  }
};

/// Returns the server of `model` in this role. The run's own key, headers and extra fields go with it only if
/// it is the main model's server too.
server server_for(std::string const& role, std::string const& model, model_arguments const& given) {
  auto const own_url = value_for(role, given.urls);
  auto const url = own_url.empty() ? value_for("", given.urls) : own_url;
  auto const format = value_for(role, given.formats, own_url.empty() ? value_for("", given.formats) : "");
  server found{url, format.empty() ? default_format(url, model) : wire_formats().at(format)};
  if (!role.empty())
    if (auto const main = server_for("", by_key(given.names)[""], given);
        http::same_origin(main.effective_url(), found.effective_url()))
      found = {found.url, found.format, main.key_variable, main.headers, main.extra_bodies};
  found.key_variable = value_for(role, given.key_variables, found.key_variable);
  std::ranges::copy(values_for(role, given.headers), std::back_inserter(found.headers));
  std::ranges::copy(values_for(role, given.extra_bodies), std::back_inserter(found.extra_bodies));
  return found;
}

http::endpoint connect_to(server const& where, std::string const& model, http::endpoint_settings settings) {
  // The format's maker serves nobody without a key.
  if (where.url.empty() && where.key_variable.empty() && http::secrets_in_headers(where.headers).empty() &&
      !is_set(base_url_variable(where.format)) && !has_usual_key(where.format))
    throw error(std::string(key_variable(where.format)) +
                " is not set; set it, or give --base-url URL for a local server");
  settings.model = model;
  settings.base_url = where.url;
  settings.api_key_env = where.key_variable;
  settings.headers = where.headers;
  for (auto const& fields : where.extra_bodies) settings.extra_body.update(parse_json(fields), true);
  return {where.format, std::move(settings)};
}

/// Tells whether `name` is an alias that agent files use. Only the operator can say which model it means.
bool is_alias(std::string const& name) {
  return name == "haiku" || name == "sonnet" || name == "opus" || name == "fable";
}

/// Returns the model that an agent file asks for. Throws if that is not a model of the operator's provider.
std::string model_meant_by(std::string wanted, keyed const& names, std::string const& url) {
  if (is_alias(wanted)) {
    if (!names.contains(wanted)) throw error("say which it is with --model " + wanted + "=NAME");
    return names.at(wanted);
  }
  if (!url.empty()) return wanted;
  auto const format = format_without_url(names.at(""));
  // At a gateway, a maker's name may be part of a model's.
  bool const is_gateway = format == http::wire_format::openai_chat;
  if (!is_gateway && (wanted.starts_with("openai/") || wanted.starts_with("anthropic/")))
    wanted.erase(0, wanted.find('/') + 1);
  if ((!is_gateway && wanted.find('/') != std::string::npos) || format_without_url(wanted) != format)
    throw error("it is another provider's");
  return wanted;
}

} // namespace

std::map<std::string, http::wire_format> const& wire_formats() {
  using enum http::wire_format;
  static std::map<std::string, http::wire_format> const formats{
      {"openai-chat", openai_chat}, {"openai-responses", openai_responses}, {"anthropic", anthropic}};
  return formats;
}

std::pair<std::string, std::string> split_role(std::string const& given) {
  auto const end = given.find_first_of("=:{");
  if (end == std::string::npos || given[end] != '=') return {"", given};
  return {given.substr(0, end), given.substr(end + 1)};
}

std::set<std::string> roles_named_in(model_arguments const& given) {
  std::set<std::string> roles;
  for (auto const& [role, name] : by_key(given.names)) roles.insert(role);
  for (auto const* const values : {&given.formats, &given.urls, &given.key_variables, &given.headers,
                                   &given.extra_bodies, &given.efforts})
    for (auto const& each : *values) roles.insert(split_role(each).first);
  roles.erase("");
  return roles;
}

std::vector<std::string> secrets_in(model_arguments const& given) {
  std::vector<std::string> headers;
  for (auto const& each : given.headers) headers.push_back(split_role(each).second);
  auto secrets = http::secrets_in_headers(headers);
  auto variables = given.key_variables;
  variables.emplace_back(http::anthropic_token_variable);
  for (auto const& each : variables)
    if (auto key = boost::algorithm::trim_copy(environment_variable(split_role(each).second.c_str()));
        !http::is_placeholder(key))
      secrets.push_back(std::move(key));
  return secrets;
}

std::string price_assumption(model_arguments const& given, token_usage const& used) {
  for (auto const& [model, price] : by_key(given.prices))
    if (auto const count = std::ranges::count(price, ',') + 1;
        (count < 3 && used.cache_read_tokens > 0) || (count < 4 && used.cache_write_tokens > 0))
      return ", assuming the price of input for cached tokens that --price gives no rate for";
  return "";
}

model_router choose_models(model_arguments const& given, std::set<std::string> const& roles,
                           keyed const& requested, bool needs_prices) {
  auto names = by_key(given.names);
  if (names[""].empty())
    throw error(
        "no model is set. Give --model NAME, and --base-url URL unless it is OpenAI's or Anthropic's.\nTo keep the choice, write model = \"NAME\" in " +
        user_config_path().string());

  // Models at one server share its connections, and its pauses for a rate limit.
  std::map<server, http::endpoint> endpoints;
  auto const model_for = [&](std::string const& role, std::string const& name) {
    auto const where = server_for(role, name, given);
    if (!endpoints.contains(where)) endpoints.emplace(where, connect_to(where, name, given.endpoint));
    return endpoints.at(where)
        .with_model(name, traits_of(role, name, given, needs_prices))
        .with_effort(value_for(role, given.efforts, value_for("", given.efforts)));
  };
  model_router router{model_for("", names[""])};
  auto named = roles_named_in(given);
  // The key of a context's size may be a model's name instead.
  for (auto const& [key, size] : by_key(given.contexts))
    if (roles.contains(key)) named.insert(key);
  for (auto const& key : named) {
    auto const& name = names.at(names.contains(key) ? key : "");
    if (key.starts_with('@')) {
      router.agents.emplace(key.substr(1), model_for(key, name));
    } else if (roles.contains(key)) {
      router.roles.emplace(key, model_for(key, name));
    } else if (!is_alias(key) || !names.contains(key)) {
      // What comes before `=` in another option may be part of a key, and so is not repeated.
      auto const problem = (names.contains(key) ? "--model names the role '" + key + '\''
                                                : "an option of the form ROLE=VALUE names an unknown role") +
                           "; the roles are " + dump_json(roles);
      if (given.typed_roles.contains(key)) throw error(problem);
      note(problem);
    }
  }
  std::set<std::string> unmet;
  for (auto const& [role, wanted] : requested) {
    try {
      auto const url = value_for(role, given.urls, value_for("", given.urls));
      if (!names.contains(role))
        router.roles.insert_or_assign(role, model_for(role, model_meant_by(wanted, names, url)));
    } catch (error const& failure) {
      if (unmet.insert(wanted).second)
        note("roles that ask for '" + wanted + "' get the run's model: " + failure.what());
    }
  }
  return router;
}

} // namespace cli
