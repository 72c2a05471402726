#pragma once

#include <remit/core/detail/loose_json.hpp>
#include <remit/core/detail/strings.hpp>
#include <remit/http/models.hpp>

#include <set>

/// What the wire formats share. Each is a class with `path`, `body(wire_request)`, and members that put a
/// reply together: `add(json)` for each event or for one whole body, `end()` for `[DONE]`, `is_over()`, and
/// `take()`, which throws `passing_fault` unless the server finished the reply.
namespace remit::detail {

/// Some servers send an object where text belongs.
inline std::string arguments_in(json const& value) {
  return value.is_structured() ? dump_json(value) : std::string(text_in(value));
}

/// Servers parse the arguments again, and would refuse the whole conversation over a bad one.
inline std::string_view sendable_arguments(tool_call const& call) {
  return trim(call.arguments).starts_with('{') && json::accept(call.arguments)
             ? std::string_view(call.arguments)
             : "{}";
}

/// An error under HTTP 200, as the status that it would have had.
[[noreturn]] inline void throw_streamed(json const& failure) {
  constexpr std::array<std::pair<std::string_view, long>, 8> by_name{{{"invalid_api_key", 401},
                                                                      {"authentication", 401},
                                                                      {"invalid", 400},
                                                                      {"billing", 402},
                                                                      {"permission", 403},
                                                                      {"not_found", 404},
                                                                      {"request_too_large", 413},
                                                                      {"rate_limit", 429}}};
  auto status = static_cast<long>(count_in(failure, "code"));
  for (auto const& [start, number] : by_name)
    if ((status < 400 || status >= 600) &&
        (text_in(failure, "code").starts_with(start) || text_in(failure, "type").starts_with(start)))
      status = number;
  http::throw_for({status >= 400 && status < 600 ? status : 500}, dump_json(failure));
}

[[noreturn]] inline void throw_cut() {
  throw http::passing_fault("the reply was cut off, or is in another wire format");
}
[[noreturn]] inline void throw_filtered() { throw error("the provider's content filter stopped the reply"); }

/// Some servers report a full context as the reason why a reply ended, and not as an error.
inline void throw_if_context_is_full(std::string_view reason) {
  if (contains(std::array{"model_context_window_exceeded", "context_length_exceeded", "model_length"},
               reason))
    throw context_error(cat("the conversation does not fit the model's context (", reason, ')'));
}

/// One request to write. Tools' schemas and calls' arguments are spliced in as text, which keeps their order.
struct wire_request {
  http::endpoint_settings const& settings;
  model_request const& turn;
  std::set<std::string> const& refused; ///< Optional fields that this server has said no to.
  std::vector<std::string> offered{};   ///< Those that are in this request.
  json fields{{"model", settings.model}, {"stream", true}};

  [[nodiscard]] bool is_for(std::string_view host) const {
    return settings.base_url.starts_with(cat("https://", host, '/'));
  }

  /// Adds a field that the request can do without. Returns false if it has been refused.
  bool offer(std::string const& name, json value) {
    if (refused.contains(name)) return false;
    fields[name] = std::move(value);
    offered.push_back(name);
    return true;
  }

  /// Sends siblings, which start alike, to the same cache.
  void offer_cache_key() {
    auto const& agent = turn.agent;
    auto const key = cat(agent.parent_run_id.empty() ? agent.run_id : agent.parent_run_id, '-', agent.role);
    offer("prompt_cache_key", utf8_prefix(key, 64));
  }

  /// `tool` gets the text of a tool's `name` and `description` fields, and of its schema.
  template <class WriteTool>
  std::string finish(WriteTool tool, std::string_view list, std::vector<std::string> const& entries) {
    if (settings.extra_body.is_object()) fields.merge_patch(settings.extra_body);
    auto body = dump_json(fields);
    body.pop_back();
    std::vector<std::string> tools;
    for (auto const& each : turn.tools)
      tools.push_back(
          tool(cat(R"("name":)", dump_json(each.name), R"(,"description":)", dump_json(each.description)),
               each.parameters));
    if (!tools.empty()) body += cat(R"(,"tools":[)", join(tools, ","), ']');
    return cat(body, ",\"", list, "\":[", join(entries, ","), "]}");
  }
};

} // namespace remit::detail
