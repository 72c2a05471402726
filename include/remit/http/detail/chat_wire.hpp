#pragma once

#include <remit/http/detail/wire.hpp>

#include <map>

namespace remit::detail {

/// Speaks OpenAI's Chat Completions API, as most other servers do.
class chat_wire : public partial_reply {
public:
  static constexpr std::string_view path = "/chat/completions";
  static constexpr std::size_t most_tools = 128;

  static std::string body(wire_request& request) {
    auto const& settings = request.settings;
    request.add_optional("stream_options", {{"include_usage", true}});
    // Ollama knows only `max_tokens`.
    if (auto const most = settings.max_output_tokens; most > 0 && !request.add_optional("max_tokens", most))
      request.fields["max_completion_tokens"] = most;
    if (!settings.effort.empty()) request.fields["reasoning_effort"] = settings.effort;
    if (request.features.is_wanted("prompt_cache_key")) request.add_cache_key();
    if (request.features.is_wanted("cache_control"))
      request.add_optional("cache_control", {{"type", "ephemeral"}});
    for (auto const& tool : request.offer_tools(most_tools))
      request.tools.push_back(cat(R"({"type":"function","function":{)", fields_of(tool, "parameters"), "}}"));
    if (request.offers_wanted_tool())
      request.add_optional("tool_choice",
                           {{"type", "function"}, {"function", {{"name", request.turn.wanted_tool}}}});
    return request.finish("messages", write_messages(request));
  }

  void add(json const& chunk) {
    if (text_in(chunk, "object") == "error") throw_streamed(chunk);
    // Some servers count reasoning only in the total.
    auto const& usage = field_of(chunk, "usage");
    if (auto const input = count_in(usage, "prompt_tokens"); usage.is_object())
      reply.usage = {input,
                     std::max(input + count_in(usage, "completion_tokens"), count_in(usage, "total_tokens")) -
                         input,
                     std::max(count_in(usage, "prompt_tokens_details", "cached_tokens"),
                              count_in(usage, "prompt_cache_hit_tokens")),
                     count_in(usage, "prompt_tokens_details", "cache_write_tokens")};

    auto const& choices = field_of(chunk, "choices");
    if (!choices.is_array() || choices.empty()) return;
    auto const& whole = field_of(choices[0], "message");
    auto const& delta = field_of(choices[0], "delta");
    add_delta(delta.is_object() ? delta : whole);

    auto const finish = text_in(choices[0], "finish_reason");
    throw_if_context_is_full(finish);
    // A gateway passes on the provider's own reason in this field.
    throw_if_context_is_full(text_in(choices[0], "native_finish_reason"));
    if (contains(std::array{"error", "abort", "insufficient_system_resource"}, finish) ||
        lowercase(finish).find("malformed") != npos)
      throw http::transient_error("the server failed in the middle of its reply");
    if (finish == "content_filter") refusal.emplace();
    reply.cut_short = reply.cut_short || finish == "length";
    promises_call = promises_call || finish == "tool_calls" || finish == "function_call";
    started_ = true;
    finished = finished || !finish.empty() || (whole.is_object() && !delta.is_object());
  }

  void end() {
    finished = started_;
    over_ = true;
  }
  [[nodiscard]] bool is_over() const { return over_; }

  void assemble() {
    if (unknown_.contains("reasoning_details")) join_reasoning(unknown_["reasoning_details"]);
    if (!unknown_.is_null()) reply.extra["chat"] = std::move(unknown_);
  }

private:
  /// Returns the JSON text of each message. A tool's result can have no image, so the images of a turn's
  /// results follow them in a user's message.
  static std::vector<std::string> write_messages(wire_request& request) {
    auto const text_part = [](std::string const& text) { return json{{"type", "text"}, {"text", text}}; };
    std::vector<std::string> written;
    auto last = speaker::system;
    auto const add = [&](speaker from, json const& entry) {
      if (from == speaker::user && (last == speaker::tool || last == speaker::user) &&
          !request.features.use(quirks::any_order))
        written.emplace_back(R"({"role":"assistant","content":"Noted."})");
      written.push_back(dump_json(entry));
      last = from;
    };
    auto pending = json::array();
    auto const messages = request.turn.messages;
    for (std::size_t at = 0; at < messages.size(); ++at) {
      auto const& entry = messages[at];
      auto [text, images] = request.content_of(entry, [](image const& picture) {
        return json{{"type", "image_url"}, {"image_url", {{"url", data_url(picture)}}}};
      });
      auto out = write(entry, text, request.features);
      if (!images.empty()) {
        bool const is_result = entry.from == speaker::tool;
        auto const label =
            is_result ? cat("The result of the call ", entry.call_id, " has these images:") : text;
        if (!label.empty()) pending.push_back(text_part(label));
        pending.insert(pending.end(), images.begin(), images.end());
        if (!is_result) out["content"] = std::exchange(pending, json::array());
      }
      add(entry.from, out);
      if (!pending.empty() && (at + 1 == messages.size() || messages[at + 1].from != speaker::tool))
        add(speaker::user, {{"role", "user"}, {"content", std::exchange(pending, json::array())}});
    }
    return written;
  }

