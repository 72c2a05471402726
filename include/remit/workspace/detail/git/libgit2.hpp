#pragma once

#include <remit/core/detail/c_handle.hpp>
#include <remit/core/detail/strings.hpp>
#include <remit/core/error.hpp>
#include <remit/workspace/detail/files/file_table.hpp>

#include <git2.h>

namespace remit::detail {

/// Initialises libgit2 once. libgit2 counts its users and remit sets none of its options, so no other user in
/// the process is disturbed.
inline void use_libgit2() {
  struct user {
    user() { git_libgit2_init(); }

    ~user() { git_libgit2_shutdown(); }
  };
  static user const once;
}

inline std::string last_git_error() {
  auto const* const last = git_error_last();
  return last != nullptr ? last->message : "libgit2 gave no reason";
}

/// Throws an `error` of the kind `repository`.
[[noreturn]] void throw_git(auto const&... what) { throw error(cat(what...), error_kind::repository); }

void check_git(int status, auto const&... what) {
  if (status < 0) throw_git(what..., ": ", last_git_error());
}

/// Owns a `git_buf`.
struct git_text {
  git_buf buffer{};
  c_handle<git_buf, git_buf_dispose> const owner{&buffer};

  [[nodiscard]] std::string str() const { return {buffer.ptr, buffer.ptr + buffer.size}; }
};

inline object_id from_git(git_oid const& oid) { return std::to_array(oid.id); }

inline git_oid to_git(object_id const& id) {
  git_oid oid{};
  git_oid_fromraw(&oid, id.data());
  return oid;
}

inline std::string to_hex(object_id const& id) {
  use_libgit2();
  auto const oid = to_git(id);
  return git_oid_tostr_s(&oid);
}

/// Returns the id that a blob of these bytes would have.
inline object_id hash_blob(std::string_view bytes) {
  use_libgit2();
  git_oid oid{};
  check_git(git_odb_hash(&oid, bytes.data(), bytes.size(), GIT_OBJECT_BLOB), "cannot hash a file");
  return from_git(oid);
}

} // namespace remit::detail
