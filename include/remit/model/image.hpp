#pragma once

#include <remit/core/detail/base64.hpp>
#include <remit/core/words.hpp>
#include <remit/model/message.hpp>

#include <optional>

namespace remit {

/// An image may have this many bytes, which Base64 makes into the 5 MiB that every provider takes.
inline constexpr std::size_t max_image_bytes = std::size_t{15} << 18U;
/// A task, or one tool's result, may have this many images.
inline constexpr std::size_t max_images = 20;

/// Returns the bytes as an image if they are a PNG, a JPEG, a GIF or a WebP, and otherwise nothing. Throws
/// `error` if the image is too large.
inline std::optional<image> to_image(std::string_view bytes) {
  std::string_view type;
  if (bytes.starts_with("\x89PNG\r\n\x1A\n")) type = "image/png";
  if (bytes.starts_with("\xFF\xD8\xFF")) type = "image/jpeg";
  if (detail::starts_with_any(bytes, {"GIF87a", "GIF89a"}) && bytes.find('\0') != detail::npos)
    type = "image/gif";
  if (bytes.starts_with("RIFF") && bytes.find("WEBPVP8") == 8) type = "image/webp";
  if (type.empty()) return std::nullopt;
  if (bytes.size() > max_image_bytes)
    throw error(detail::cat("the image has ", bytes.size(), " bytes, and a model can be sent at most ",
                            max_image_bytes));
  return image{std::string(type), detail::to_base64(bytes)};
}

} // namespace remit
