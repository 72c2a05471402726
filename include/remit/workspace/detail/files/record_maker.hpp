#pragma once

#include <remit/workspace/detail/files/checkout.hpp>
#include <remit/workspace/detail/files/content_cache.hpp>

namespace remit::detail {

/// Larger files are not pinned, so that one of them cannot crowd out many.
inline constexpr std::size_t max_pinned_file_bytes = 16 * mebibyte;

struct found_file {
  std::string path;
  file_mode mode;
  file_stamp stamp;
  bool was_touched; ///< An event has named the file, so an unchanged stamp proves nothing.
};

/// Makes the records of one snapshot. A file whose stamp matches git's index is not read.
class record_maker {
public:
  /// Records of `previous` are reused where the file has not changed. The stamps are taken after `started`.
  record_maker(checkout const& files, content_memory const& memory, file_table const* previous,
               std::chrono::nanoseconds started)
      : files_(files), memory_(memory), previous_(previous), started_(started) {}

  [[nodiscard]] file_ptr record(folder_rules const& rules, found_file found,
                                tracked_file const* tracked) const {
    auto const& stamp = found.stamp;
    auto const indexed = tracked != nullptr ? std::optional(tracked->id) : std::nullopt;
    bool clean = tracked != nullptr && tracked->stamp && matches_index(*tracked->stamp, stamp);
    if (auto old = previous_ != nullptr ? previous_->file_at(found.path) : nullptr;
        old && old->stamp == stamp) {
      if (!still_holds(*old, found))
        clean = false;
      else if (old->indexed == indexed && (old->id || !clean) && old->store == &rules.tree->store() &&
               old->filtered == rules.filter(found.path))
        return old;
    }
    auto file = files_.describe(rules, std::move(found.path), found.mode, stamp);
    file->indexed = indexed;
    if (clean) {
      file->id = indexed;
      file->verbatim =
          !file->filtered && (!rules.converts || file->store->blob_size(tracked->id) == stamp.size);
    }
    if (file->bytes && hash_blob(*file->bytes) == indexed) file->id = indexed; // The file is a link.
    file->reusable = file->verbatim || stamp.is_stable_at(started_);
    if (!file->verbatim && !file->bytes && stamp.size <= max_pinned_file_bytes)
      preserve(*file, stamp, clean ? nullptr : tracked);
    return file;
  }

private:
  /// Returns whether the file, whose stamp has not changed, still has the bytes that `old` would give.
  [[nodiscard]] bool still_holds(file_record const& old, found_file const& found) const {
    if (old.reusable && !found.was_touched) return true;
    bool const is_same = has_same_bytes(old, found);
    old.reusable = is_same && found.stamp.is_stable_at(started_);
    return is_same;
  }

  [[nodiscard]] bool has_same_bytes(file_record const& old, found_file const& found) const {
    if (old.mode == file_mode::link) return *old.bytes == read_link(files_.top(), old.path);
    if (old.bytes) return read(found.path, found.stamp) == *old.bytes;
    if (auto const size = old.cached_size.load(); size != npos)
      return read(found.path, found.stamp) == std::string_view(old.cached.get(), size);
    return !found.was_touched; // Nothing has been read that could be out of date.
  }

  /// Makes sure that the file's bytes outlast a change on disk: as the blob of `candidate`, or pinned.
  void preserve(file_record& file, file_stamp const& stamp, tracked_file const* candidate) const {
    auto bytes = read(file.path, stamp);
    if (!bytes) return;
    if (candidate != nullptr && hash_blob(*bytes) == candidate->id) file.id = candidate->id;
    file.verbatim = file.reusable && candidate != nullptr && file.id;
    file.bytes = charge(file.verbatim ? memory_.cache.budget() : memory_.pins, *bytes);
  }

  [[nodiscard]] std::optional<std::string> read(std::string const& path, file_stamp const& stamp) const {
    try {
      return read_stamped(files_.top(), path, stamp);
    } catch (error const&) {
      return std::nullopt; // The file is still listed, and reading it gives the reason.
    }
  }

  static bool matches_index(file_stamp const& indexed, file_stamp const& disk) {
    return indexed.size == disk.size && indexed.modified == disk.modified &&
           indexed.changed == disk.changed && indexed.inode == static_cast<std::uint32_t>(disk.inode);
  }

  checkout const& files_;
  content_memory const& memory_;
  file_table const* previous_;
  std::chrono::nanoseconds started_;
};

} // namespace remit::detail
