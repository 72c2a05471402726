#pragma once

#include <remit/core/capacity.hpp>
#include <remit/workspace/detail/files/checkout.hpp>
#include <remit/workspace/detail/files/content_cache.hpp>

#include <atomic>
#include <iterator>

namespace remit::detail {

/// Larger files are not pinned, so that one of them cannot crowd out many.
inline constexpr std::size_t max_pinned_file_bytes = 16 * mebibyte;

/// Takes one snapshot of a checkout. A file whose stamp matches git's index is not read.
class scanner {
public:
  /// Records of `previous` are reused where the file has not changed.
  scanner(checkout const& files, content_memory const& memory, file_table const* previous)
      : files_(files), memory_(memory), previous_(previous) {}

  file_table scan(quota& threads, cancellation const& cancel) {
    // Git's index is loaded while the folders are listed, a level at a time. They are stitched into path
    // order afterwards.
    folder top;
    std::vector listed{&top};
    auto const each_from = [&](std::size_t first, auto work) {
      auto const count = listed.size() - first;
      parallel_for(threads, std::min(core_count(), 1 + (count / 8)), count, [&](std::size_t at) {
        cancel.check();
        (this->*work)(*listed[first + at]);
      });
    };
    parallel_for(threads, previous_ == nullptr ? 2 : 1, 2, [&](std::size_t job) {
      if (job == 1) std::ignore = files_.store_at("")->tracked();
      for (std::size_t level = 0; job == 0 && level < listed.size();) {
        each_from(level, &scanner::list);
        for (auto const end = listed.size(); level < end; ++level)
          for (auto& inner : listed[level]->folders) listed.push_back(&inner);
      }
    });
    each_from(0, &scanner::record_files);
    file_table table;
    table.files.reserve(entries_);
    gather(top, table);
    std::ranges::sort(table.hidden);
    return table;
  }

private:
  struct found_file {
    std::string path;
    file_mode mode;
    file_stamp stamp;
  };

  struct folder {
    std::string prefix{};
    folder_ptr outer{};
    std::optional<file_stamp> stamp{};
    folder_ptr rules{};
    std::vector<found_file> found{};
    std::vector<file_ptr> files{};
    std::vector<folder> folders{};
    std::vector<std::string> hidden{};
  };

  void list(folder& here) {
    auto const opened = open_at(files_.top(), here.prefix + ".", O_DIRECTORY);
    auto const status = status_of(opened);
    // The inode shows that the path still leads to the folder that its parent listed, and not through a link.
    bool const same = status && (!here.stamp || here.stamp->same_inode(stamp_of(*status)));
    if (!opened && (errno == EMFILE || errno == ENFILE || !here.outer))
      throw_errno("cannot list the checkout");
    if (!same) return here.hidden.push_back(here.prefix.substr(0, here.prefix.size() - 1));

    auto const entries = list_folder(opened);
    here.found.reserve(entries.size());
    here.rules = files_.enter(here.outer, here.prefix, [&](std::string_view name) {
      return std::ranges::find(entries, name, &folder_entry::name) != entries.end();
    });
    for (auto const& entry : entries)
      if (auto const found = status_at(opened.get(), entry.name.c_str()))
        add(here, here.prefix + entry.name, *found);
    std::ranges::sort(here.folders, {}, &folder::prefix);
  }

  void add(folder& here, std::string path, file_status const& status) {
    check_tree_size(++entries_, path);
    if (S_ISDIR(status.st_mode) && files_.shows_folder(*here.rules, path))
      here.folders.push_back({path + '/', here.rules, stamp_of(status)});
    else if (auto const mode = mode_of(status))
      here.found.push_back({std::move(path), *mode, stamp_of(status)});
    else
      here.hidden.push_back(std::move(path));
  }

  void record_files(folder& here) const {
    here.files.reserve(here.found.size());
    for (auto& [path, mode, stamp] : std::exchange(here.found, {})) {
      auto const* const tracked = here.rules->tree->find(path);
      if (files_.shows_file(*here.rules, path, tracked != nullptr && tracked->in_index))
        here.files.push_back(record(*here.rules, std::move(path), mode, stamp, tracked));
      else
        here.hidden.push_back(std::move(path));
    }
    std::ranges::sort(here.files, {}, file_table::path_of);
  }

  [[nodiscard]] file_ptr record(folder_rules const& rules, std::string path, file_mode mode,
                                file_stamp const& stamp, tracked_file const* tracked) const {
    if (auto old = previous_ != nullptr ? previous_->file_at(path) : nullptr;
        old && old->reusable && old->stamp == stamp)
      return old;
    auto file = files_.describe(rules, std::move(path), mode, stamp);
    bool const clean = tracked != nullptr && tracked->stamp && matches_index(*tracked->stamp, stamp);
    if (clean) {
      file->id = tracked->id;
      file->verbatim =
          !file->filtered && (!rules.converts || file->store->blob_size(tracked->id) == stamp.size);
    }
    file->reusable = file->verbatim;
    if (!file->verbatim && !file->bytes && stamp.size <= max_pinned_file_bytes)
      preserve(*file, stamp, clean ? nullptr : tracked);
    return file;
  }

  /// Makes sure that the file's bytes outlast a change on disk: as the blob of `candidate`, or pinned.
  void preserve(file_record& file, file_stamp const& stamp, tracked_file const* candidate) const {
    std::optional<std::string> bytes;
    try {
      bytes = read_stamped(files_.top(), file.path, stamp);
    } catch (error const&) {
      return; // The file is still listed, and reading it gives the reason.
    }
    if (!bytes) return;
    if (candidate != nullptr && hash_blob(*bytes) == candidate->id) file.id = candidate->id;
    // Until the file system's clock has moved on, a second write could leave the stamp as it is.
    bool const is_stable = stamp.changed + std::chrono::seconds(2) < started_;
    file.verbatim = is_stable && candidate != nullptr && file.id;
    file.bytes = charge(file.verbatim ? memory_.cache.budget() : memory_.pins, *bytes);
    file.reusable = is_stable;
  }

  static bool matches_index(file_stamp const& indexed, file_stamp const& disk) {
    return indexed.size == disk.size && indexed.modified == disk.modified &&
           indexed.changed == disk.changed && indexed.inode == static_cast<std::uint32_t>(disk.inode);
  }

  static void gather(folder& here, file_table& table) {
    auto file = here.files.begin();
    for (auto& inner : here.folders) {
      for (; file != here.files.end() && (*file)->path < inner.prefix; ++file)
        table.files.push_back(std::move(*file));
      gather(inner, table);
    }
    std::move(file, here.files.end(), std::back_inserter(table.files));
    std::ranges::move(here.hidden, std::back_inserter(table.hidden));
  }

  checkout const& files_;
  content_memory const& memory_;
  file_table const* previous_;
  std::chrono::nanoseconds started_ = std::chrono::system_clock::now().time_since_epoch();
  std::atomic<std::size_t> entries_ = 0;
};

} // namespace remit::detail
