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

model_traits traits_of(std::string const& model, model_arguments const& given, bool needs_prices) {
  auto traits = given.endpoint.traits;
  for (auto const size : numbers_for(model, by_key(given.contexts), 1, 1, "--context-tokens takes a number"))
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

/// Chooses the format for a model when no URL is given. The model's name says who made it, and the
/// environment says where that maker's models are served.
http::wire_format format_without_url(std::string const& model) {
  using enum http::wire_format;
  auto const [named, other] = model.starts_with("claude") ? std::pair{anthropic, openai_responses}
                                                          : std::pair{openai_responses, anthropic};
  // A gateway serves other makers' models too.
  bool const has_only_other =
      is_set(base_url_variable(other)) && !is_set(base_url_variable(named)) && !is_set(key_variable(named));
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

/// Tells whether the requests would go to the format's maker, which serves nobody without a key.
bool lacks_key(http::wire_format format, http::endpoint_settings const& settings) {
  return settings.base_url.empty() && settings.api_key_env.empty() && !is_set(base_url_variable(format)) &&
         !is_set(key_variable(format));
}

/// Tells whether `name` is an alias that agent files use. Only the operator can say which model it means.
bool is_alias(std::string const& name) {
  return name == "haiku" || name == "sonnet" || name == "opus" || name == "fable";
}

/// Returns the model that an agent file asks for. Throws if that is not a model of the operator's provider.
std::string model_meant_by(std::string wanted, keyed const& names, model_arguments const& given) {
  if (is_alias(wanted)) {
    if (!names.contains(wanted)) throw error("say which it is with --model " + wanted + "=NAME");
    return names.at(wanted);
  }
  auto const& url = given.endpoint.base_url;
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

std::vector<std::string> secrets_in(model_arguments const& given) {
  auto const key = boost::algorithm::trim_copy(environment_variable(given.endpoint.api_key_env.c_str()));
  return http::is_placeholder(key) ? std::vector<std::string>() : std::vector{key};
}

model_router choose_models(model_arguments const& given, std::set<std::string> const& roles,
                           keyed const& requested, bool needs_prices) {
  auto names = by_key(given.names);
  if (names[""].empty())
    throw error(
        "no model is set. Give --model NAME, and --base-url URL unless it is OpenAI's or Anthropic's.\nTo keep the choice, write model = \"NAME\" in " +
        user_config_path().string());

  // With no URL, one run can use both providers. Models at one endpoint share its connections.
  std::map<http::wire_format, http::endpoint> endpoints;
  auto const format_of = [&](std::string const& name) {
    return given.format.value_or(default_format(given.endpoint.base_url, name));
  };
  auto const model_named = [&](std::string const& name) {
    auto settings = given.endpoint;
    settings.model = name;
    auto const format = format_of(name);
    // The key that was named is for the main model's provider.
    if (format != format_of(names[""])) settings.api_key_env.clear();
    if (lacks_key(format, settings))
      throw error(std::string(key_variable(format)) +
                  " is not set; set it, or give --base-url URL for a local server");
    return endpoints.try_emplace(format, format, settings)
        .first->second.with_model(name, traits_of(name, given, needs_prices));
  };
  model_router router{model_named(names[""])};
  for (auto const& [key, name] : names) {
    if (key.starts_with('@')) {
      router.agents.emplace(key.substr(1), model_named(name));
    } else if (roles.contains(key)) {
      router.roles.emplace(key, model_named(name));
    } else if (!key.empty() && !is_alias(key)) {
      auto const problem = "--model names the role '" + key + "'; the roles are " + dump_json(roles);
      if (std::ranges::any_of(given.typed_names,
                              [prefix = key + '='](auto const& each) { return each.starts_with(prefix); }))
        throw error(problem);
      note(problem);
    }
  }
  std::set<std::string> unmet;
  for (auto const& [role, wanted] : requested) {
    try {
      if (!router.roles.contains(role))
        router.roles.emplace(role, model_named(model_meant_by(wanted, names, given)));
    } catch (error const& failure) {
      if (unmet.insert(wanted).second)
        note("roles that ask for '" + wanted + "' get the run's model: " + failure.what());
    }
  }
  return router;
}

} // namespace cli
