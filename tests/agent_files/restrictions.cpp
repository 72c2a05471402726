#include "fitted.hpp"

namespace {

constexpr auto const* only_reads = "scout: diff list_files read_file search";

std::string list_item(std::string const& action, std::string const& effect,
                      std::string const& resource = "*") {
  return "\n  - action: " + action + "\n    resource: " + resource + "\n    effect: " + effect;
}

} // namespace

TEST_CASE("a restriction that YAML would not read as a setting refuses the file, and names its line") {
  std::string const above = GENERATE("description: Audits", "description: |\n  Audits", "hooks:");
  std::string const line = GENERATE(
      "  tools: Read", "  Tools : Read", "  tool: Read", "  disallowed-tools: Write", "  permission: deny",
      "  disabled: true", "  readonly: true", "  maxTurns: 3 # few", "  role: scout", "  mode: primary",
      "  tools:Read", "  blocked_tools: Write", "  enabled: false", "  tools = Read", "  tools：Read");
  CAPTURE(above, line);
  CHECK_THROWS_WITH(fitted(above + '\n' + line),
                    has(detail::cat("line ", 2 + lines_in(above).size(), ": this line")));
}

TEST_CASE("a line that only resembles a restriction does not refuse the file") {
  CHECK(fitted("memory:\n  enabled: true\n  readonly: false").roles.size() == 1);
  CHECK(fitted("description: Audits\n  Steps: read, then think\n  Role: the last word\n  Mode: slow")
            .roles.size() == 1);
  CHECK(shape_of("description: Audits\n  Tools: few\n# permission: deny\ntools: Grep\n名称: a\n描述: b") ==
        "scout: search");
}

TEST_CASE("each way to say that an agent only reads is obeyed") {
  for (std::string const& settings : strings{
           "description: Audits\ntools : Read, Grep, Glob",
           "description : a: b\nname: a\n\u00A0tools: Read, Grep, Glob",
           "tools: Read, Grep, Glob\nallowed-tools: read, grep, glob, edit",
           "readonly: true",
           "Read-Only: 'TRUE'",
           "permissionMode: Plan",
           "mode: read-only",
           "sandbox_mode: read-only",
           "permissions: read-only",
           "permissions: {defaultMode: plan}",
           "permissions: {deny: [Edit]}",
           "permissions: {allow: [Read], Deny: 'Edit(src/**), Write'}",
           "permissions: {denied: [Edit]}",
           "permission: {Edit: Deny}",
           "permission: {edit: false}",
           "permission: {edit: dney}",
           "permission: {edit: }",
           "permission: {edit: [docs]}",
           "permission: {edit: {'*': allow, src: never}}",
           "disallowedTools: EDIT, Wri*",
           "permissions:" + list_item("edit", "deny"),
           "permissions:" + list_item("*", "allow") + list_item("Edit", "block", "src/*"),
           "permissions: [{action: edit}]",
           "permissions:" + list_item("*", "deny") + list_item("read", "Allow") + list_item("grep", "ask") +
               list_item("glob", "allow") + list_item("edit", "allow", "docs/*")}) {
    CAPTURE(settings);
    CHECK(shape_of(settings) == only_reads);
  }
}

TEST_CASE("permissions take away only what they deny") {
  auto const everything = shape_of("description: Edits");
  for (std::string const& settings : strings{
           "readonly: false", "enabled: true", "disabled: no", "mode: subagent", "permission: {edit: ask}",
           "permissions: {allow: [Read]}", "permissions:" + list_item("shell", "deny")})
    CHECK(shape_of(settings) == everything);
  CHECK(fitted("permissions:" + list_item("edit", "allow") + list_item("*", "deny")).roles.empty());

  json manifest = usual_team().manifest();
  for (auto& agent : manifest["agents"]) agent["tools"]["run_check"] = json::object();
  auto const tools_with = [&](std::string const& effect) {
    auto const file = parse_agent_file("a.md", file_with("permissions:" + list_item("shell", effect)));
    return fit_roles(std::array{file}, manifest).roles.at(0).tools.value_or(strings());
  };
  CHECK(detail::contains(tools_with("allow"), "run_check"));
  CHECK_FALSE(detail::contains(tools_with("deny"), "run_check"));
}

