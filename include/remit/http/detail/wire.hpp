#pragma once

#include <remit/core/detail/loose_json.hpp>
#include <remit/core/detail/strings.hpp>
#include <remit/http/detail/tool_offer.hpp>
#include <remit/http/models.hpp>

#include <set>

/// Holds what the wire formats share. Each format is a `partial_reply` with `path`, `body(wire_request)`,
/// `add(json)` for each event or for one whole body, and `assemble()`, which fills in the finished reply.
namespace remit::detail {

/// Holds a reply while it arrives. A format that ends with `[DONE]` has its own `end` and `is_over`.
struct partial_reply {
  static void end() {}
  [[nodiscard]] bool is_over() const { return finished; }

  model_reply reply{};
  bool promises_call = false;           ///< The stop reason says that the reply has a tool call.
  bool finished = false;                ///< The server has said that the reply is whole.
  std::optional<std::string> refusal{}; ///< The provider withheld the reply, with this explanation, if any.
};

/// Returns a call's arguments as text. Some servers send an object instead.
inline std::string arguments_in(json const& value) {
  return value.is_structured() ? dump_json(value) : std::string(text_in(value));
}

/// Returns a call's arguments, or `{}` if they are not a JSON object. Servers parse them again, and would
/// refuse the whole conversation over one bad call.
inline std::string_view sendable_arguments(tool_call const& call) {
  std::string_view const text = call.arguments;
  return trim(text).starts_with('{') && json::accept(text) ? text : "{}";
}

/// Returns the JSON text of a tool's fields: its name, its description, and its schema under `schema_field`.
inline std::string fields_of(tool_spec const& tool, std::string_view schema_field) {
  return cat(R"("name":)", dump_json(tool.name), R"(,"description":)", dump_json(tool.description),
             tool.parameters.empty() ? "" : cat(",\"", schema_field, "\":", tool.parameters));
}

inline std::string data_url(image const& picture) {
  return cat("data:", picture.media_type, ";base64,", picture.base64);
}

/// Throws for an error that arrived under HTTP 200, as if it had come with its usual status.
[[noreturn]] inline void throw_streamed(json const& failure) {
  constexpr std::array<std::pair<std::string_view, long>, 8> by_name{{{"rate_limit", 429},
                                                                      {"invalid_api_key", 401},
                                                                      {"authentication", 401},
                                                                      {"invalid", 400},
                                                                      {"billing", 402},
                                                                      {"permission", 403},
                                                                      {"not_found", 404},
                                                                      {"request_too_large", 413}}};
  auto status =
      parse_number<long>(text_in(failure, "code")).value_or(static_cast<long>(count_in(failure, "code")));
  for (auto const& [start, number] : by_name)
    if ((status < 400 || status >= 600) &&
        (text_in(failure, "code").starts_with(start) || text_in(failure, "type").starts_with(start)))
      status = number;
  throw failed_response({status >= 400 && status < 600 ? status : 500}, dump_json(failure));
}

/// Throws `context_error` if a reply ended because the context is full. Some servers report that as a stop
/// reason, and not as an error.
inline void throw_if_context_is_full(std::string_view reason) {
  if (contains(std::array{"model_context_window_exceeded", "context_length_exceeded", "model_length"},
               reason))
    throw context_error(cat("the conversation does not fit the model's context (", reason, ')'));
}

/// Builds the body of one request. Tools' schemas and calls' arguments are spliced in as text, which keeps
/// the order of their fields.
struct wire_request {
  http::endpoint_settings const& settings;
  model_request const& turn;
  std::set<std::string> const& refused; ///< The keys of the features that this server has refused.
  request_features features{settings, refused};
  tool_offer offer{};
  std::vector<std::string> tools{}; ///< The JSON text of each tool.
  json fields{{"model", settings.model}, {"stream", true}};

  /// Adds a field that the request can do without. Returns false if the server refuses that field.
  bool add_optional(std::string const& name, json value) {
    if (!features.use(name)) return false;
    fields[name] = std::move(value);
    return true;
  }

  /// Returns the tools to send, to a server that takes at most `most`.
  std::vector<tool_spec> const& offer_tools(std::size_t most = npos) {
    offer = {turn.tools, features, most};
    return offer.tools();
  }

  /// Tells whether the turn wants a tool that is offered by its own name.
  [[nodiscard]] bool offers_wanted_tool() const {
    return !turn.wanted_tool.empty() &&
           (turn.tools.empty() || std::ranges::count(offer.tools(), turn.wanted_tool, &tool_spec::name) > 0);
  }

  /// Returns a message's text, and its images as `write` gives them. The text has a note for each image that
  /// the server refuses.
  std::pair<std::string, json> content_of(message const& entry, auto write) {
    std::pair content{entry.text, json::array()};
    for (auto const& picture : entry.images)
      if (features.use(quirks::images) && features.use(quirks::image, picture.base64))
        content.second.push_back(write(picture));
      else
        content.first += "\n[An image is left out here, because the model's server refused it.]";
    return content;
  }

  /// Adds a key that sends siblings to the same prompt cache, since their prompts start alike.
  void add_cache_key() {
    auto const& agent = turn.agent;
    auto const key = cat(agent.parent_run_id.empty() ? agent.run_id : agent.parent_run_id, '-', agent.role);
    add_optional("prompt_cache_key", utf8_prefix(key, 64));
  }

  /// Returns the body, with `entries` in the field `list`.
  std::string finish(std::string_view list, std::vector<std::string> const& entries) {
    if (settings.extra_body.is_object()) fields.merge_patch(settings.extra_body);
    auto body = dump_json(fields);
    body.pop_back();
    if (!tools.empty()) body += cat(R"(,"tools":[)", join(tools, ","), ']');
    return cat(body, ",\"", list, "\":[", join(entries, ","), "]}");
  }
};

} // namespace remit::detail
