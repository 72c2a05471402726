#pragma once

#include <remit/core/json.hpp>
#include <remit/workspace/change.hpp>

/// These functions write and read a file's mode and permissions, as the journal and the events store them.
namespace remit::detail {

inline json with_mode_of(file_content const& content, json stored) {
  stored["mode"] = content.mode;
  stored["permissions"] = content.permissions ? json(*content.permissions) : json();
  return stored;
}

inline file_content with_stored_mode(std::string bytes, json const& stored) {
  auto const& permissions = stored.at("permissions");
  return {share_bytes(std::move(bytes)), stored.at("mode").get<file_mode>(),
          permissions.is_null() ? std::nullopt : std::optional(permissions.get<std::uint32_t>())};
}

} // namespace remit::detail
