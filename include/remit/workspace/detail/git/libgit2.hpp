#pragma once

#include <remit/core/detail/c_handle.hpp>
#include <remit/core/detail/posix.hpp>
#include <remit/core/detail/strings.hpp>
#include <remit/core/error.hpp>
#include <remit/workspace/detail/files/file_table.hpp>

#include <git2.h>

#include <cstring>

namespace remit::detail {

/// libgit2 counts its users, so this disturbs no other in the process. remit sets none of its options.
inline void use_libgit2() {
  struct user {
    user() { git_libgit2_init(); }
    user(user const&) = delete;
    user& operator=(user const&) = delete;
    ~user() { git_libgit2_shutdown(); }
  };
  static user const once;
}

inline std::string last_git_error() {
  auto const* const last = git_error_last();
  return last != nullptr ? last->message : "libgit2 gave no reason";
}

template <class... Parts>
void check_git(int status, Parts const&... what) {
  if (status < 0) throw error(cat(what..., ": ", last_git_error()));
}

/// Owns a `git_buf`.
class git_text {
public:
  git_text() = default;
  git_text(git_text const&) = delete;
  git_text& operator=(git_text const&) = delete;
  ~git_text() { git_buf_dispose(&buffer_); }

  git_buf* fill() { return &buffer_; }
  [[nodiscard]] std::string str() const {
    return buffer_.size == 0 ? "" : std::string(buffer_.ptr, buffer_.size);
  }

private:
  git_buf buffer_{};
};

inline object_id from_git(git_oid const& oid) {
  object_id id{};
  std::memcpy(id.data(), &oid.id[0], id.size());
  return id;
}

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

/// The id that a blob of these bytes would have.
inline object_id hash_blob(std::string_view bytes) {
  use_libgit2();
  git_oid oid{};
  check_git(git_odb_hash(&oid, bytes.data(), bytes.size(), GIT_OBJECT_BLOB), "cannot hash a file");
  return from_git(oid);
}

} // namespace remit::detail
