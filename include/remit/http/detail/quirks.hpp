#pragma once

#include <array>
#include <string_view>

/// Lists how servers differ. In each list, `|` separates the entries.
namespace remit::detail::quirks {

/// These are the features that a request can do without, besides optional fields, which go by their own
/// names.
inline constexpr std::string_view images = "any image";
inline constexpr std::string_view image = "these images";
inline constexpr std::string_view thinking = "the earlier thinking";
inline constexpr std::string_view any_order = "this order of messages";
inline constexpr std::string_view open_objects = "objects with no properties";
inline constexpr std::string_view schema = "a tool's schema";

struct known_server {
  std::string_view host;  ///< An empty host stands for any.
  std::string_view model; ///< A part of the model's name.
  std::string_view wants; ///< The fields that only this server is sent.
  std::string_view refuses;
};

/// Any other server's refusals are learnt from its errors, at the cost of one request each.
inline constexpr std::array known_servers{
    known_server{"api.openai.com", "", "prompt_cache_key", "max_tokens"},
    known_server{"openrouter.ai", "anthropic/", "cache_control", ""},
    known_server{"api.groq.com", "", "", "channel"},
    known_server{"api.mistral.ai", "", "", any_order},
    known_server{"", "gemini", "", open_objects},
};

struct refusal {
  std::string_view feature;
  std::string_view phrases;
};

/// An error with one of these phrases refuses the feature. The first row that fits a request counts.
inline constexpr std::array refusals{
    refusal{thinking, "signature|thinking` block|thinking block|encrypted content|encrypted_content"},
    refusal{any_order, "after role|message_order|roles must alternate"},
    refusal{open_objects, "should be non-empty"},
    refusal{images, "support image|support vision|image input|multimodal|multi-modal|text-only|"
                    "only supported by certain models|unknown variant `image_url`"},
    refusal{image, "image"},
};

/// An error with one of these phrases is about some tool's schema.
inline constexpr std::string_view schema_phrases = "schema|function_declarations|.parameters";

/// Groq answers 400 if the model wrote a bad call. Nothing is wrong with the request, so it is tried again.
inline constexpr std::string_view bad_generation_phrases = "tool_use_failed|failed_generation";

/// These phrases mean that the conversation is too long. Most servers have no code for that.
inline constexpr std::string_view too_long_phrases =
    "context_length_exceeded|context length|context window|context size|context limit|exceed_context_size|"
    "context_window_exceeded|prompt is too long|prompt too long|input is too long|request_too_large|"
    "maximum number of tokens allowed|maximum model length|maximum prompt length|maximum allowed input length|"
    "reduce the length of the messages|too many tokens|token limit exceeded|exceeded model token limit|"
    "range of input length|prompt token count of|prompt exceeds max length";

inline constexpr std::string_view rate_limit_phrases =
    "rate limit|rate_limit|rate-limit|too many requests|too_many_requests|throttl|please wait before";

/// Each of these is followed by the time to wait.
inline constexpr std::string_view delay_phrases =
    "try again in|try again after|retry in|retry after|retrydelay";

inline constexpr std::string_view no_credit_phrases =
    "insufficient_quota|credit_balance|credit balance|spend_limit|usage_limit_exceeded|api usage limits";

} // namespace remit::detail::quirks
