#pragma once

#include <remit/http/detail/wire.hpp>

namespace remit::detail {

/// Speaks OpenAI's Responses API. Nothing is stored at the server, so each turn's items are sent back
/// unchanged.
class responses_wire : public partial_reply {
public:
  static constexpr std::string_view path = "/responses";

  static std::string body(wire_request& request) {
    request.fields["store"] = false;
    request.add_optional("include", json::array({"reasoning.encrypted_content"}));
    request.add_cache_key();
    if (auto const most = request.settings.max_output_tokens; most > 0)
      request.fields["max_output_tokens"] = most;
    if (auto const& effort = request.settings.effort; !effort.empty())
      request.fields["reasoning"]["effort"] = effort;

    std::vector<std::string> items;
    for (auto const& entry : request.turn.messages)
      if (entry.from == speaker::system)
        request.fields["instructions"] = entry.text;
      else
        for (auto const& item : write(entry, request)) items.push_back(dump_json(item));
    // Left to itself, the server would make the schema strict, and so every field required.
    for (auto const& tool : request.offer_tools())
      request.tools.push_back(
          cat(R"({"type":"function","strict":false,)", fields_of(tool, "parameters"), '}'));
    if (request.offers_wanted_tool())
      request.add_optional("tool_choice", {{"type", "function"}, {"name", request.turn.wanted_tool}});
    return request.finish("input", items);
  }

  void add(json const& event) {
    auto const type = text_in(event, "type");
    auto const& response = type.empty() ? event : field_of(event, "response");
    if (auto const& failure = field_of(response, "error"); !failure.is_null()) throw_streamed(failure);
    if (type == "error" || type == "response.failed") throw_streamed(event);
    if (type == "response.output_item.done") items_.push_back(field_of(event, "item"));

    auto status = type.empty() ? text_in(response, "status") : type;
    consume_prefix(status, "response.");
    if (status != "completed" && status != "incomplete") return;
    auto const reason = text_in(response, "incomplete_details", "reason");
    if (reason == "content_filter") refusal.emplace();
    throw_if_context_is_full(reason);
    if (auto const& output = field_of(response, "output"); output.is_array() && output.size() > items_.size())
      items_ = output;
    auto const& usage = field_of(response, "usage");
    reply.usage = {count_in(usage, "input_tokens"), count_in(usage, "output_tokens"),
                   count_in(usage, "input_tokens_details", "cached_tokens"),
                   count_in(usage, "input_tokens_details", "cache_write_tokens")};
    reply.cut_short = status == "incomplete" || text_in(response, "status") == "incomplete";
    finished = true;
  }

  void assemble() {
    for (auto const& item : items_) {
      if (text_in(item, "type") == "function_call")
        reply.calls.push_back({std::string(text_in(item, "call_id")), std::string(text_in(item, "name")),
                               arguments_in(field_of(item, "arguments"))});
      if (text_in(item, "type") == "message")
        for (auto const& part : field_of(item, "content"))
          reply.text.append(text_in(part, "text")).append(text_in(part, "refusal"));
    }
    // The server refuses reasoning that is sent back without the item that it led to.
    if (!reply.cut_short && (!reply.text.empty() || !reply.calls.empty()))
      reply.extra["responses"] = self_contained(std::move(items_));
  }

private:
  /// Drops reasoning that came without its content, and the ids of the items after it. The server would try
  /// to look those up, and it has stored nothing.
  static json self_contained(json items) {
    auto kept = json::array();
    bool has_dropped = false;
    for (auto& item : items) {
      bool const lacks_content = text_in(item, "type") == "reasoning" &&
                                 text_in(item, "encrypted_content").empty() &&
                                 field_of(item, "content").empty();
      has_dropped = has_dropped || lacks_content;
      if (lacks_content || !item.is_object()) continue;
      if (has_dropped && text_in(item, "type") != "reasoning") item.erase("id");
      kept.push_back(std::move(item));
    }
    return kept;
  }

  /// Returns a reply's items without the reasoning that the server refuses, such as another account's.
  static json sendable_items(json items, request_features& features) {
    for (auto& item : items)
      if (text_in(item, "type") == "reasoning" && !features.use(quirks::thinking, dump_json(item)))
        item = {{"type", "reasoning"}};
    return self_contained(std::move(items));
  }

  static json write(message const& entry, wire_request& request) {
    auto [text, content] = request.content_of(entry, [](image const& picture) {
      return json{{"type", "input_image"}, {"image_url", data_url(picture)}, {"detail", "auto"}};
    });
    if (content.empty())
      content = text;
    else if (!text.empty())
      content.insert(content.begin(), json{{"type", "input_text"}, {"text", text}});
    if (entry.from == speaker::tool)
      return json::array(
          {{{"type", "function_call_output"}, {"call_id", entry.call_id}, {"output", content}}});
    auto items = field_of(entry.extra, "responses");
    if (items.is_array()) {
      items = sendable_items(std::move(items), request.features);
    } else {
      items = json::array();
      if (entry.from == speaker::user)
        items.push_back({{"role", "user"}, {"content", content}});
      else if (!entry.text.empty())
        items.push_back({{"type", "message"},
                         {"role", "assistant"},
                         {"content", json::array({{{"type", "output_text"}, {"text", entry.text}}})}});
      for (std::size_t count = 0; count < entry.calls.size(); ++count)
        items.push_back({{"type", "function_call"}});
    }
    auto call = entry.calls.begin();
    for (auto& item : items)
      if (text_in(item, "type") == "function_call" && call != entry.calls.end()) {
        item.update({{"call_id", call->id}, {"name", call->name}, {"arguments", sendable_arguments(*call)}});
        ++call;
      }
    return items;
  }

  json items_ = json::array();
};

} // namespace remit::detail
