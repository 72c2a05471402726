#pragma once

#include <remit/core/detail/posix.hpp>
#include <remit/core/environment.hpp>
#include <remit/core/text.hpp>
#include <remit/transaction/state_folder.hpp>

#include <sys/stat.h>

namespace remit {

REMIT_DECL std::filesystem::path state_folder(std::filesystem::path const& root, std::filesystem::path home) {
  if (home.empty()) {
    home = environment_variable("XDG_STATE_HOME");
    if (!home.is_absolute()) home = std::filesystem::path(environment_variable("HOME")) / ".local/state";
    if (!home.is_absolute()) return {};
  }
  return std::filesystem::absolute(home) / "remit" /
         detail::cat(detail::utf8_prefix(root.filename().native(), 40), '-',
                     detail::stable_hash(root.native()));
}

REMIT_DECL void detail::make_private_folder(std::filesystem::path const& folder) {
  if (!folder.is_absolute())
    throw error("neither XDG_STATE_HOME nor HOME is set, so remit has nowhere to keep its state");
  if (::mkdir(folder.c_str(), 0700) == 0 || errno == EEXIST) return;
  std::filesystem::path made;
  for (auto const& name : folder)
    if (made /= name; ::mkdir(made.c_str(), 0700) != 0 && errno != EEXIST)
      throw_errno("cannot make ", folder.string());
}

} // namespace remit