TEST_CASE("an agent that is switched off is not offered, however that is spelt") {
  for (auto const* const settings :
       {"disabled: true", "Disable: 'True'", "enabled: false", "enable: off", "mode: Primary"})
    CHECK(fitted(settings).roles.empty());
}

TEST_CASE("a setting that may restrict, and is not understood, refuses the file") {
  for (auto const* const settings : {"tool: Read",
                                     "tolos: Read",
                                     "disalowedTools: Write",
                                     "blocked_tools: Write",
                                     "deny: Write",
                                     "permisions: deny",
                                     "disbaled: true",
                                     "maxTurn: 3",
                                     "disabled: maybe",
                                     "readonly:",
                                     "mode: primay",
                                     "permissionMode: paln",
                                     "permissions: [read]",
                                     "permissions: [{tool: edit, effect: deny}]",
                                     "permissions: [{effect: deny}]",
                                     "tools:",
                                     "permission:\nmine: false",
                                     "edit: deny",
                                     "Write: false",
                                     "delete_file: no",
                                     "'*': deny",
                                     "bash: {'git *': deny}"}) {
    CAPTURE(settings);
    CHECK_THROWS_WITH(fitted(settings), has("auditor.md, line 2"));
  }
}

TEST_CASE("a denied tool that is not known gets a note, and a misspelt one refuses the file") {
  auto const foreign = fitted("disallowedTools: WebSearch, Bash, write_file");
  CHECK(foreign.roles.size() == 1);
  CHECK(foreign.notes == strings{"dropped the denial of WebSearch, which names no tool, from auditor.md"});
  for (auto const* const settings :
       {"disallowedTools: Wirte", "tools: {wrte: false}", "disallowedTools: writeFile"}) {
    auto const misspelt = fitted(settings);
    CHECK(misspelt.roles.empty());
    CHECK_THAT(misspelt.notes.at(0), has("auditor.md") && has("did you mean 'write"));
  }
}

TEST_CASE("a broken file leaves the built-in role of its name without tools") {
  auto const [name, settings] =
      GENERATE(table<std::string, std::string>({{"editor", "steps: few"},
                                                {"mine", "name: 'editor' # ours\nsteps: few"},
                                                {"editor", "disallowedTools: Wirte"}}));
  scratch_repository const repo(file_map{{".remit/agents/" + name + ".md", file_with(settings)},
                                         {".claude/agents/editor.md", file_with("description: Edits")}});
  auto const found = load_roles({.repository = repo.path(), .user = false}, usual_team().manifest());
  REQUIRE(found.roles.size() == 1);
  CHECK(found.roles[0].name == "editor");
  CHECK(found.roles[0].tools == strings{});
  CHECK_THAT(found.notes.at(1), has("editor has no tools until .remit/agents/" + name));
}

TEST_CASE("the notes say when a repository rewords a built-in role or picks a model") {
  file_map files{{".claude/agents/r.md", file_with("name: reviewer\nmodel: dear")},
                 {".claude/agents/scout.md", file_with("model: inherit")},
                 {".claude/agents/sql.md", file_with("model: small")}};
  for (int number = 10; number < 40; ++number)
    files[detail::cat(".claude/agents/a", number, ".md")] = file_with("model: big");
  scratch_repository const repo(files);
  auto const revision = GENERATE(std::optional<std::string>(), std::optional<std::string>("HEAD"));
  CHECK(
      load_roles({repo.path(), revision, false}, usual_team().manifest()).notes ==
      strings{
          "the repository's .claude/agents/r.md rewords the built-in role reviewer, and picks the model dear",
          "the repository's .claude/agents/scout.md rewords the built-in role scout",
          "the repository's agent files pick the model big for a10, a11, a12 and 27 more; small for sql"});
  CHECK(fitted("name: reviewer\nmodel: dear").notes.empty());
}
