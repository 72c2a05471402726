#include "support/world.hpp"

using namespace std::chrono_literals;

TEST_CASE("a transaction is all or nothing, and says which step failed") {
  world w({{"a.txt", "old value\n"}, {"b.txt", "twice twice\n"}});
  auto const before = w.repo.state();
  auto const first = replace_text("a.txt", "old", "new");
  CHECK_THAT(w.ask(together({first, write_file("new/c", "x"), replace_text("b.txt", "twice", "once")})),
             refused() && has("step 3 (replace_text)"));
  CHECK_THAT(w.ask(together({first, call("read_file", {{"path", "a.txt"}})})), refused());
  CHECK_THAT(w.ask(together({first, call("delete_file")})), refused() && has("'path' is missing"));
  CHECK_THAT(w.ask(together({write_file("c", "x"), write_file("c/d", "x")})), refused());
  CHECK_THAT(w.ask(together({write_file("c/d", "x"), write_file("c", "x")})), refused());
  CHECK_THAT(w.ask(together({write_file("d", ""), write_file("a.txt/d", "x")})), refused());
  CHECK_THAT(w.ask(together({})), refused());
  CHECK_THAT(w.ask(together(std::vector(9, write_file("c", "x")))), refused() && has("1 to 8 steps"));
  CHECK_THAT(w.ask(together({first, write_file("new/" + repeated("n", 300), "x")})), refused());
  CHECK(w.repo.state() == before);
}

TEST_CASE("each step sees the ones before it") {
  world w;
  w.ask(together({write_file("d/new", "one\n"), replace_text("d/new", "one", "two"), write_file("brief", "x"),
                  delete_file("brief"), replace_text("a.txt", "old", "new"),
                  replace_text("a.txt", "new", "old")}));
  CHECK(w.result.changed_files == strings{"d/new"});
  CHECK(w.repo.read("d/new") == "two\n");
  CHECK(w.repo.git({"status", "--porcelain", "--ignored", "-uall"}) == "?? d/new\n");
}

TEST_CASE("hooks see every call and every inner step once, with plain paths") {
  world w;
  std::mutex mutex;
  strings seen;
  w.options.hooks = {[&](hook_call const& next) {
    std::scoped_lock const lock(mutex);
    seen.push_back(next.agent.id + ' ' + std::string(next.tool) + ' ' + next.args.value("path", ""));
    return objection();
  }};
  w.run({{"root",
          {replace_text(".//a.txt", "old", "new"), together({write_file("b", ""), delete_file("a.txt")}),
           dispatch({task("a")}, {{"proposed_transaction", steps_of({write_file("c", "")})}}), "over"}},
         {"a", {read_file("b"), yield("ok")}}});
  CHECK(seen == strings{"root replace_text a.txt", "root tool_transaction ", "root write_file b",
                        "root delete_file a.txt", "root dispatch_subagents ", "a read_file b", "a yield ",
                        "root write_file c"});
}

TEST_CASE("a guard sees each step's real paths and bytes, and a refusal is never put to the approver") {
  world w;
  fs::create_symlink("a.txt", w.repo.path() / "link");
  bool asked = false;
  w.options.approver = [&](auto const&, approval_answer) { asked = true; };
  w.options.guards = {[](agent_identity const&, drafted_step const& step) -> objection {
    auto const& change = step.changes.at(0);
    if (change.path == "a.txt" && *change.after.bytes == "new value\n") return "not that";
    return std::nullopt;
  }};
  CHECK_THAT(w.ask(together({write_file("b", ""), replace_text("link", "old", "new"),
                             replace_text("link", "new", "x")})),
             refused() && has("not that"));
  CHECK(w.result.denials.at(0).cause == denial_cause::guard);
  CHECK_FALSE(asked);
}

