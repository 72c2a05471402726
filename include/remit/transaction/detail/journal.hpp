#pragma once

#include <remit/core/json.hpp>
#include <remit/transaction/state_folder.hpp>
#include <remit/workspace/detail/files/disk.hpp>
#include <remit/workspace/detail/files/stored_mode.hpp>

namespace remit::detail {

inline constexpr int journal_format = 1;

/// Records one publication, with all that is needed to finish it, roll it back, or undo it later. It is
/// stored as a line of JSON, and then the files' bytes.
struct journal_entry {
  std::string run_id{};
  std::string token{}; ///< A random part of its staged files' names.
  std::vector<file_change> changes{};
  std::vector<std::string> folders{}; ///< The folders that it creates, outermost first.
  std::size_t call = 0;               ///< The number of the root's call that made it, from 1.
};

inline json content_to_json(file_content const& content, std::string& bytes) {
  if (!content) return {};
  bytes += *content.bytes;
  return with_mode_of(content, {{"size", content.bytes->size()}});
}

inline file_content content_from_json(json const& stored, std::string_view& bytes) {
  if (stored.is_null()) return {};
  auto const size = stored.at("size").get<std::size_t>();
  if (size > bytes.size()) throw error("it is cut short");
  auto content = with_stored_mode(std::string(bytes.substr(0, size)), stored);
  bytes.remove_prefix(size);
  return content;
}

/// Makes a rename or a creation in the folder durable.
inline void sync_folder(descriptor const& folder) {
  if (!folder || (::fsync(folder.get()) != 0 && errno != EINVAL)) throw_errno("cannot sync a folder");
}

inline void move_durably(std::filesystem::path const& from, std::filesystem::path const& to) {
  if (::rename(from.c_str(), to.c_str()) != 0) throw_errno("cannot write ", to.string());
  sync_folder(open_at(AT_FDCWD, to.parent_path(), O_DIRECTORY));
}

/// Writes a journal entry atomically.
inline void store_entry(journal_entry const& entry, std::filesystem::path const& path) {
  json stored{{"format", journal_format}, {"run_id", entry.run_id},   {"token", entry.token},
              {"call", entry.call},       {"folders", json::array()}, {"changes", json::array()}};
  for (auto const& folder : entry.folders) stored["folders"].push_back(quote_path(folder));
  std::string bytes;
  for (auto const& [name, before, after] : entry.changes)
    stored["changes"].push_back({{"path", quote_path(name)},
                                 {"before", content_to_json(before, bytes)},
                                 {"after", content_to_json(after, bytes)}});

  make_private_folder(path.parent_path());
  auto const partial = path.string() + "~";
  descriptor const file(::open(partial.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600));
  try {
    if (!file) throw_errno("cannot write ", partial);
    write_all(file.get(), dump_json(stored) + '\n', partial);
    write_all(file.get(), bytes, partial);
    if (::fsync(file.get()) != 0) throw_errno("cannot write ", partial);
    move_durably(partial, path);
  } catch (error const&) {
    ::unlink(partial.c_str());
    throw;
  }
}

inline journal_entry load_entry(std::filesystem::path const& path) {
  auto const file = open_at(AT_FDCWD, path);
  auto const status = status_of(file);
  if (!status) throw_errno("cannot read ", path.string());
  try {
    auto const whole = read_up_to(file.get(), stamp_of(*status).size, path.native());
    std::string_view bytes = whole;
    auto const stored = parse_json(take_until(bytes, '\n'));
    if (stored.at("format") != journal_format) throw error("it was written by a later version of remit");
    auto const plain = [](json const& quoted) {
      auto name = clean_path(quoted.get<std::string>());
      if (name.empty()) throw error("it has an empty path");
      return name;
    };
    journal_entry entry{
        .run_id = stored.at("run_id"), .token = stored.at("token"), .call = stored.at("call")};
    for (auto const& folder : stored.at("folders")) entry.folders.push_back(plain(folder));
    for (auto const& change : stored.at("changes"))
      entry.changes.push_back({plain(change.at("path")), content_from_json(change.at("before"), bytes),
                               content_from_json(change.at("after"), bytes)});
    return entry;
  } catch (std::exception const& failure) {
    throw error(cat("cannot read ", path.string(), ": ", failure.what()));
  }
}

} // namespace remit::detail
