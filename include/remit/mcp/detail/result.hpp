#pragma once

#include <remit/core/detail/loose_json.hpp>
#include <remit/core/text.hpp>
#include <remit/model/image.hpp>

/// Turns the result of an MCP tool into the text and the images that a model gets.
namespace remit::detail {

/// Decodes Base64, which may be wrapped or lack its padding. Throws `error` if it is not well-formed.
inline std::string from_base64(std::string_view text) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  unsigned bits = 0;
  unsigned count = 0;
  for (char const c : text.substr(0, text.find_last_not_of("=\r\n") + 1)) {
    if (c == '\r' || c == '\n') continue;
    auto const value = digits.find(c);
    if (value == npos) throw error("its data is not Base64");
    bits = ((bits & 0xFFU) << 6U) | static_cast<unsigned>(value);
    if (count += 6; count < 8) continue;
    count -= 8;
    bytes += static_cast<char>(bits >> count);
  }
  if (count == 6) throw error("its data is not Base64");
  return bytes;
}

/// Adds an image to `images`, which is null if the result can have none. Returns the words that stand for it
/// in the text. The image's type is taken from its bytes, since an endpoint refuses one that is mislabelled.
inline std::string attach_image(std::string_view base64, std::vector<image>* images) try {
  if (images == nullptr) throw error("the call failed");
  if (images->size() == max_images) throw error(cat("a result may have at most ", max_images, " images"));
  auto found = to_image(from_base64(base64));
  if (!found) throw error("it is not a PNG, a JPEG, a GIF or a WebP");
  images->push_back(std::move(*found));
  return cat("attached as image ", images->size());
} catch (error const& failure) {
  return cat("not shown: ", failure.what());
}

inline std::string mcp_block_text(json const& block, std::vector<image>* images) {
  auto const& inner = block.contains("resource") ? block["resource"] : block;
  if (field_of(inner, "text").is_string()) return std::string(text_in(inner, "text"));
  auto const type = text_in(block, "type");
  bool const is_image =
      type == "image" || (inner.contains("blob") && text_in(inner, "mimeType").starts_with("image/"));
  return cat('[', type, ' ', text_in(inner, inner.contains("uri") ? "uri" : "mimeType"), ", ",
             is_image ? attach_image(text_in(inner, type == "image" ? "data" : "blob"), images) : "not shown",
             ']');
}

/// Tells whether the blocks of `content` already say all of `data`. Servers repeat it as JSON in a block, or
/// wrap what a tool returned in an object of one field, and give each element of a list a block.
inline bool repeats_content(json const& data, json const& content) {
  auto const is_in = [](json const& value, json const& block) {
    auto const& text = field_of(block, "text");
    return value == block ||
           (text.is_string() && (value == text || value == json::parse(text_in(text), nullptr, false)));
  };
  auto const has = [&](json const& value) {
    return std::ranges::any_of(content, [&](json const& block) { return is_in(value, block); }) ||
           (value.is_array() && !value.empty() &&
            std::equal(value.begin(), value.end(), content.begin(), content.end(), is_in));
  };
  return has(data) || (data.is_object() && data.size() == 1 && has(data.front()));
}

/// Returns the text of a result, and adds its images to `images` unless that is null.
inline std::string mcp_result_text(json const& result, std::vector<image>* images) {
  auto const& content = field_of(result, "content");
  std::vector<std::string> parts;
  for (auto const& block : content) parts.push_back(mcp_block_text(block, images));
  if (auto const& data = field_of(result, "structuredContent");
      !data.is_null() && !repeats_content(data, content))
    parts.insert(parts.begin(), dump_json(data)); // It comes first, so that a long text does not cut it off.
  return parts.empty() ? "done" : join(parts, "\n");
}

} // namespace remit::detail
