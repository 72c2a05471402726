// Only root can give a repository to another user, so these tests do nothing for anyone else.

#include "support/changed_environment.hpp"

#include <remit/workspace/detail/git/git_open.hpp>

TEST_CASE("another user's repository opens where git's safe.directory says so, and nowhere else") {
  scratch_repository const repo(file_map{{"src/a.txt", "a\n"}});
  repo.git({"config", "safe.directory", "*"});
  repo.git({"worktree", "add", "--quiet", "../linked"});
  auto const top = fs::canonical(repo.path()).string();
  auto const home = fs::canonical(repo.beside("")).string();
  if (::chown(top.c_str(), 12345, 12345) != 0) return;
  repo.write({{"../listed", "[safe]\ndirectory = " + top + '\n'},
              {"../includes", "[include]\npath = listed\n"},
              {"../resets", "[safe]\ndirectory = *\ndirectory =\n"}});
  auto const opens = [&](file_map variables, fs::path const& place = "src") {
    variables.insert({{"HOME", home}, {"GIT_CONFIG_SYSTEM", "/dev/null"}});
    changed_environment const changed(variables);
    try {
      return git_repository_workdir(detail::open_repository(repo.path() / place, true).get()) != nullptr;
    } catch (error const& failure) {
      CHECK_THAT(failure.what(), has("--add safe.directory '" + home));
      return false;
    }
  };
  auto const counted = [](std::string const& value) {
    return file_map{
        {"GIT_CONFIG_COUNT", "1"}, {"GIT_CONFIG_KEY_0", "Safe.Directory"}, {"GIT_CONFIG_VALUE_0", value}};
  };

  CHECK_FALSE(opens({}));
  for (auto const& value : strings{"*", top, top + '/', home + "/*", "~/*"}) CHECK(opens(counted(value)));
  for (auto const& value : strings{"", home, top + "/src", top + "/*", top + '*', "*/"})
    CHECK_FALSE(opens(counted(value)));
  for (auto const* const variable : {"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"}) {
    CHECK(opens({{variable, home + "/listed"}}));
    CHECK(opens({{variable, home + "/includes"}}));
    CHECK_FALSE(opens({{variable, home + "/resets"}}));
  }
  CHECK_FALSE(opens({{"GIT_CONFIG_SYSTEM", home + "/listed"}, {"GIT_CONFIG_NOSYSTEM", "1"}}));
  CHECK(opens({{"GIT_CONFIG_PARAMETERS", "'a.b'='it'\\''s so' 'safe.directory'='" + top + '\''}}));
  CHECK(opens({{"GIT_CONFIG_PARAMETERS", "'include.path=~/listed'"}}));
  CHECK(opens({{"SUDO_UID", "12345"}}));
  CHECK_FALSE(opens({{"SUDO_UID", "1"}}));

  REQUIRE(::chown((home + "/linked").c_str(), 12345, 12345) == 0);
  CHECK(opens(counted(home + "/linked"), ".git/worktrees/linked"));
  CHECK_FALSE(opens(counted(top), "../linked"));

  repo.write({{"../.gitconfig", "[include]\npath = listed\n"}});
  CHECK(opens({}));
  CHECK_FALSE(opens({{"GIT_CONFIG_GLOBAL", "/dev/null"}}));
  CHECK_FALSE(opens(counted("")));
}
