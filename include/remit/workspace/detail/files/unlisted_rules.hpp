#pragma once

#include <remit/workspace/detail/files/watched_tree.hpp>
#include <remit/workspace/repository.hpp>

/// These functions judge single files and links that no snapshot lists.
namespace remit::detail {

/// Returns up to `most` bytes of the file, or nothing if it is not a regular file that this user may read.
inline std::optional<std::string> read_start(int top, std::string const& path, std::size_t most) {
  auto const file = open_at(top, path);
  if (!file) check_descriptors();
  auto const status = status_of(file);
  if (!status || !S_ISREG(status->st_mode)) return std::nullopt;
  return read_up_to(file.get(), std::min(stamp_of(*status).size, most), path);
}

/// Returns whether the file is a compiled program or a bundle of certificates. Both are full of strings that
/// look like tokens by chance, and builds need them.
inline bool is_plainly_public(std::string_view path, std::string_view bytes) {
  using namespace std::string_view_literals;
  if (starts_with_any(bytes, {"\177ELF", "!<arch>\n", "\0asm"sv, "\xCF\xFA\xED\xFE", "\xCA\xFE\xBA\xBE"}))
    return true;
  constexpr std::string_view begin = "-----BEGIN ";
  auto at = is_one_of(path.substr(path.rfind('.') + 1), "pem crt") ? find_text(bytes, begin) : npos;
  if (at == npos) return false;
  while (at != npos &&
         starts_with_any(bytes.substr(at + begin.size()), {"CERTIFICATE-", "TRUSTED CERTIFICATE-"}))
    at = find_text(bytes, begin, at + 1);
  return at == npos && !holds_private_key(bytes);
}

/// Returns whether the first `most` bytes of the file show it to be a secret.
inline bool has_secret_content(repository const& files, int top, std::string const& path, std::size_t most) {
  auto const bytes = read_start(top, path, most);
  if (!bytes) return false;
  if (is_plainly_public(path, *bytes)) return files.settings().secrets.find_in(*bytes) == secret_kind::value;
  return files.find_secret(path, *bytes) != secret_kind::none;
}

/// Maps the path of each ignored link to its target, or to nothing if the link must not be followed.
using link_map = std::map<std::string, std::optional<std::string>, std::less<>>;

/// Returns whether the link at `path` leads out of `root`, through no other links than those that `links`
/// allows. `root` is canonical.
inline bool leads_out(std::string const& root, std::string const& path, link_map const& links) {
  auto place = cat(root, '/', path);
  std::string rest;
  for (int followed = 0; followed < 40;) {
    if (!is_under(place, root) && !is_under(root, place)) return true;
    auto const link = place.size() > root.size() ? links.find(std::string_view(place).substr(root.size() + 1))
                                                 : links.end();
    if (link != links.end()) {
      auto const& target = link->second;
      if (!target) return false;
      ++followed;
      place = target->starts_with('/') ? "" : parent_of(place);
      rest = cat(*target, '/', rest);
    } else if (rest.empty()) {
      return !is_under(place, root);
    } else {
      auto const name = rest.substr(0, rest.find('/'));
      rest.erase(0, name.size() + 1);
      if (name == "..")
        place.resize(parent_of(place).size());
      else if (!name.empty() && name != ".")
        place += '/' + name;
    }
  }
  return false;
}

} // namespace remit::detail
