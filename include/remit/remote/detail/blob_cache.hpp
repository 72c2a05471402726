#pragma once

#include <remit/remote/detail/rpc.hpp>
#include <remit/remote/detail/shared_by_key.hpp>
#include <remit/transaction/detail/scratch.hpp>
#include <remit/workspace/detail/git/git_store.hpp>
#include <remit/workspace/repository.hpp>

#include <set>

namespace remit::detail {

/// Holds a worker's git objects: its clone's, and those that parents have sent, which stay in scratch space
/// for as long as the worker runs. It is thread-safe.
class blob_cache {
public:
  blob_cache(std::filesystem::path const& clone, std::filesystem::path const& state)
      : scratch_(state), store_(clone, true) {
    check_git(git_odb_open(out(received_), scratch_.path().c_str()), "cannot open ",
              scratch_.path().string());
    store_.add_alternate(scratch_.path());
  }

  /// Builds the snapshot that a manifest lists, with the blobs that it has to fetch. A file that is the same
  /// `on_disk` gets its stamp, so that a check finds it in place.
  snapshot_ptr load_snapshot(std::string const& identity, file_table const& on_disk, rpc_client& parent,
                             std::string const& run_id) {
    auto const fetching = fetch_locks_.at(run_id);
    if (!fetch_missing({from_hex(identity)}, parent, *fetching).empty())
      throw pool_error("the parent did not send its snapshot");
    auto const listing = store_.blob(from_hex(identity));
    file_table table;
    std::vector<object_id> wanted;
    for (auto const line : split(listing, '\0')) {
      auto const file = parse_entry(line);
      check_tree_size(table.files.size(), file->path);
      if (!table.files.empty() && table.files.back()->path >= file->path)
        throw pool_error("the parent's snapshot is out of order");
      auto const here = on_disk.file_at(file->path);
      bool const is_here = here && here->verbatim && here->id == file->id && here->mode == file->mode;
      if (is_here)
        file->stamp = here->stamp;
      else
        wanted.push_back(file->id.value_or(object_id{}));
      table.files.push_back(file);
    }
    auto const withheld = fetch_missing(std::move(wanted), parent, *fetching);
    std::erase_if(table.files, [&](file_ptr const& file) {
      bool const is_hidden = file->id && withheld.contains(*file->id);
      if (is_hidden) table.hidden.push_back(file->path);
      return is_hidden;
    });
    return share<file_table const>(std::move(table));
  }

private:
  static object_id from_hex(std::string_view digits) {
    git_oid id{};
    check_git(git_oid_fromstrn(&id, digits.data(), digits.size()), "the parent sent a bad id");
    return from_git(id);
  }

  [[nodiscard]] std::shared_ptr<file_record> parse_entry(std::string_view line) const {
    auto file = std::make_shared<file_record>();
    auto const mode = parse_number<std::uint32_t>(take_until(line, ' '));
    for (auto const each : {file_mode::executable, file_mode::link, file_mode::submodule})
      if (mode == static_cast<std::uint32_t>(each)) file->mode = each;
    file->id = from_hex(take_until(line, ' '));
    auto const permissions = parse_number<std::uint32_t>(take_until(line, ' '));
    auto const marks = take_until(line, ' ');
    file->origin = {contains(marks, 'n'), permissions};
    if (contains(marks, 'e')) file->secret = secret_kind::none;
    if (contains(marks, 'k')) file->secret = secret_kind::value;
    file->path = line;
    file->store = &store_;
    file->verbatim = true;
    if (line.empty() || clean_path(quote_path(line)) != line)
      throw pool_error("the parent's snapshot has the path " + quote_path(line));
    return file;
  }

  /// Fetches the blobs that are not here yet. Returns the ids of those that the parent would not send.
  std::set<object_id> fetch_missing(std::vector<object_id> ids, rpc_client& parent, std::mutex& fetching) {
    auto const is_here = [&](object_id const& id) { return store_.blob_size(id).has_value(); };
    std::erase_if(ids, is_here);
    std::set<object_id> withheld;
    if (ids.empty()) return withheld;
    std::scoped_lock const lock(fetching);
    std::ranges::sort(ids);
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    std::erase_if(ids, is_here);
    for (std::size_t next = 0; next < ids.size();) {
      std::vector<std::string> names;
      for (auto at = next; at < std::min(ids.size(), next + 2048); ++at) names.push_back(to_hex(ids[at]));
      auto const answer = parent.call({{{"call", "blobs"}, {"ids", names}}});
      std::string_view rest = answer.bytes;
      if (answer.head.at("sizes").empty()) throw pool_error("the parent sent no files");
      for (auto const& size : answer.head.at("sizes")) {
        auto const& id = ids.at(next++);
        if (size.is_null()) {
          withheld.insert(id);
          continue;
        }
        auto const bytes = rest.substr(0, size);
        rest.remove_prefix(bytes.size());
        git_oid stored{};
        check_git(git_odb_write(&stored, received_.get(), bytes.data(), bytes.size(), GIT_OBJECT_BLOB),
                  "cannot store a file");
        if (from_git(stored) != id) throw pool_error("the parent sent other bytes for the blob ", to_hex(id));
      }
    }
    return withheld;
  }

  scratch_folder scratch_;
  git_store store_;
  c_handle<git_odb, git_odb_free> received_;
  /// The children of one run lack the same blobs, so they fetch one at a time. Each run has its own lock, so
  /// that a parent that stalls holds up no other run.
  shared_by_key<std::string, std::mutex> fetch_locks_;
};

} // namespace remit::detail