TEST_CASE("a hook that fails in any way denies") {
  world w;
  auto const denial = [&](hook const& check) {
    w.options.hooks = {check};
    auto result = w.ask(replace_text("a.txt", "old", "new"));
    CHECK(w.result.denials.at(0).cause == denial_cause::hook);
    return result;
  };
  CHECK_THAT(denial(hook::shell("cat; exit 1")),
             has(R"("agent":"root")") && has(R"("tool":"replace_text")") && has(R"("old_text":"old")"));
  CHECK_THAT(denial(hook::shell("sleep 100", 50ms)), has("did not answer"));
  CHECK_THAT(denial(hook::shell("./no-such-script")), has("not found"));
  CHECK_THAT(denial([](hook_call const&) -> objection { throw error("broken"); }), has("broken"));
  CHECK(w.repo.read("a.txt") == "old value\n");
}

TEST_CASE("a model's text reaches a hook only as data") {
  world w;
  w.options.hooks = {hook::shell("cat >../input")};
  w.ask(write_file("$(touch pwned)`touch pwned`", "'; touch pwned; '"));
  CHECK(parse_json(w.repo.read("../input"))["args"]["content"] == "'; touch pwned; '");
  CHECK_FALSE(fs::exists(w.repo.path() / "pwned"));
}

TEST_CASE("no edit changes a hook's script") {
  world w({{"tools/my hook.sh", "exit 0\n"},
           {"tools/real.sh", "exit 0\n"},
           {"tools/hook.py", ""},
           {"tools/json.py", "0"},
           {"policy/rules", "0"},
           {"src/sh", "0"}});
  fs::create_symlink("tools/real.sh", w.repo.path() / "via");
  auto const [script, file] =
      GENERATE_REF(table<std::string, std::string>({{"sh 'tools/my hook.sh'", "tools/my hook.sh"},
                                                    {"sh ./tools/my\\ hook.sh", "tools/my hook.sh"},
                                                    {"sh \"$PWD/tools/real.sh\"", "tools/real.sh"},
                                                    {"cd tools&&sh real.sh", "tools/real.sh"},
                                                    {"sh -c 'sh tools/real.sh'", "tools/real.sh"},
                                                    {"sh TOP/tools/real.sh", "via"},
                                                    {"sh via", "tools/real.sh"},
                                                    {"sh via", "via"},
                                                    {"for f in tools/r*.sh; do sh $f; done", "tools/real.sh"},
                                                    {": python3 tools/hook.py", "tools/json.py"},
                                                    {": python3 -m policy", "policy/rules"}}));
  CAPTURE(script, file);
  w.options.hooks = {hook::shell(detail::replace_all(script, "TOP", w.repo.path().string()))};
  CHECK_THAT(w.ask(replace_text(file, "0", "1")), refused() && has("cannot change"));
  if (!script.starts_with("sh TOP")) CHECK_THAT(w.ask(delete_file(file)), refused() && has("cannot change"));
  CHECK_THAT(w.ask(replace_text("src/sh", "0", "1")), !refused());
}

TEST_CASE("no edit changes remit's configuration or git's hooks") {
  world w({{".remit/config.toml", "old\n"}, {".husky/pre-commit", "old\n"}});
  w.repo.git({"config", "core.hooksPath", ".husky"});
  for (auto const& edit : {replace_text(".remit/config.toml", "old", "new"),
                           delete_file(".remit/config.toml"), write_file(".remit/agents/a.md", ""),
                           write_file(".REMIT/x", ""), write_file(".husky/post-commit", "")})
    CHECK_THAT(w.ask(edit), refused() && has("cannot change"));
  CHECK_THAT(w.ask(read_file(".remit/config.toml")), has("old"));
}

TEST_CASE("no link or spelling takes a call past a hook") {
  world w({{"vault/x", "old\n"}});
  fs::create_directory_symlink("vault", w.repo.path() / "link");
  w.options.hooks = {hook::shell("! grep -q vault/")};
  for (auto const& sly : {read_file("link/x"), replace_text("link/x", "old", "new"),
                          together({replace_text("link/x", "old", "new")}),
                          apply_patch("--- \"a/\\166ault/x\"\n+++ \"b/\\166ault/x\"\n@@\n-old\n+new\n")})
    CHECK_THAT(w.ask(sly), refused() && has("a hook denied"));
}
