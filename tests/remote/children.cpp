#include "tap.hpp"

namespace {

struct tester : policy<role::editor, authority<cap::read, cap::draft, cap::execute>, isolation::worktree,
                       approval::allow_checks> {};
struct testing_lead : policy<role::lead, authority<cap::read, cap::modify, cap::execute, cap::dispatch>,
                             isolation::checkout, approval::ask> {};

auto testing_team() { return agent<testing_lead>(tools::editing, child<tester>(tools::editing)); }

std::string const private_key =
    "-----BEGIN "
    "PRIVATE KEY-----\n" +
    repeated("KEYBYTESKEYBYTESKEYBYTESKEYBYTESKEYBYTESKEYBYTESKEYBYTESKEYBYTES\n", 3);

} // namespace

TEST_CASE("a child on a worker is told just what it is told in its parent's process") {
  cluster c{
      {"a.txt", "old value\n"}, {"gone.txt", "x\n"}, {"AGENTS.md", "Be brief.\n"}, {"other/b", "value\n"}};
  c.repo.commit({{"src/unpushed.txt", "a value that is not pushed\n"}});
  c.repo.write({{"a.txt", "dirty value\n"},
                {"src/new \xFF.txt", "value\r\n"},
                {"zz.txt", repeated("filler\n", 30'000) + "value\n"}});
  fs::remove(c.repo.path() / "gone.txt");
  fs::create_symlink("a.txt", c.repo.path() / "link");
  std::vector<turn> const turns{
      std::vector{search_for("value"), call("list_files"), call("diff", {{"path", "gone.txt"}}),
                  read_file("link"), read_file("gone.txt"), read_file("other/b")},
      std::vector{replace_text("a.txt", "dirty", "new"), write_file("src/made.txt", "made\n"),
                  delete_file("src/unpushed.txt"), write_file("other/c", "")},
      std::vector{replace_text("a.txt", "new", "newer"), call("diff", {{"path", "a.txt"}})},
      yield("Edited.", {{"data", {1, 2}}})};
  auto const child = task("a", "editor", {{"allowed_paths", {"*.txt", "link", "src/**"}}});
  c.start_worker({{"a", turns}});
  auto const far = c.send(child);
  REQUIRE(far.error.empty());

  c.options.workers = nullptr;
  auto const near = c.run({{"root", {dispatch({child}), "Done."}}, {"a", turns}}).agents.at(1);
  CHECK(lines_in(c.far->seen("a")) == lines_in(c.model->seen("a")));
  CHECK_THAT(c.far->seen("a"), has("Be brief.") && has("+newer value") && has("not pushed"));
  CHECK(far.patch == near.patch);
  CHECK(far.data == json{1, 2});
  CHECK(far.steps == 4);
  CHECK(far.usage == near.usage);
  CHECK(c.repo.git({"-C", c.clone.string(), "status", "--porcelain", "--ignored"}).empty());
}

TEST_CASE("drafts and reports pass between workers' children, are revived, and merge") {
  cluster c;
  c.start_worker({{"a",
                   {replace_text("a.txt", "old", "new"), yield(repeated("long ", 3000) + "END"),
                    replace_text("a.txt", "new value", "newest"), yield("Again.")}},
                  {"r",
                   {std::vector{read_file("a.txt"), call("read_artifact", {{"id", "a"}, {"offset", 14'990}})},
                    yield("Fine.", {{"verdict", "accept"}})}}});
  c.run({{"root",
          {dispatch({task("a", "editor"), task("r", "reviewer", {{"depends_on", {"a"}}})}),
           message_to("a", "More."), merge({"a"}), "Done."}}});
  CHECK_THAT(c.far->tool_results("r").at(0), has("new value"));
  CHECK_THAT(c.far->tool_results("r").at(1), has("END"));
  CHECK(c.result.agents.at(2).verdict == verdict::accept);
  CHECK(c.result.agents.at(1).summary == "Again.");
  CHECK(c.repo.read("a.txt") == "newest\n");
  CHECK(c.count("transaction_committed", "a") == 2);
}

TEST_CASE("what a worker lacks travels once, and what is hidden never does") {
  cluster c{{".gitignore", "ignored\n"}, {"src/a.txt", "IN THE CLONE\n"}};
  c.repo.commit({{"src/committed", private_key}});
  c.repo.write({{"src/dirty", "TRAVELS\n"},
                {"src/.env", "SECRET=1\n"},
                {"src/ignored", "SECRET\n"},
                {"src/notes", private_key},
                {"outside", "SECRET\n"}});
  tap wire(c.server);
  std::vector<turn> const turns{
      std::vector{search_for("SECRET|KEYBYTES"), read_file("src/committed"), call("list_files")},
      yield("Done.")};
  c.start_worker({{"a", turns}, {"b", turns}});
  json const inside{{"allowed_paths", {"src/**"}}};
  c.run({{"root",
          {dispatch({task("a", "scout", inside), task("b", "scout", inside)}),
           dispatch({task("a", "scout", inside)}), "Done."}}});
  CHECK_THAT(c.far->tool_results("b").at(1), has("is hidden"));
  CHECK_THAT(c.far->tool_results("b").at(2), has("src/dirty"));
  auto const& all = wire.all();
  CHECK(times_in(all, "TRAVELS\n") == 1);
  for (auto const* const kept : {"IN THE CLONE", "SECRET\n", "SECRET=", "KEYBYTESKEY"})
    CHECK(times_in(all, kept) == 0);
}

TEST_CASE("a secret of either side is hidden in the worker's own clone") {
  cluster c{{"near", "token NEAR\n"}, {"far", "token FAR\n"}, {"plain", "token none\n"}};
  c.options.secrets = {"NEAR"};
  c.start_worker(usual_team(), {{"a", {search_for("token"), yield("Done.")}}}, {.secrets = {"FAR"}});
  c.send();
  CHECK(c.far->tool_results("a").at(0) ==
        "plain:1:token none\n[not searched: far, near (hidden, for having a secret)]\n");
}

TEST_CASE("the parent's hooks, guards and hidden paths hold on a worker") {
  cluster c{{"a.txt", "old\n"}, {"b.txt", "private\n"}};
  c.repo.write({{".git/info/exclude", "local\n"}});
  c.options.hooks = {[](hook_call const& call) {
    return call.args.value("path", "") == "b.txt" ? objection("not b") : objection();
  }};
  c.options.guards = {[](auto const&, drafted_step const& step) {
    return *step.changes.at(0).after.bytes == "bad" ? objection("not that") : objection();
  }};
  c.options.protect = {"a.txt"};
  c.start_worker({{"a",
                   {std::vector{read_file("b.txt"), write_file("c", "bad"),
                                replace_text("a.txt", "old", "new"), write_file("local", "x")},
                    yield("Done.")}}});
  CHECK(c.send(task("a", "editor")).patch.empty());
  auto const told = c.far->tool_results("a");
  CHECK(told.at(0) == "error: a hook denied read_file: not b");
  CHECK(told.at(1) == "error: a guard denied write_file: not that");
  CHECK_THAT(told.at(2), has("agents cannot change"));
  CHECK_THAT(told.at(3), has("is hidden"));
  CHECK(c.result.denials.size() == 4);
}

TEST_CASE("attempts are checked on workers, with the workers' own commands") {
  cluster c;
  c.repo.write({{"untracked", "here\n"}});
  c.options.checks = {{"test", "echo PARENTS COMMAND"}};
  tap wire(c.server);
  script const turns{
      {"a-1", {replace_text("a.txt", "old", "bad"), yield("One.")}},
      {"a-2", {replace_text("a.txt", "old", "good"), call("run_check", {{"name", "test"}}), yield("Two.")}}};
  auto const plan = dispatch({task("a", "editor", {{"attempts", 2}, {"allowed_paths", {"a.txt"}}})});

  SECTION("the worker has the check") {
    c.start_worker(testing_team(), turns, {.checks = {{"test", "cat untracked; grep good a.txt"}}});
    c.run(testing_team(), {{"root", {plan, "Done."}}});
    CHECK_FALSE(c.result.agents.at(1).checks.at(0).passed());
    CHECK(c.result.agents.at(2).checks.at(0).output.starts_with("here\ngood value\n"));
    CHECK_THAT(c.far->tool_results("a-2").at(1), has("good value"));
  }
  SECTION("the worker lacks the check") {
    c.start_worker(testing_team(), turns);
    c.run(testing_team(), {{"root", {plan, "Done."}}});
    CHECK(c.result.agents.at(1).error == "the worker has no check 'test'");
    CHECK(c.result.agents.at(1).error_kind == error_kind::service);
  }
  CHECK(times_in(wire.all(), "PARENTS COMMAND") == 0);
}

TEST_CASE("a worker refuses a policy that it did not compile, and serves a variant of one that it did") {
  cluster c;
  c.start_worker({{"a", {yield("Done.")}}});
  c.run(testing_team(), {{"root", {dispatch({task("a", "editor")}), "Done."}}});
  CHECK_THAT(c.result.agents.at(1).error, has("was not compiled with the policy"));
  CHECK(c.far->requests("a") == 0);

  std::array const roles{
      role_variant{.name = "finder", .of = "scout", .prompt = "Find.", .tools = strings{"read_file"}}};
  c.run(usual_team().with_roles(roles), {{"root", {dispatch({task("a", "finder")}), "Done."}}});
  CHECK(c.result.agents.at(1).status == agent_status::completed);
  CHECK(c.far->tools("a").size() == 2);
  CHECK_THAT(c.far->seen("a"), has("Find."));
}

TEST_CASE("workers' children draw on the one budget") {
  cluster c;
  c.options.budget.requests = 6;
  std::vector<turn> const turns{read_file("1"), read_file("2"), read_file("3"), read_file("4"),
                                yield("Done.")};
  c.start_worker({{"a", turns}, {"b", turns}, {"c", turns}});
  c.run({{"root", {dispatch({task("a"), task("b"), task("c")}), "Done."}}});
  CHECK(c.result.status == agent_status::budget);
  CHECK(c.far->requests("a") + c.far->requests("b") + c.far->requests("c") == 5);
}

TEST_CASE("cancellation reaches a worker, and keeps the draft") {
  cluster c;
  std::stop_source stop;
  std::atomic<bool> was_stopped = false;
  c.options.stop = stop.get_token();
  c.start_worker(
      {{"a", {model_reply{"So far.", {write_file("b", "kept\n")}}, [&](model_request const& request) {
                stop.request_stop();
                await([&] { return request.cancel.token.stop_requested(); });
                was_stopped = true;
                return "late";
              }}}});
  auto const& child = c.send(task("a", "editor"));
  CHECK(child.status == agent_status::cancelled);
  CHECK(child.summary == "So far.");
  CHECK_THAT(child.patch, has("+kept"));
  await([&] { return was_stopped.load(); });
}

TEST_CASE("a child on a worker has the parent's base, and what the parent knows of each file") {
  cluster c{{".gitignore", "ignored*\n"},
            {"a.txt", "first\n"},
            {"mine", "x\n"},
            {"edited", "x\n"},
            {"one", "old\n"}};
  c.repo.commit({{"a.txt", "second\n"}});
  c.repo.commit({{"a.txt", "third\n"}});
  c.repo.write({{"key", private_key}});
  fs::permissions(c.repo.path() / "mine", fs::perms(0600));
  fs::create_hard_link(c.repo.path() / "one", c.repo.path() / "two");
  c.options.base = "HEAD~1";
  c.options.expose = {"key", "ignored.txt"};
  c.start_worker({{"a",
                   {std::vector{call("diff", {{"path", "a.txt"}}), delete_file("edited"), read_file("key"),
                                write_file("ignored.txt", "new\n"),
                                apply_patch("diff --git a/mine b/moved\nrename from mine\nrename to moved\n"),
                                replace_text("one", "old", "new"), replace_text("two", "old", "new")},
                    yield("Done.")}}});
  c.run({{"root",
          {after([&] { c.repo.write({{"edited", "the user's\n"}}); }, dispatch({task("a", "editor")})),
           merge({"a"}), "Done."}}});
  auto const told = c.far->tool_results("a");
  CHECK_THAT(told.at(0), has("-second\n+third"));
  CHECK_THAT(told.at(1), refused());
  CHECK_THAT(told.at(2), has("KEYBYTES"));
  CHECK(c.repo.read("edited") == "the user's\n");
  CHECK(c.repo.read("ignored.txt") == "new\n");
  CHECK(fs::status(c.repo.path() / "moved").permissions() == fs::perms(0600));
  CHECK(c.repo.read("one") + c.repo.read("two") == "new\nnew\n");
}
