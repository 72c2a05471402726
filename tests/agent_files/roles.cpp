#include "fitted.hpp"

TEST_CASE("files load alike, however people save and type them") {
  auto const clean = file_with(
      "name: auditor\ndescription: 'Use when: it''s #1'\ntools: [Read, Grep]\nmodel: small\nsteps: 3");
  auto const expected = parse_agent_file("a.md", clean);
  CHECK(expected == agent_file{"a.md", "auditor", "Use when: it's #1", "You audit.", "small", "", 3,
                               strings{"Read", "Grep"}});
  auto const with = [&](std::string const& from, std::string const& to) {
    return detail::replace_all(clean, from, to);
  };
  for (auto const& text :
       {with("\n", "\r\n"), "\xEF\xBB\xBF" + clean, "\n" + clean, with("---\n", "--- \n"),
        with("audit.\n", "audit."), with("[Read, Grep]", "Read, Grep"), with("[Read, Grep]", "Read,Grep,"),
        with("[Read, Grep]", "\n  - Read\n  - Grep"), with("[Read, Grep]", "\n  Read: true\n  Grep: yes"),
        with("'Use when: it''s #1'", "Use when: it's #1"),
        with("'Use when: it''s #1'", "Use when:\n  it's #1"),
        with("'Use when: it''s #1'", ">\n  Use when:\n  it's #1"),
        with("steps: 3", "maxTurns: \"3\" # few\ncolor: red")}) {
    CAPTURE(text);
    CHECK(parse_agent_file("a.md", text) == expected);
  }
}

TEST_CASE("a broken file is named with its line") {
  for (auto const& [text, complaint] :
       {std::pair<std::string, char const*>{"# Notes\n", "line 1: the file does not start"},
        {"---\nname: a\n", "line 1: the front matter has no closing"},
        {file_with("name: a\nsteps: many"), "line 3: steps must be"},
        {file_with("description: a: b\nmodel: x: y"), "line 3"},
        {file_with("tools: Read\ntools: Write"), "line 3: tools is given twice"},
        {file_with("tools:\n  read: maybe"), "line 3: read must be true or false"},
        {file_with("name: " + repeated("[", 5000)), "line"},
        {std::string("\xFF\xFE-\0-\0-\0", 8), "UTF-16"}})
    CHECK_THROWS_WITH(parse_agent_file("a.md", text), has("a.md, ") && has(complaint));
}

TEST_CASE("a file gets the least policy that has its tools, and can only narrow it") {
  CHECK(shape_of("tools: Read, Grep, Glob") == "scout: diff list_files read_file search");
  CHECK(shape_of("tools: Grep, Edit") == "editor: replace_text search");
  CHECK(shape_of("tools: Edit, Write") ==
        "editor: apply_patch delete_file replace_text tool_transaction write_file");
  CHECK(shape_of("tools: {write: false, edit: false, bash: true}") ==
        "scout: diff list_files read_file search");
  CHECK(shape_of("permission: {edit: deny, grep: {'*': allow, secret: deny}}") ==
        "scout: diff list_files read_file");
  CHECK(shape_of("disallowedTools: Write, Read") == "editor: list_files replace_text");
  CHECK(shape_of("role: reviewer\ntools: Grep, Write") == "reviewer: search");
  CHECK(shape_of("tools: Grep, Write", "scout.md") == "scout: search");
  CHECK(fitted("tools: Read, Bash, Task(a, b), Edit(docs/**)\npermissionMode: bypassPermissions").notes ==
        strings{"dropped the setting permissionMode from auditor.md", "dropped the tool Bash from auditor.md",
                "dropped the tool Edit(docs/**) from auditor.md",
                "dropped the tool Task(a, b) from auditor.md"});
  CHECK(shape_of("Allowed-Tools: Grep, Glob\npermission: {'*': deny, edit: allow, grep: allow}") ==
        "scout: search");
  CHECK(
      shape_of(
          "description: As in\nuser: \"a: b\"\n\nuser: c\n<end>\ntools: *\ndisallowed_tools: Edit, Write") ==
      "scout: diff list_files read_file search");
  for (auto const* const settings : {"role: lead", "name: lead", "mode: primary", "disable: true"})
    CHECK(fitted(settings).roles.empty());
}

TEST_CASE("a role from a file works under its compiled policy, and a broken file is skipped with a note") {
  world w({{"a.txt", "old\n"},
           {".gitignore", ".claude\n"},
           {".opencode/agents/auditor.md", file_with("description: SHADOWED")}});
  w.repo.write({{".claude/agents/team/x.md",
                 file_with("name: auditor\ndescription: AUDITS\ntools: Edit\nsteps: 1000\nmodel: small")},
                {".remit/agents/brief.md", file_with("steps: 1\nmodel: inherit")},
                {".remit/agents/broken.md", "---\n"}});
  auto const found = load_roles({.repository = w.repo.path(), .user = false}, usual_team().manifest());
  CHECK(found.models == std::map<std::string, std::string>{{"auditor", "small"}});
  CHECK_THAT(found.notes.at(0), has(".remit/agents/broken.md, line 1"));

  w.run(usual_team().with_roles(found.roles),
        {{"root", {dispatch({task("a", "auditor"), task("b", "brief")}), "over"}},
         {"a", {replace_text("a.txt", "old", "new"), delete_file("a.txt"), yield("")}},
         {"b", {call("diff")}}});
  CHECK(w.tool_names("a") == strings{"replace_text", "yield"});
  CHECK_THAT(w.model->seen("a"), has("You audit.") && has("included: 6") && has("no tool 'delete_file'"));
  CHECK((w.statuses().at("b") == "step_limit" && w.report()["agents"][0]["role"] == "auditor" &&
         w.repo.read("a.txt") == "old\n"));
  CHECK_THAT(w.model->tools().at(9).description, has("AUDITS") && !has("SHADOWED"));

  auto const committed = load_roles({w.repo.path(), "HEAD", false}, usual_team().manifest());
  CHECK((committed.roles.size() == 1 && committed.roles.at(0).description == "SHADOWED"));
  CHECK_THROWS_WITH(usual_team().with_roles(std::array{role_variant{"boss", "lead"}}),
                    has("no child 'lead'"));
}

TEST_CASE("a secret in a role's file reaches no model") {
  world w({{".remit/agents/auditor.md", "---\ndescription: Use hunter2-9f8e7d\n---\nUse hunter2-9f8e7d\n"}});
  w.options.secrets = {"hunter2-9f8e7d"};
  auto const found = load_roles({.repository = w.repo.path(), .user = false}, usual_team().manifest());
  w.run(usual_team().with_roles(found.roles),
        {{"root", {dispatch({task("a", "auditor")}), "over"}}, {"a", {yield("")}}});
  CHECK_THAT(w.model->tools().at(9).description, has("Use [key]") && !has("hunter2"));
  CHECK_THAT(w.model->seen("a"), has("Use [key]") && !has("hunter2"));
}
