#include "support/world.hpp"

#include <remit/core/environment.hpp>

#include <cstdlib>

namespace {

/// Sets an environment variable while it lives. No other thread runs when it starts and ends.
class scoped_variable {
public:
  scoped_variable(char const* name, fs::path const& value)
      : name_(name), before_(environment_variable(name)) {
    ::setenv(name, value.c_str(), 1); // NOLINT(concurrency-mt-unsafe)
  }
  ~scoped_variable() { ::setenv(name_, before_.c_str(), 1); } // NOLINT(concurrency-mt-unsafe)
  scoped_variable(scoped_variable const&) = delete;
  scoped_variable& operator=(scoped_variable const&) = delete;

private:
  char const* name_;
  std::string before_;
};

void make_link(fs::path const& link, fs::path const& target) {
  fs::create_directories(link.parent_path());
  fs::create_symlink(target, link);
}

/// Checks that agents cannot write any of `paths`, and that they can still change `a.txt`.
void check_protected(world& w, strings const& paths) {
  for (auto const& path : paths) {
    CAPTURE(path);
    bool const exists = fs::exists(w.repo.path() / path);
    CHECK_THAT(w.ask(exists ? replace_text(path, "old", "new") : write_file(path, "new")),
               refused() && has("cannot change"));
  }
  CHECK_THAT(w.ask(replace_text("a.txt", "old", "new")), !refused());
}

} // namespace

TEST_CASE("no edit changes the user's own configuration, however a repository of dotfiles holds it") {
  world w({{"a.txt", "old\n"}, {"dot/remit/config.toml", "old\n"}, {"dot/remit/agents/a.md", "old\n"}});
  scoped_variable const home("HOME", w.repo.beside("home"));
  scoped_variable const config("XDG_CONFIG_HOME", w.repo.beside("xdg"));
  auto const [link, target, path] = GENERATE(table<std::string, std::string, std::string>(
      {{"xdg", "dot", "dot/remit/config.toml"},
       {"xdg", "absent", "absent/remit/config.toml"},
       {"xdg/remit", "dot/remit", "dot/remit/agents/new.md"},
       {"xdg/remit", "", "config.toml"},
       {"xdg/remit/config.toml", "dot/remit/config.toml", "dot/remit/config.toml"},
       {"xdg/remit/agents/team/a.md", "dot/remit/agents/a.md", "dot/remit/agents/a.md"},
       {"home/.config/remit", "dot/remit", "dot/remit/config.toml"},
       {"home", "", ".config/remit/config.toml"}}));
  CAPTURE(link, target);
  make_link(w.repo.beside(link), w.repo.path() / target);
  check_protected(w, {path});
}

TEST_CASE("no edit changes the scripts that husky runs") {
  std::string const folder = GENERATE(".husky", "web/.config/hooks");
  std::string const stubs = GENERATE("/_", "/_/");
  world w(
      {{"a.txt", "old\n"}, {folder + "/pre-commit", "npx lint-staged # old\n"}, {"scripts/push", "old\n"}});
  make_link(w.repo.path() / folder / "pre-push", w.repo.path() / "scripts/push");
  w.repo.git({"config", "core.hooksPath", folder + stubs});
  check_protected(w,
                  {folder + "/pre-commit", folder + "/post-merge", "scripts/push", "web/.lintstagedrc.json"});
}

TEST_CASE("no edit changes what git's hooks link to") {
  world w({{"a.txt", "old\n"}, {"scripts/check", "old\n"}});
  auto const [link, target] = GENERATE(
      table<std::string, std::string>({{".git/hooks", "../scripts"},
                                       {".git/hooks/pre-commit", "../../scripts/check"},
                                       {".git/hooks/pre-commit.d/first", "../../../scripts/check"}}));
  make_link(w.repo.path() / link, target);
  check_protected(w, {"scripts/check"});
}

TEST_CASE("no edit adds a hook where the hooks are at the top of the checkout") {
  world w;
  w.repo.git({"config", "core.hooksPath", "."});
  check_protected(w, {"pre-commit", "commit-msg"});
}

TEST_CASE("a hook manager's settings are protected once its hook is installed") {
  auto const [script, path] = GENERATE(
      table<std::string, std::string>({{"exec python3 -mpre_commit", ".pre-commit-config.yaml"},
                                       {"ARGS=(hook-impl --config=ci/Hooks.yaml)", "ci/Hooks.yaml"},
                                       {"call_lefthook run pre-commit", "lefthook-local.yml"},
                                       {"call_lefthook run pre-commit", ".lefthook/pre-commit/lint.sh"},
                                       {"require 'overcommit'", ".overcommit.yml"}}));
  world w;
  w.repo.write({{".git/hooks/pre-commit.sample", script}});
  CHECK_THAT(w.ask(write_file(path, "old")), !refused());
  w.repo.write({{".git/hooks/pre-commit", script}});
  check_protected(w, {path});
}

TEST_CASE("a linked work tree protects the settings of the hooks that it shares, through a link too") {
  world w({{"a.txt", "old\n"}, {"ci/hooks.yml", "old\n"}});
  make_link(w.repo.path() / "lefthook.yml", "ci/hooks.yml");
  w.repo.commit({{".git/hooks/pre-push", "lefthook run pre-push"}});
  w.repo.git({"worktree", "add", "../other"});
  w.options.repository = w.repo.beside("other");
  check_protected(w, {"ci/hooks.yml"});
}