  /// Returns the fields that the server sent, less those that it refuses back.
  static json sendable_fields(json const& kept, request_features& features) {
    auto fields = json::object();
    if (kept.is_object())
      for (auto const& item : kept.items())
        if (features.use(item.key()) &&
            (item.key() != "reasoning_details" || features.use(quirks::thinking, dump_json(item.value()))))
          fields[item.key()] = item.value();
    return fields;
  }

  static json write(message const& entry, std::string const& text, request_features& features) {
    auto out = sendable_fields(field_of(entry.extra, "chat"), features);
    out["role"] = to_string(entry.from);
    out["content"] = text;
    // Mistral refuses a reply that has neither text nor calls.
    if (entry.from == speaker::assistant && text.empty())
      out["content"] = entry.calls.empty() ? json("(nothing)") : json();
    if (entry.from == speaker::tool) out["tool_call_id"] = entry.call_id;
    for (auto const& call : entry.calls) {
      auto& sent = out["tool_calls"].emplace_back(sendable_fields(call.extra, features));
      sent["id"] = call.id;
      sent["type"] = "function";
      sent["function"] = {{"name", call.name}, {"arguments", sendable_arguments(call)}};
    }
    return out;
  }

  /// Joins the pieces of each reasoning block. OpenRouter streams one signed block as many entries, and wants
  /// it back as one.
  static void join_reasoning(json& details) {
    if (!details.is_array()) return;
    auto const is_text = [](json const& entry) { return text_in(entry, "type") == "reasoning.text"; };
    for (auto& piece : std::exchange(details, json::array())) {
      if (details.empty() || !is_text(piece) || !is_text(details.back()) ||
          field_of(piece, "index") != field_of(details.back(), "index")) {
        details.push_back(std::move(piece));
        continue;
      }
      auto& block = details.back();
      for (auto const& item : piece.items())
        if (auto& kept = block[item.key()]; item.key() == "text" && kept.is_string())
          kept.get_ref<std::string&>() += text_in(item.value());
        else if (text_in(kept).empty())
          kept = item.value();
    }
  }

  /// Keeps the fields that are not `known`, so that they can be sent back. Text and lists arrive in pieces,
  /// which are concatenated.
  static void keep_unknown(json const& from, std::initializer_list<std::string_view> known, json& into) {
    if (!from.is_object()) return;
    for (auto const& item : from.items()) {
      auto const& value = item.value();
      if (value.is_null() || contains(known, item.key())) continue;
      auto& kept = into[item.key()];
      if (kept.is_string() && value.is_string())
        kept.get_ref<std::string&>() += text_in(value);
      else if (kept.is_array() && value.is_array())
        kept.insert(kept.end(), value.begin(), value.end());
      else
        kept = value;
    }
  }

  void add_delta(json const& delta) {
    auto const& content = field_of(delta, "content");
    reply.text.append(text_in(content)).append(text_in(delta, "refusal"));
    if (content.is_array())
      for (auto const& part : content) reply.text += text_in(part, "text");
    for (auto const& piece : field_of(delta, "tool_calls")) add_call(piece);
    keep_unknown(delta, {"role", "content", "refusal", "tool_calls", "annotations"}, unknown_);
  }

  void add_call(json const& piece) {
    auto const& function = field_of(piece, "function");
    auto const id = text_in(piece, "id");
    auto const name = text_in(function, "name");
    if (field_of(piece, "index").is_number()) latest_ = count_in(piece, "index");

    // The index may be missing, or the same for every call. A new id starts a new call, and with no ids, so
    // does a name that comes after whole arguments.
    auto& at = places_.try_emplace(latest_, npos).first->second;
    auto const continues = [&](tool_call const& call) {
      if (!id.empty() && !call.id.empty()) return id == call.id;
      return name.empty() || call.name.empty() || (name == call.name && !json::accept(call.arguments));
    };
    if (at == npos || !continues(reply.calls[at])) {
      at = reply.calls.size();
      reply.calls.emplace_back();
    }
    auto& call = reply.calls[at];
    if (!id.empty()) call.id = id;
    if (!name.empty()) call.name = name;
    call.arguments += arguments_in(field_of(function, "arguments"));
    keep_unknown(piece, {"index", "id", "type", "function"}, call.extra);
  }

  json unknown_;
  std::map<std::uint64_t, std::size_t> places_; ///< The position of the call for each delta's index.
  std::uint64_t latest_ = 0;
  bool started_ = false;
  bool over_ = false;
};

} // namespace remit::detail
