#include "support/world.hpp"

#include <remit/transaction/state_folder.hpp>

#include <latch>

namespace {

std::string const ten_lines = "0\n1\n2\n3\n4\n5\n6\n7\n8\n9\n";

std::vector<turn> doing(tool_call const& edit) { return {read_file("a"), edit, yield("ok")}; }

/// The result of merging two editors' drafts.
std::string merged(
    world& w, tool_call const& first, tool_call const& second,
    std::function<void()> const& meanwhile = [] {}) {
  w.run(
      {{"root",
        {dispatch({task("x", "editor"), task("y", "editor")}), after(meanwhile, merge({"x", "y"})), "over"}},
       {"x", doing(first)},
       {"y", doing(second)}});
  return w.model->tool_results().at(1);
}

} // namespace

TEST_CASE("drafts merge with each other and the user's newer edits, under one approval") {
  world w({{"a", ten_lines}});
  recording_approver const asked;
  w.options.approver = asked;
  merged(w, replace_text("a", "1", "x"), together({replace_text("a", "8", "y"), write_file("new", "")}),
         [&] { w.repo.write({{"a", "0\n1\n2\n3\nmine\n5\n6\n7\n8\n9\n"}}); });
  CHECK(w.repo.read("a") == "0\nx\n2\n3\nmine\n5\n6\n7\ny\n9\n");
  CHECK(asked.requests().size() == 1);
  CHECK(asked.requests().at(0).files == strings{"a", "new"});
}

TEST_CASE("a conflict changes nothing, shows its files and hunks, and keeps every draft") {
  world w({{"a", ten_lines}});
  auto const before = w.repo.state();
  CHECK_THAT(merged(w, replace_text("a", "1", "x"), delete_file("a")),
             refused() && has("deleted on one side"));
  CHECK_THAT(merged(w, write_file("b", "x"), write_file("b", "y")), refused() && has("created twice"));
  CHECK_THAT(
      merged(w, replace_text("a", "1", "x"), together({write_file("b", ""), replace_text("a", "1", "y")})),
      refused() && has("a, from y: near line 2:\n<<<<<<< current\nx\n=======\ny\n>>>>>>> y"));
  CHECK(w.repo.state() == before);

  w.run({{"root",
          {dispatch({task("x", "editor"), task("y", "editor")}), merge({"x", "y"}), merge({"ghost"}),
           merge({"y"}), "over"}},
         {"x", doing(replace_text("a", "1", "x"))},
         {"y", doing(replace_text("a", "1", "y"))}});
  CHECK_THAT(w.model->tool_results().at(2), refused() && has("ghost"));
  CHECK(w.repo.read("a").starts_with("0\ny\n"));
}

TEST_CASE("a merge passes the hooks") {
  world w({{"a", ten_lines}});
  w.options.hooks = {hook::shell(R"(! grep -q '"paths":\["b"\]')")};
  CHECK_THAT(merged(w, replace_text("a", "1", "x"), write_file("b", "")),
             refused() && has("a hook denied merge_draft"));
  CHECK(w.repo.read("a") == ten_lines);
}

TEST_CASE("a dependant sees the drafts that it depends on, and its own draft includes them") {
  world w({{"a", ten_lines}});
  w.options.branch_prefix = "drafts";
  auto const on = [](char const* id) { return json{{"depends_on", {id}}}; };
  w.run({{"root",
          {dispatch({task("x", "editor"), task("r", "reviewer", on("x")), task("y", "editor", on("r")),
                     task("idle", "editor")}),
           merge({"y", "x"}), "over"}},
         {"x", doing(together({replace_text("a", "1", "first"), write_file("bin", std::string("\0\1", 2))}))},
         {"r", {call("diff"), yield("fine", {{"verdict", "accept"}})}},
         {"y", doing(replace_text("a", "first", "second"))},
         {"idle", {yield("nothing")}}});
  CHECK_THAT(w.model->tool_results("r").at(0), has("-1\n+first"));
  CHECK(w.repo.read("a").starts_with("0\nsecond\n"));
  auto const& agents = w.result.agents;
  CHECK((agents.at(2).changed_files.empty() && agents.at(2).patch.empty() && agents.at(4).branch.empty()));

  w.repo.git({"add", "--all"});
  CHECK(w.repo.git({"diff", "--cached", agents.at(3).branch}).empty());
  w.repo.write({{"../patch", agents.at(3).patch}});
  w.repo.git({"reset", "--hard"});
  w.repo.git({"apply", "--index", "../patch"});
  CHECK(w.repo.git({"diff", "--cached", agents.at(3).branch}).empty());
}

TEST_CASE("a patch that deletes a binary file and changes a mode applies in git") {
  world w({{"a", ten_lines}, {"bin", std::string("\0\1", 2)}});
  w.play_child({delete_file("bin"), apply_patch("diff --git a/a b/a\nold mode 100644\nnew mode 100755\n")},
               task("a", "editor"));
  w.repo.write({{"../patch", w.result.agents.at(1).patch}});
  w.repo.git({"apply", "../patch"});
  CHECK(w.repo.git({"diff", "--summary"}) == " mode change 100644 => 100755 a\n delete mode 100644 bin\n");
}

