#pragma once

#include <remit/http/detail/wire.hpp>

#include <map>

namespace remit::detail {

/// Speaks Anthropic's Messages API. A turn's blocks are sent back unchanged, because thinking is signed. A
/// tool call is never forced, because current models refuse that.
class anthropic_wire : public partial_reply {
public:
  static constexpr std::string_view path = "/messages";

  static std::string body(wire_request& request) {
    auto const most = request.settings.max_output_tokens;
    auto const share = request.settings.traits.context_tokens / 5; // A conversation leaves this much free.
    request.fields["max_tokens"] =
        most > 0 ? most : std::min<std::uint64_t>(share > 0 ? share : 32'000, 32'000);
    if (auto const& effort = request.settings.effort; !effort.empty())
      request.fields["output_config"]["effort"] = effort;
    // The top-level cache mark follows the conversation's end. The mark on the system prompt serves siblings.
    json const mark{{"type", "ephemeral"}};
    request.add_optional("cache_control", mark);

    // Results, and any text after them, make one user turn.
    std::vector<std::string> turns;
    std::vector<std::string> blocks;
    auto const messages = request.turn.messages;
    for (std::size_t at = 0; at < messages.size(); ++at) {
      auto const& entry = messages[at];
      if (entry.from == speaker::system) {
        request.fields["system"].push_back({{"type", "text"}, {"text", entry.text}, {"cache_control", mark}});
        continue;
      }
      write(entry, request, blocks);
      bool const is_reply = entry.from == speaker::assistant;
      if (at + 1 == messages.size() || (messages[at + 1].from == speaker::assistant) != is_reply)
        turns.push_back(cat(R"({"role":")", is_reply ? "assistant" : "user", R"(","content":[)",
                            join(std::exchange(blocks, {}), ","), "]}"));
    }
    for (auto tool : request.offer_tools()) {
      if (tool.parameters.empty()) tool.parameters = R"({"type":"object"})"; // This format requires a schema.
      request.tools.push_back(cat('{', fields_of(tool, "input_schema"), '}'));
    }
    return request.finish("messages", turns);
  }

  void add(json const& event) {
    auto const type = text_in(event, "type");
    if (type == "message_start" || type == "message") {
      auto const& whole = type == "message" ? event : field_of(event, "message");
      for (auto const& each : field_of(whole, "content")) blocks_[blocks_.size()].fields = each;
      add_ending(whole, field_of(whole, "usage"));
    }
    if (type == "content_block_start") blocks_[count_in(event, "index")] = {field_of(event, "content_block")};
    if (type == "content_block_delta") add_delta(blocks_[count_in(event, "index")], field_of(event, "delta"));
    if (type == "message_delta") add_ending(field_of(event, "delta"), field_of(event, "usage"));
    finished = finished || type == "message_stop" || type == "message";
  }

  void assemble() {
    reply.usage.input_tokens += reply.usage.cache_read_tokens + reply.usage.cache_write_tokens;
    for (auto& [index, each] : blocks_) {
      auto const type = text_in(each.fields, "type");
      if (type == "text") reply.text += text_in(each.fields, "text");
      if (type == "tool_use") {
        reply.calls.push_back(
            {std::string(text_in(each.fields, "id")), std::string(text_in(each.fields, "name")),
             each.input.empty() ? arguments_in(field_of(each.fields, "input")) : std::move(each.input)});
        each.fields.erase("input");
      }
      bool const is_unsigned =
          reply.cut_short && type == "thinking" && text_in(each.fields, "signature").empty();
      if (!type.empty() && !is_unsigned) reply.extra["anthropic"].push_back(std::move(each.fields));
    }
  }

private:
  struct block {
    json fields{};
    std::string input{};
  };

  /// Appends the content blocks of a message. The API refuses blank text, a turn with no block, and some
  /// characters of other formats' call ids, so this avoids all three.
  static void write(message const& entry, wire_request& request, std::vector<std::string>& into) {
    auto [words, content] = request.content_of(entry, [](image const& picture) {
      return json{
          {"type", "image"},
          {"source", {{"type", "base64"}, {"media_type", picture.media_type}, {"data", picture.base64}}}};
    });
    bool const has_images = !content.empty();
    if (!trim(words).empty()) content.insert(content.begin(), json{{"type", "text"}, {"text", words}});
    if (entry.from == speaker::tool) {
      json result{{"type", "tool_result"}, {"tool_use_id", to_plain_name(entry.call_id)}};
      if (!content.empty()) result["content"] = has_images ? content : json(words);
      if (entry.text.starts_with("error:")) result["is_error"] = true;
      return into.push_back(dump_json(result));
    }
    auto blocks = field_of(entry.extra, "anthropic");
    if (!blocks.is_array()) {
      blocks = std::move(content);
      for (std::size_t count = 0; count < entry.calls.size(); ++count)
        blocks.push_back({{"type", "tool_use"}});
    }
    write_blocks(std::move(blocks), entry.calls, request.features, into);
  }

  /// Appends blocks, with the calls filled in. Thinking is bound to all that came before it, so the server
  /// refuses it once the tools or the system prompt have changed.
  static void write_blocks(json blocks, std::vector<tool_call> const& calls, request_features& features,
                           std::vector<std::string>& into) {
    bool says_something = false;
    auto call = calls.begin();
    for (auto& each : blocks) {
      std::string const type(text_in(each, "type"));
      if (type == "tool_use" ? call == calls.end() : type == "text" && trim(text_in(each, "text")).empty())
        continue;
      if (type.ends_with("thinking") && !features.use(quirks::thinking, dump_json(each))) continue;
      says_something = says_something || type == "text" || type == "tool_use" || type == "image";
      if (type == "tool_use") each.update({{"id", to_plain_name(call->id)}, {"name", call->name}});
      auto& text = into.emplace_back(dump_json(each));
      if (type == "tool_use") text.insert(text.size() - 1, cat(R"(,"input":)", sendable_arguments(*call++)));
    }
    if (!says_something) into.emplace_back(R"json({"type":"text","text":"(nothing)"})json");
  }

  static void add_delta(block& into, json const& delta) {
    if (!into.fields.is_object())
      throw http::transient_error("the stream has a piece of a block that never started");
    into.input += text_in(delta, "partial_json");
    for (auto const* const name : {"text", "thinking", "signature"}) {
      if (!field_of(delta, name).is_string()) continue;
      auto& kept = into.fields[name];
      if (!kept.is_string()) kept = "";
      kept.get_ref<std::string&>() += text_in(delta, name);
    }
  }

  /// Records the usage and the stop reason. Each count is a running total, and a missing count keeps its last
  /// value.
  void add_ending(json const& ending, json const& usage) {
    auto& used = reply.usage;
    for (auto const& [name, count] : {std::pair{"input_tokens", &used.input_tokens},
                                      {"output_tokens", &used.output_tokens},
                                      {"cache_read_input_tokens", &used.cache_read_tokens},
                                      {"cache_creation_input_tokens", &used.cache_write_tokens}})
      if (auto const told = count_in(usage, name); told > 0) *count = told;
    auto const reason = text_in(ending, "stop_reason");
    if (reason == "refusal") refusal = text_in(ending, "stop_details", "explanation");
    throw_if_context_is_full(reason);
    promises_call = promises_call || reason == "tool_use";
    reply.cut_short = reply.cut_short || reason == "max_tokens" || reason == "pause_turn";
  }

  std::map<std::uint64_t, block> blocks_;
};

} // namespace remit::detail
