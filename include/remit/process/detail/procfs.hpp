#pragma once

#include <remit/core/detail/number.hpp>
#include <remit/core/detail/posix.hpp>

#include <array>
#include <filesystem>
#include <vector>

#include <fcntl.h>

/// These functions read `/proc`. A process can end at any moment, so what cannot be read counts as empty.
namespace remit::detail {

inline std::string read_proc(auto const&... path) {
  descriptor const file(::open(cat("/proc/", path...).c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> chunk{};
  for (ssize_t size = 0; (size = ::read(file.get(), chunk.data(), chunk.size())) > 0;)
    text.append(chunk.data(), static_cast<std::size_t>(size));
  return text;
}

inline std::string read_proc_link(auto const&... path) {
  std::error_code gone;
  return std::filesystem::read_symlink(cat("/proc/", path...), gone);
}

inline std::vector<std::string> list_proc(auto const&... path) {
  std::vector<std::string> names;
  std::error_code gone;
  for (std::filesystem::directory_iterator at(cat("/proc/", path...), gone); at != end(at);
       at.increment(gone))
    names.push_back(at->path().filename());
  return names;
}

/// Returns the number that follows `label` in `text`, or 0.
inline std::uint64_t number_after(std::string_view text, std::string_view label) {
  auto const at = text.find(label);
  if (at == npos) return 0;
  text = trim(text.substr(at + label.size()));
  return parse_number<std::uint64_t>(text.substr(0, text.find_first_not_of("0123456789"))).value_or(0);
}

struct process_tree {
  std::vector<std::string> ids; ///< Each process comes after its parent.
  std::size_t threads = 0;
};

/// Lists the descendants of `root`. The list stops soon after it has passed `most_threads`.
inline process_tree descendants_of(pid_t root, std::size_t most_threads = npos) {
  process_tree tree;
  auto const add_children = [&](std::string const& id) {
    auto const threads = list_proc(id, "/task");
    for (auto const& thread : threads) {
      auto const children = read_proc(id, "/task/", thread, "/children");
      for (auto const child : split(children, ' ')) tree.ids.emplace_back(child);
    }
    return threads.size();
  };
  add_children(cat(root));
  for (std::size_t next = 0; next < tree.ids.size() && tree.threads <= most_threads; ++next)
    tree.threads += add_children(std::string(tree.ids[next]));
  return tree;
}

/// Opens the subfolder `name`. The result is closed if `name` is a link or is not a folder.
inline descriptor open_subfolder(int folder, std::string const& name) {
  return descriptor(::openat(folder, name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

inline std::vector<std::string> names_in(descriptor const& folder) {
  return list_proc("self/fd/", folder.get());
}

/// A walk through a command's folders goes no deeper than this.
inline constexpr std::size_t max_walk_depth = 256;

} // namespace remit::detail
