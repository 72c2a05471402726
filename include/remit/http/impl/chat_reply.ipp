#pragma once

#include <remit/core/strings.hpp>
#include <remit/http/retry.hpp>
#include <remit/model/model.hpp>

#include <map>

namespace remit::detail {

/// The field, or null. Servers leave out, and send as null, whatever they like.
inline json const& field_of(json const& object, char const* name) {
  static json const none;
  auto const found = object.find(name);
  return found == object.end() ? none : *found;
}

inline std::string_view text_in(json const& value) {
  return value.is_string() ? std::string_view(value.get_ref<std::string const&>()) : "";
}

inline std::uint64_t count_in(json const& value) {
  return value.is_number_unsigned() ? value.get<std::uint64_t>() : 0;
}

/// Puts a Chat Completions reply together from its chunks, or from one whole body.
class chat_reply {
public:
  void add(json const& chunk) {
    if (auto const& failure = field_of(chunk, "error"); !failure.is_null()) {
      // An error under HTTP 200 may carry the status that it would have had.
      auto const code = static_cast<long>(count_in(field_of(failure, "code")));
      auto const by_type = text_in(field_of(failure, "type")) == "invalid_request_error" ? 400 : 500;
      http::throw_for({code >= 400 && code < 600 ? code : by_type}, dump_json(chunk));
    }
    if (auto const& usage = field_of(chunk, "usage"); usage.is_object())
      reply_.usage = {count_in(field_of(usage, "prompt_tokens")),
                      count_in(field_of(usage, "completion_tokens")),
                      count_in(field_of(field_of(usage, "prompt_tokens_details"), "cached_tokens"))};
    auto const& choices = field_of(chunk, "choices");
    if (!choices.is_array() || choices.empty()) return;

    auto const& whole = field_of(choices[0], "message");
    auto const& delta = field_of(choices[0], "delta");
    add_delta(delta.is_object() ? delta : whole);
    auto const finish = text_in(field_of(choices[0], "finish_reason"));
    if (finish == "error") throw http::passing_fault("the server failed in the middle of its reply");
    if (finish == "content_filter") throw error("the provider's content filter stopped the reply");
    reply_.cut_short = reply_.cut_short || finish == "length";
    started_ = true;
    finished_ = finished_ || !finish.empty() || (whole.is_object() && !delta.is_object());
  }

  /// The stream has said that it is over.
  void end() { finished_ = started_; }

  /// Throws `passing_fault` unless the server finished the reply: half of one is never acted on.
  model_reply take() && {
    if (!finished_) throw http::passing_fault("the reply was cut off");
    return std::move(reply_);
  }

private:
  /// Keeps the fields that are not `known`, to be sent back. Text and lists come in pieces.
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
    reply_.text.append(text_in(content)).append(text_in(field_of(delta, "refusal")));
    if (content.is_array())
      for (auto const& part : content) reply_.text += text_in(field_of(part, "text"));
    for (auto const& piece : field_of(delta, "tool_calls")) add_call(piece);
    keep_unknown(delta, {"role", "content", "refusal", "tool_calls", "annotations"}, reply_.extra);
  }

  void add_call(json const& piece) {
    auto const& function = field_of(piece, "function");
    auto const id = text_in(field_of(piece, "id"));
    auto const name = text_in(field_of(function, "name"));
    auto const& arguments = field_of(function, "arguments");
    auto const& index = field_of(piece, "index");

    // The index may be missing, or the same for every call. A new id starts a new call, and with no ids, so
    // does a name that comes after whole arguments.
    auto& at = places_.try_emplace(index.is_number() ? count_in(index) : latest_, npos).first->second;
    if (index.is_number()) latest_ = count_in(index);
    auto const continues = [&](tool_call const& call) {
      if (!id.empty() && !call.id.empty()) return id == call.id;
      return name.empty() || call.name.empty() || (name == call.name && !json::accept(call.arguments));
    };
    if (at == npos || !continues(reply_.calls[at])) {
      at = reply_.calls.size();
      reply_.calls.emplace_back();
    }
    auto& call = reply_.calls[at];
    if (!id.empty()) call.id = id;
    if (!name.empty()) call.name = name;
    call.arguments += arguments.is_structured() ? dump_json(arguments) : std::string(text_in(arguments));
    keep_unknown(piece, {"index", "id", "type", "function"}, call.extra);
  }

  model_reply reply_;
  std::map<std::uint64_t, std::size_t> places_; ///< From a delta's index to its call.
  std::uint64_t latest_ = 0;
  bool started_ = false;
  bool finished_ = false;
};

} // namespace remit::detail
