#pragma once

#include <remit/core/enum_names.hpp>
#include <remit/core/json.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace remit {

/// Describes a tool to a model.
struct tool_spec {
  std::string name{};
  std::string description{};
  /// This JSON Schema is text so that its fields keep their order, which models follow when they write.
  std::string parameters{};
};

struct tool_call {
  std::string id{}; ///< remit makes one up if it is empty.
  std::string name{};
  std::string arguments{}; ///< The model's own text, which may not be JSON.
  json extra{};            ///< Whatever else the endpoint sent and wants back.
};

/// Holds a picture for a model to look at.
struct image {
  std::string media_type{}; ///< Such as `image/png`.
  std::string base64{};     ///< The file's bytes, in the encoding that every endpoint wants.
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(image, media_type, base64)

enum class speaker { system, user, assistant, tool };

REMIT_ENUM_NAMES(speaker, system, user, assistant, tool)

/// Holds one entry of a conversation. A conversation only ever grows, which keeps prompt caches warm.
struct message {
  speaker from = speaker::user;
  std::string text{};
  std::vector<tool_call> calls{}; ///< The assistant's tool calls.
  std::string call_id{};          ///< The call that a tool's message answers.
  json extra{};                   ///< Whatever else the endpoint sent with a reply, and wants back.
  std::vector<image> images{};    ///< The pictures in a user's message, or in a tool's result.
};

inline void to_json(json& into, tool_call const& call) {
  into = {{"id", call.id}, {"name", call.name}, {"arguments", call.arguments}};
  if (!call.extra.is_null()) into["extra"] = call.extra;
}

inline void from_json(json const& stored, tool_call& call) {
  call = {stored.at("id"), stored.at("name"), stored.at("arguments"), stored.value("extra", json())};
}

/// Writes a message in the form that the event log stores.
inline void to_json(json& into, message const& entry) {
  into = {{"from", to_string(entry.from)}, {"text", entry.text}};
  if (!entry.calls.empty()) into["calls"] = entry.calls;
  if (entry.from == speaker::tool) into["call_id"] = entry.call_id;
  if (!entry.extra.is_null()) into["extra"] = entry.extra;
  if (!entry.images.empty()) into["images"] = entry.images;
}

inline void from_json(json const& stored, message& entry) {
  entry = {speaker::user,
           stored.at("text"),
           stored.value("calls", std::vector<tool_call>()),
           stored.value("call_id", ""),
           stored.value("extra", json()),
           stored.value("images", std::vector<image>())};
  for (auto const from : {speaker::system, speaker::assistant, speaker::tool})
    if (stored.at("from") == to_string(from)) entry.from = from;
}

struct token_usage {
  std::uint64_t input_tokens = 0; ///< All input, cached tokens included.
  std::uint64_t output_tokens = 0;
  std::uint64_t cache_read_tokens = 0;
  std::uint64_t cache_write_tokens = 0;

  bool operator==(token_usage const&) const = default;

  [[nodiscard]] std::uint64_t total() const { return input_tokens + output_tokens; }
  /// Returns the input that was neither read from a cache nor written to one.
  [[nodiscard]] std::uint64_t uncached_tokens() const {
    auto const cached = cache_read_tokens + cache_write_tokens;
    return input_tokens > cached ? input_tokens - cached : 0;
  }

  /// Returns what counts against a budget. A token that is read from a cache counts a tenth, and one that is
  /// written to a cache a quarter more, as they are usually priced.
  [[nodiscard]] std::uint64_t weighted_total() const {
    return uncached_tokens() + output_tokens + (cache_read_tokens / 10) + (cache_write_tokens * 5 / 4);
  }

  token_usage& operator+=(token_usage const& more) {
    input_tokens += more.input_tokens;
    output_tokens += more.output_tokens;
    cache_read_tokens += more.cache_read_tokens;
    cache_write_tokens += more.cache_write_tokens;
    return *this;
  }
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(token_usage, input_tokens, output_tokens, cache_read_tokens,
                                   cache_write_tokens)

} // namespace remit
