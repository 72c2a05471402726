#pragma once

#include <remit/remote/detail/rpc.hpp>
#include <remit/remote/detail/shared_by_key.hpp>
#include <remit/workspace/detail/git/libgit2.hpp>
#include <remit/workspace/repository.hpp>

namespace remit::detail {

/// Offers a snapshot to workers as git blobs, one of which lists the rest as `MODE ID PERMISSIONS MARKS
/// PATH`, each ended by a zero. The marks are `n` for newer than the run, `e` for exposed, and `k` for having
/// a secret value in it, which the worker may not know. The list's id is the snapshot's identity. A worker
/// can get no other blob.
class snapshot_manifest {
public:
  snapshot_manifest(repository& source, snapshot_ptr files, path_scope const& scope)
      : source_(source), files_(std::move(files)) {
    for (auto const& file : files_->files) {
      if (!scope.contains(file->path)) continue;
      auto id = to_hex(id_of(*file));
      auto const permissions = file->permissions();
      listing_ +=
          cat(static_cast<std::uint32_t>(file->mode), ' ', id, ' ', permissions ? cat(*permissions) : "", ' ',
              source.is_newer_than_run(*file) ? "n" : "", source.is_exposed(file->path) ? "e" : "",
              has_secret_value(*file) ? "k" : "", ' ', file->path, '\0');
      by_id_.emplace(std::move(id), file.get());
    }
    identity_ = to_hex(hash_blob(listing_));
  }

  [[nodiscard]] std::string const& identity() const { return identity_; }

  /// Returns a blob's bytes, or nothing if it is not listed, has a secret in it, or cannot be read.
  [[nodiscard]] std::optional<std::string> blob(std::string const& id) const {
    if (id == identity_) return listing_;
    auto const found = by_id_.find(id);
    auto const bytes = found == by_id_.end() ? nullptr : readable(*found->second);
    return bytes ? std::optional(*bytes) : std::nullopt;
  }

  /// Returns the files, ignored ones too, that may have a secret in them which a worker cannot recognise.
  /// The first call looks through the ignored files.
  [[nodiscard]] std::vector<std::string> const& secret_paths() const {
    std::call_once(secrets_found_, [this] { secret_paths_ = find_secret_paths(); });
    return secret_paths_;
  }

private:
  [[nodiscard]] std::vector<std::string> find_secret_paths() const {
    std::vector<std::string> paths;
    if (source_.settings().secrets.empty()) return paths;
    for (auto const& file : files_->files)
      if (has_secret_value(*file)) paths.push_back(file->path);
    auto const unlisted = source_.unlisted(source_.snapshot());
    for (auto const& each : unlisted->secrets)
      if (!source_.is_secret(each.path)) paths.push_back(each.path);
    return paths;
  }

  /// A worker recognises the other kinds of secret by itself.
  [[nodiscard]] bool has_secret_value(file_record const& file) const {
    return !source_.settings().secrets.empty() && source_.withholds(file) &&
           file.secret == secret_kind::value;
  }

  /// Returns the id of the file's bytes, or zeros if no child could read it here either.
  [[nodiscard]] object_id id_of(file_record const& file) const {
    if (file.id && file.verbatim && file.mode != file_mode::submodule) return *file.id;
    auto const bytes = readable(file);
    return bytes ? hash_blob(*bytes) : object_id{};
  }

  [[nodiscard]] shared_bytes readable(file_record const& file) const try {
    auto bytes = source_.read(file);
    return source_.withholds(file, *bytes) ? nullptr : bytes;
  } catch (error const&) {
    return nullptr;
  }

  repository& source_;
  snapshot_ptr files_;
  std::string listing_;
  std::string identity_;
  std::map<std::string, file_record const*> by_id_;
  mutable std::once_flag secrets_found_;
  mutable std::vector<std::string> secret_paths_;
};

using manifest_ptr = std::shared_ptr<snapshot_manifest const>;

/// Lets the children of one dispatch share their manifests. The key is a snapshot and a scope's globs.
using manifest_cache = shared_by_key<std::pair<file_table const*, std::vector<std::vector<std::string>>>,
                                     snapshot_manifest const>;

/// Answers a call for blobs with as many as fill a few megabytes, end to end, and the size of each. The size
/// of a blob that is withheld is null.
inline rpc_message blobs_from(std::span<manifest_ptr const> manifests, json const& ids) {
  rpc_message answer{{{"sizes", json::array()}}};
  for (auto const& id : ids) {
    if (answer.bytes.size() > 8 * mebibyte) break;
    std::optional<std::string> bytes;
    for (auto const& each : manifests)
      if (!bytes) bytes = each->blob(id);
    answer.head["sizes"].push_back(bytes ? json(bytes->size()) : json());
    if (bytes) answer.bytes += *bytes;
  }
  return answer;
}

} // namespace remit::detail
