// Any text is either refused as a patch, or applied to a fork of the view at normalised paths.

#include "fuzz.hpp"

#include <remit/testing/scratch_repository.hpp>
#include <remit/workspace/detail/edits/patch.hpp>
#include <remit/workspace/diff.hpp>

using namespace remit;

void try_input(std::string_view input) {
  static testing::scratch_repository const repo{{"a", "one\ntwo\n\nthree\n"}, {"d/b", "one\r\ntwo"}};
  static auto const files =
      detail::file_view(std::make_shared<detail::repository>(detail::repository_settings{repo.path()}), {})
          .frozen();
  auto fork = files.fork();
  try {
    detail::apply_patch(fork, input);
  } catch (error const&) {
    return;
  }
  for (auto const& change : fork.changes())
    expect(detail::clean_path(quote_path(change.path)) == change.path);
  expect(to_patch(fork.changes()).empty() == fork.changes().empty());
}
