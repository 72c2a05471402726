#include "fitted.hpp"

namespace {

struct prober : policy<role::scout, authority<cap::read, cap::shell>, isolation::worktree,
                       approval::allow<cap::shell>> {};
struct fixer : policy<role::editor, authority<cap::read, cap::draft, cap::execute, cap::shell>,
                      isolation::worktree, approval::allow<cap::execute, cap::shell>> {};
struct chief : policy<role::lead, authority<cap::read, cap::modify, cap::execute, cap::shell, cap::dispatch>,
                      isolation::checkout, approval::ask> {};

auto shell_team(auto const&... more) {
  return agent<chief>(child<fixer>(tools::editing, tools::history, tools::shell, more...),
                      child<prober>(tools::reading, tools::history, tools::shell));
}

found_roles with_shell(std::string const& settings, json const& manifest = shell_team().manifest()) {
  return fit_roles(std::array{parse_agent_file("a.md", file_with(settings))}, manifest);
}

/// Returns the compiled role, and which of `history`, `run_check` and `shell` it keeps.
std::string commands_of(std::string const& settings) {
  auto const role = with_shell(settings).roles.at(0);
  auto text = role.of + ':';
  for (auto const& tool : role.tools.value_or(strings()))
    if (detail::is_one_of(tool, "history run_check shell")) text += ' ' + tool;
  return text;
}

} // namespace

TEST_CASE("Bash gives an editor's shell to a file with an edit tool, and a reader's to any other") {
  for (auto const* const settings :
       {"description: All", "tools: Read, Write, Edit, Bash", "tools: Edit, shell",
        "permission: {bash: {'*': ask, 'git diff': allow}}"}) {
    CAPTURE(settings);
    CHECK(commands_of(settings) == "editor: history run_check shell");
    CHECK(with_shell(settings).notes.empty());
  }
  for (auto const* const settings :
       {"tools: Bash", "tools: Read, Grep, Bash", "tools: Read, Bash, Edit(docs/**)", "readonly: true",
        "tools: {write: false, edit: false, bash: true}", "permission: {edit: deny, bash: allow}",
        "permission: {edit: {'*': allow, 'src/*': deny}}", "permission: {'*': deny, bash: allow}",
        "tools: Edit, Write, Bash\ndisallowedTools: Edit(src/**), Write(src/**)"}) {
    CAPTURE(settings);
    CHECK(commands_of(settings) == "scout: history shell");
  }
}

TEST_CASE("a file that omits or denies Bash has no shell, and has history if it may read") {
  for (auto const& [settings, expected] : {std::pair{"tools: Read", "scout: history"},
                                           {"tools: Grep", "scout:"},
                                           {"tools: Read, Edit, run_check", "editor: history run_check"},
                                           {"disallowedTools: Bash", "editor: history"},
                                           {"tools: {bash: false}", "editor: history"},
                                           {"permission: {shell: deny}", "editor: history"}}) {
    CAPTURE(settings);
    CHECK(commands_of(settings) == expected);
    CHECK(with_shell(settings).notes.empty());
  }
}

TEST_CASE("a file that limits its commands has no shell, and a note says why") {
  for (auto const& [settings, expected] :
       {std::pair{"tools: Grep, Bash(git diff:*)", "scout:"},
        {"tools: Grep, Bash(git log:*)", "scout: history"},
        {"tools: Bash(git blame *), Bash(rm:*)", "scout: history"},
        {"tools: {'Bash(make:*)': true}", "editor: history run_check"},
        {"permissions: {allow: ['Bash(make:*)']}", "editor: history run_check"},
        {"disallowedTools: Bash(rm:*)", "editor: history"},
        {"permission: {bash: {'*': allow, 'git push*': deny}}", "editor: history"},
        {"permission: {bash: {'*': deny, 'git diff': allow}}", "editor: history"},
        {"permissions: [{action: shell, resource: 'rm *', effect: deny}]", "editor: history"}}) {
    CAPTURE(settings);
    CHECK(commands_of(settings) == expected);
    CHECK(detail::contains(with_shell(settings).notes,
                           "dropped the shell, which cannot be limited to some commands, from a.md"));
  }
}

TEST_CASE("a role loses a shell that could do more than its file allows, and keeps its checks") {
  for (auto const* const settings :
       {"disallowedTools: Write", "disallowedTools: Edit(src/**)", "disallowedTools: delete_file",
        "role: editor\ntools: Read, Bash", "name: editor\nreadonly: true", "tools: Read, Bash, run_check"}) {
    CAPTURE(settings);
    CHECK(commands_of(settings) == "editor: history run_check");
    CHECK(with_shell(settings).notes ==
          strings{"dropped the shell, whose commands could edit more than the file allows, from a.md"});
  }
  CHECK(commands_of("disallowedTools: Read(secrets/**)") == "editor: run_check");
  CHECK_THAT(with_shell("disallowedTools: Read(secrets/**)").notes.at(0), has("could read more"));
}

TEST_CASE("a denial of Bash or of edits also takes a user's tool that edits through a command") {
  auto const manifest = shell_team(tool("format", "", [](workspace<cap::shell, cap::draft>&) {})).manifest();
  auto const keeps_it = [&](std::string const& settings) {
    return detail::contains(with_shell(settings, manifest).roles.at(0).tools.value_or(strings()), "format");
  };
  CHECK(keeps_it("tools: format"));
  CHECK_FALSE(keeps_it("disallowedTools: Bash"));
  CHECK_FALSE(keeps_it("readonly: true"));
}

TEST_CASE("a file with Bash can find and read its files in a team that has no shell") {
  CHECK(shape_of("tools: Bash") == "scout: list_files read_file search");
  CHECK(shape_of("tools: Bash\ndisallowedTools: Grep") == "scout: list_files read_file");
}

TEST_CASE("the key history refuses a file only if it switches the tool off") {
  CHECK(fitted("history: [first version]").roles.size() == 1);
  CHECK_THROWS_WITH(fitted("history: false"), has("may be meant to restrict"));
}

TEST_CASE("what a role with Bash and no edit tool writes is dropped", "[sandbox]") {
  world w;
  bool const edits = GENERATE(false, true);
  w.run(shell_team().with_roles(with_shell(edits ? "tools: Write, Bash" : "tools: Read, Bash").roles),
        {{"root", {dispatch({task("x", "a")}), "over"}},
         {"x", {call("shell", {{"command", "echo new >a.txt"}}), yield("ok")}}});
  CHECK_THAT(w.model->tool_results("x").at(0), has("exit code 0") && has(edits ? "a.txt" : "were dropped"));
  CHECK(w.result.agents.at(1).changed_files == (edits ? strings{"a.txt"} : strings()));
}