TEST_CASE("random merges agree with git") {
  dice roll(8);
  world const w({});
  auto const content = [](std::string text) {
    return file_content{std::make_shared<std::string const>(std::move(text))};
  };
  auto const vary = [&] {
    std::string text;
    for (int line = 0; line < 24; ++line)
      text += roll.below(12) == 0 ? roll.pick({"", "x\n", "y\nz\n"}) : std::to_string(line) + '\n';
    return text;
  };
  std::size_t conflicts = 0;
  for (int round = 0; round < 80; ++round) {
    auto const base = vary();
    file_map const sides{{"f", vary()}, {"../base", base}, {"../theirs", vary()}};
    w.repo.write(sides);
    std::optional<std::string> expected;
    try {
      expected = w.repo.git({"merge-file", "--stdout", "f", "../base", "../theirs"});
    } catch (error const&) {
      ++conflicts;
    }
    auto const result =
        usual_team().open(w.options).apply({{"f", content(base), content(sides.at("../theirs"))}});
    REQUIRE(result.status == (expected ? transaction_status::committed : transaction_status::conflict));
    REQUIRE(w.repo.read("f") == expected.value_or(sides.at("f")));
  }
  CHECK((conflicts > 5 && conflicts < 75));
}

TEST_CASE("a draft that has been merged is not merged again under a later one") {
  world w({{"a", ten_lines}});
  json const on_x{{"depends_on", {"x"}}};
  w.run({{"root",
          {dispatch({task("x", "editor"), task("y", "editor", on_x), task("z", "editor", on_x)}),
           merge({"y"}), merge({"z"}), "over"}},
         {"x", doing(write_file("brief", "x"))},
         {"y", doing(delete_file("brief"))},
         {"z", doing(write_file("b", "z"))}});
  CHECK(w.result.changed_files == strings{"b"});
}

TEST_CASE("a file can become a folder, and a folder a file, in a draft, its patch, its branch and undo") {
  world w({{"a", ten_lines}, {"d/e/f", "f\n"}});
  w.options.branch_prefix = "drafts";
  CHECK_THAT(w.ask(write_file("d", "")), refused() && has("is a folder"));
  CHECK_THAT(merged(w, write_file("n", ""), write_file("n/x", "")),
             refused() && has("n/x, from y: n is a file"));
  CHECK_THAT(merged(w, together({delete_file("a"), write_file("a/b", "b\n")}),
                    together({delete_file("d/e/f"), write_file("d", "d\n")})),
             !refused());
  CHECK(w.repo.read("a/b") + w.repo.read("d") == "b\nd\n");
  undo({w.repo.path(), state_folder(w.repo.path())}, w.result.agents.at(0).agent.run_id);
  std::erase_if(w.result.agents, [](agent_result const& each) { return each.patch.empty(); });
  CHECK(w.repo.git({"status", "--short"}).empty());
  REQUIRE(w.result.agents.size() == 2);
  for (auto const& draft : w.result.agents) {
    w.repo.write({{"../patch", draft.patch}});
    w.repo.git({"apply", "--index", "../patch"});
    CHECK(w.repo.git({"diff", "--cached", draft.branch}).empty());
    w.repo.git({"reset", "--hard"});
  }
  for (auto const& draft : std::exchange(w.result.agents, {}))
    CHECK_THAT(w.ask(apply_patch(draft.patch)), !refused());
  CHECK_THAT(w.ask(apply_patch("diff --git a/d b/d/in\nrename from d\nrename to d/in\n")), !refused());
  CHECK(w.repo.read("a/b") + w.repo.read("d/in") == "b\nd\n");
}

TEST_CASE("editors that end at once each get their branch") {
  world w;
  w.options.branch_prefix = "drafts";
  std::latch all_done(4);
  std::vector<json> tasks;
  script turns;
  for (std::string const id : {"a", "b", "c", "d"}) {
    tasks.push_back(task(id, "editor"));
    turns[id] = {write_file(id, id), after([&] { all_done.arrive_and_wait(); }, yield("ok"))};
  }
  turns["root"] = {dispatch(tasks), "over"};
  w.run(turns);
  REQUIRE(w.result.agents.size() == 5);
  for (auto const& each : std::span(w.result.agents).subspan(1))
    CHECK(w.repo.git({"diff", "--name-only", "HEAD", each.branch}) == each.agent.id + '\n');
}

TEST_CASE("a branch has the line endings that git would store, whatever the base") {
  world w({{".gitattributes", "*.txt text eol=crlf\n"}});
  w.repo.commit({{"a.txt", "one\r\ntwo\r\n"}});
  w.options.base = GENERATE("HEAD", "HEAD~1");
  w.options.branch_prefix = "drafts";
  w.play_child({replace_text("a.txt", "two", "three")}, task("a", "editor"));
  CHECK(w.repo.git({"cat-file", "blob", w.result.agents.at(1).branch + ":a.txt"}) == "one\nthree\n");
}
