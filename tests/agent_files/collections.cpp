#include "fitted.hpp"
#include "support/changed_environment.hpp"

TEST_CASE("Copilot's tool names are understood, with or without their sets") {
  std::string const reads = "scout: diff list_files read_file search";
  std::string const edits = "editor: apply_patch delete_file replace_text tool_transaction write_file";
  for (auto const* const tools : {"[search]", "[codebase]", "[search/codebase]", "[read/readFile, search/*]"})
    CHECK(shape_of(detail::cat("tools: ", tools), "a.agent.md") == reads);
  for (auto const* const tools : {"[edit]", "[editFiles]", "[edit/editFiles, github/search]"})
    CHECK(shape_of(detail::cat("tools: ", tools), ".github/agents/a.md") == edits);
  CHECK(shape_of("tools: [execute/runInTerminal]") == "scout: list_files read_file search");
  CHECK(shape_of("tools: [codebase]") == reads);
  CHECK(shape_of("tools: [search, edit, execute]") == "editor: replace_text search");
  for (auto const* const denial : {"editFiles", "edit/editFiles", "edit/*", "editF*", "editFiles(src/**)"})
    CHECK(shape_of(detail::cat("disallowedTools: ", denial)) == reads);
  CHECK(shape_of("tools: [codebase, edit]\ndisallowedTools: edit") == reads);
}

TEST_CASE("Copilot's files load from .github/agents, with its own settings") {
  scratch_repository const repo(file_map{
      {".github/agents/cpp.agent.md", file_with("name: C++ Expert\nmodel: Claude Sonnet 4.5")},
      {".github/agents/db.agent.md", file_with("model: [a, b]\nmcp-servers:\n  db:\n    tools: [query]")},
      {".github/agents/manual.agent.md", file_with("disable-model-invocation: true")},
      {".github/agents/old.agent.md", file_with("infer: false")},
      {".github/agents/stray.agent.md", file_with("mcp-servers:\n  tools: [read]")}});
  auto const revision = GENERATE(std::optional<std::string>(), std::optional<std::string>("HEAD"));
  auto const found = load_roles({repo.path(), revision, false}, usual_team().manifest());
  CHECK(detail::map_to_vector(found.roles, &role_variant::name) == strings{"cpp", "db"});
  CHECK(found.models.empty());
  CHECK_THAT(found.notes.at(0), has("stray.agent.md, line 3"));
}

TEST_CASE("a role that would have no tool is left out, and a built-in one does not get its tools back") {
  for (auto const* const settings : {"tools: []", "tools: WebSearch, read_skill", "permission: nothing"}) {
    auto const found = fitted(settings);
    CHECK(found.roles.empty());
    CHECK_THAT(found.notes.at(0), has("auditor.md: the role would have no tool"));
    CHECK(shape_of(settings, "editor.md") == "editor: ");
  }
  CHECK_THAT(fitted("tools: WebSearch").notes.at(0), has("none of WebSearch"));
}

TEST_CASE("linked folders are followed among the user's own, once each, and not in a repository") {
  scratch_repository const repo(
      file_map{{"kit/a.md", file_with("name: a")}, {".claude/agents/readme.md", ""}});
  fs::create_directory_symlink("../../kit", repo.path() / ".claude/agents/linked");
  fs::create_directory_symlink(".", repo.path() / "kit/loop");
  auto const theirs = load_roles({.repository = repo.path(), .user = false}, usual_team().manifest());
  CHECK(theirs.roles.empty());
  CHECK_THAT(theirs.notes.at(0), has("not read: .claude/agents/linked"));

  auto const own = repo.beside(".claude/agents");
  fs::create_directories(own);
  changed_environment const home({{"HOME", repo.beside("")}, {"XDG_CONFIG_HOME", repo.beside("")}});
  for (auto const* const name : {"once", "twice"})
    fs::create_directory_symlink(repo.path() / "kit", own / name);
  auto const found = load_roles({.repository = repo.path()}, usual_team().manifest());
  CHECK(found.roles.at(0).name == "a");
  CHECK(found.notes == theirs.notes);
}

TEST_CASE(
    "a collection gives a few notes, which name each denial and setting, and details that lose nothing") {
  file_map files{{".claude/agents/z.md", file_with("name: reviewer\nhooks: {a: b}")}};
  for (int n = 10; n < 50; ++n) {
    files[detail::cat(".claude/agents/a", n, ".md")] =
        file_with(detail::cat("tools: Read, T", n, "\ndisallowedTools: D", n, "\nk", n, ": v"));
    files[detail::cat(".claude/agents/b", n, ".md")] = "No front matter.";
    files[detail::cat(".claude/agents/c", n, ".md")] = file_with("tools: WebSearch");
  }
  scratch_repository const repo(files);
  auto const found = load_roles({.repository = repo.path(), .user = false}, usual_team().manifest());
  CHECK(found.roles.size() == 41);
  CHECK(found.notes.size() == 6);
  CHECK_THAT(detail::join(found.notes, "\n"), has("left out 80") && has("D49") && has("k49") && !has("T49") &&
                                                  has("hooks from .claude/agents/z.md") && has("rewords"));
  CHECK_THAT(detail::join(found.details, "\n"),
             has("T49") && has("b49.md, line 1") && has("c49.md: the role"));
}
