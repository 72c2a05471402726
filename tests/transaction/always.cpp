// Tests what the answer "always" covers, and what an approver is shown first.

#include "support/world.hpp"

namespace always {

struct checking : policy<role::lead, authority<cap::read, cap::modify, cap::execute>, isolation::checkout,
                         approval::ask> {};

struct page_args {
  BOOST_HANA_DEFINE_STRUCT(page_args, (std::string, path));
};

/// Says "always" to every request.
struct trusting : world {
  trusting() { options.approver = asked; }

  recording_approver asked{[](auto const&, approval_answer answer) { answer.allow_for_run(); }};
};

TEST_CASE("'always' never covers a file that another program runs or obeys") {
  std::string const path = GENERATE(
      ".github/workflows/ci.yml", "web/.github/workflows/ci.yml", ".gitlab-ci.yml", "Jenkinsfile",
      ".husky/pre-commit", ".pre-commit-config.yaml", "lefthook.yml", ".vscode/tasks.json",
      ".VSCode/settings.json", ".claude/agents/r.md", ".mcp.json", "docs/AGENTS.md", "opencode.jsonc");
  trusting w;
  w.play({write_file("first", "x"), write_file("src/workflows/ci.yml", "x"),
          together({write_file("plain", "x"), write_file(path, "x")}), delete_file(path)});
  auto const requests = w.asked.requests();
  REQUIRE(requests.size() == 3);
  CHECK(requests[0].sensitive_files.empty());
  CHECK((requests[1].sensitive_files == strings{path} && requests[2].sensitive_files == strings{path}));
}

TEST_CASE("'always' does not cover the target of a link with a sensitive name") {
  trusting w;
  w.repo.write({{"config/editor/tasks.json", "{}"}, {"NOTES.md", "old"}, {".gitignore", ".vscode\n"}});
  fs::create_symlink("config/editor", w.repo.path() / ".vscode");
  fs::create_symlink("NOTES.md", w.repo.path() / "CLAUDE.md");
  w.play({write_file("first", "x"), write_file("config/editor/launch.json", "x"),
          replace_text("NOTES.md", "old", "new"), write_file("config/other", "x")});
  CHECK(w.asked.requests().size() == 3);
}

TEST_CASE("each check's command is shown before it first runs") {
  trusting w;
  w.options.checks = {{"one", "echo 1"}, {"two", "echo 2"}, {"three", "echo 3"}};
  auto const check = [](char const* name) { return call("run_check", {{"name", name}}); };
  w.run(agent<checking>(tools::editing),
        {{"root",
          {together({write_file("b", "x"), check("one")}), check("two"), check("one"),
           together({write_file("c", "x"), check("three")}), "over"}}});
  std::vector<std::map<std::string, std::string>> shown;
  for (auto const& request : w.asked.requests()) shown.push_back(request.commands);
  CHECK(shown == decltype(shown){{{"one", "echo 1"}}, {{"two", "echo 2"}}, {{"three", "echo 3"}}});
  CHECK(w.result.status == agent_status::completed);
}

TEST_CASE("a hook sees the arguments of a user's tool as the model gave them") {
  world w;
  strings seen;
  w.options.hooks = {
      [&](hook_call const& given) -> objection { return seen.push_back(given.args["path"]), std::nullopt; }};
  w.run(agent<lead>(tools::reading, tool("page", "", [](page_args const&) {})),
        {{"root", {call("page", {{"path", "./wiki//home/"}}), read_file("./a.txt"), "over"}}});
  CHECK(seen == strings{"./wiki//home/", "a.txt"});
}

} // namespace always
