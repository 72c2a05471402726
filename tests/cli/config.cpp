// These tests cover how the two config files are read.

#include "terminal.hpp"

namespace {

constexpr auto users_file = "../.config/remit/config.toml";
constexpr auto repositorys_file = ".remit/config.toml";

} // namespace

TEST_CASE("each of TOML's ways to write a check is read") {
  terminal t;
  auto const* const text =
      GENERATE("[checks]\nt = \"\"\"\ntrue\necho RAN\n\"\"\"\n", "checks = { t = 'echo RAN' }",
               "[ checks ]\r\n\"t\" = \"echo \\U00000052AN\"\r\n", "checks.t = 'echo RAN'",
               "check = ['t=echo RAN']\n[checks]\ncheck = 'true'\napi = 'make api'\n");
  t.repo.write({{GENERATE(users_file, repositorys_file), text}});
  t.run_with({{"root", {call("run_check", {{"name", "t"}}), "over"}}}, {"--approve", "all", "Go."});
  INFO(text << t.err);
  CHECK_THAT(t.model->tool_results().at(0), !refused() && has("RAN"));
}

TEST_CASE("a setting below the checks stops the run") {
  terminal t;
  std::string const line = GENERATE(
      "hook = 'exit 1'", "allow = ['src/**']", "max_steps = 1", "approve = 'none'", "patch-only = true",
      "hooks = ['a']", "hooks = 'exit 1'", "Hook = 'exit 1'", "api = 'anthropic'", "check = ['a=b']");
  t.repo.write({{GENERATE(users_file, repositorys_file), "[checks]\ntest = 'true'\n\n" + line}});
  CHECK(t.run_with({}, {"Go."}) == 2);
  CHECK_THAT(t.err, has("config.toml, line 4: ") && has("below [checks]") && has("move it above"));
}

TEST_CASE("a setting of the user's that is not understood stops the run, and its line is named") {
  terminal t;
  auto const [text, complaint] =
      GENERATE(table<std::string, std::string>({{"modle = 'x'", "no setting modle"},
                                                {"hook = 'echo", "not TOML"},
                                                {"hook = echo", "not TOML"},
                                                {R"(hook = "grep \d")", "not TOML"},
                                                {R"(hook = "true\u0000; false")", "null character"},
                                                {"max-steps = 0", "--max-steps"},
                                                {"max-steps = []", "one value"},
                                                {"approve = ['none', 'all']", "one value"},
                                                {"allow = []", "allow is empty"},
                                                {"allow = ['']", "allow is empty"},
                                                {"allow = [['src']]", "a string or a number"},
                                                {"hook = ' '", "hook is empty"},
                                                {"hook = true", "a string or a number"},
                                                {"patch-only = ''", "true or false"},
                                                {"check-network = 'no'", "true or false"},
                                                {"[limits]\nmax-steps = 1", "no table limits"},
                                                {"checks = { t = '' }", "'t' is empty"},
                                                {"checks = { 'a=b' = 'false' }", "no = in it"}}));
  t.repo.write({{users_file, "# Mine.\n" + text}});
  CHECK(t.run_with({}, {"Go."}) == 2);
  CHECK_THAT(t.err, has("config.toml, line 2: ") && has(complaint));
}

TEST_CASE("a switch that is false stays off, and a number may have a fraction") {
  terminal t({{"AGENTS.md", "HOUSE RULES"}});
  t.repo.write({{users_file, "patch-only = false\nno-agents-md = false\ntimeout = 90.5\nhook = []\n"}});
  CHECK(t.run_with({{"root", {write_file("b", "x"), "over"}}}, {"--approve", "all", "Go."}) == 0);
  CHECK(t.repo.read("b") == "x");
  CHECK_THAT(t.model->seen(), has("HOUSE RULES"));
}

TEST_CASE("a config file that is a broken link, or an empty option, does not pass for no setting") {
  terminal t;
  for (auto const* const option : {"--allow", "--hook"}) {
    CHECK(t.run_with({}, {"Go.", option, ""}) == 2);
    CHECK_THAT(t.err, has(option));
  }
  fs::create_directories(t.repo.beside(".config/remit"));
  fs::create_symlink("gone", t.repo.path() / users_file);
  CHECK(t.run_with({}, {"Go."}) == 2);
  CHECK_THAT(t.err, has("config.toml"));
}

TEST_CASE("when nobody is asked, the repository's checks are shown, in the file's order") {
  terminal t({{repositorys_file, "[checks]\nz = 'echo FIRST'\nown = 'echo THEIRS'\na = 'echo SECOND'\n"}});
  t.run_with({{"root", {"over"}}}, {"--approve", "all", "--check", "own=true", "Go."});
  CHECK_THAT(t.err, has("z=echo FIRST") && has("a=echo SECOND") && !has("THEIRS"));
  CHECK(t.err.find("FIRST") < t.err.find("SECOND"));
}

TEST_CASE("a worker has only its own options, and skips the others in the user's file") {
  terminal t;
  CHECK(t.remit({"worker", "--help"}) == 0);
  CHECK_THAT(t.out,
             has("--nats-lease") && has("--model") && has("--sandbox") && !has("--hook") && !has("Limits"));
  t.repo.write({{users_file, "max-steps = 0\nhook = 'true'"}});
  CHECK(t.remit({"worker"}) == 2);
  CHECK_THAT(t.err, has("a worker needs --nats"));
  t.repo.write({{users_file, "check-timeout = 0"}});
  CHECK(t.remit({"worker"}) == 2);
  CHECK_THAT(t.err, has("config.toml, line 1: ") && has("--check-timeout"));
}
