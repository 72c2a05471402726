#include "support/world.hpp"

#include <thread>

namespace {

tool_call edit() { return replace_text("a.txt", "old", "new"); }

template <class Approval>
using root_with = policy<role::lead, authority<cap::read, cap::modify>, isolation::checkout, Approval>;

struct two_people : approval::ask {
  static constexpr bool is_enough(name_list signers) { return signers.size() >= 2; }
};

} // namespace

TEST_CASE("the approver is shown the exact diff, before anything changes") {
  world w;
  approval_request shown;
  std::string on_disk;
  w.options.approver = [&](approval_request const& request, approval_answer answer) {
    shown = request;
    on_disk = w.repo.read("a.txt");
    answer.allow();
  };
  w.ask(together({edit(), write_file("b", std::string("\0hidden\n", 8))}));
  CHECK(shown.diff ==
        "diff --git a/a.txt b/a.txt\n--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-old value\n+new value\n"
        "diff --git a/b b/b\nnew file mode 100644\n--- /dev/null\n+++ b/b\n@@ -0,0 +1 @@\n+" +
            std::string("\0hidden\n", 8));
  CHECK((shown.agent.id == "root" && shown.files == strings{"a.txt", "b"}));
  CHECK(on_disk == "old value\n");
  CHECK(w.repo.read("a.txt") == "new value\n");
}

TEST_CASE("anything but a yes is a no") {
  world w;
  std::string heard = "did not approve";
  SECTION("a no, whose reason the model hears") {
    w.options.approver = [](auto const&, approval_answer answer) { answer.deny("use a constant"); };
    heard = "use a constant";
  }
  SECTION("no answer") {
    w.options.approver = [](auto const&, approval_answer) {};
  }
  SECTION("a yes after a no") {
    w.options.approver = [](auto const&, approval_answer answer) {
      answer.deny();
      answer.allow();
    };
  }
  SECTION("an approver that throws") {
    w.options.approver = [](auto const&, approval_answer) { throw error("offline"); };
    heard = "offline";
  }
  SECTION("no approver") {
    w.options.approver = nullptr;
    heard = "no approver";
  }
  auto const before = w.repo.state();
  w.run({{"root", {edit(), "over"}}});
  CHECK_THAT(w.model->tool_results().at(0), refused() && has(heard));
  CHECK(w.repo.state() == before);
  CHECK(w.result.denials.at(0).cause == denial_cause::approval);
}

TEST_CASE("only approval::ask consults the approver") {
  world w;
  int asked = 0;
  w.options.approver = [&](auto const&, approval_answer answer) {
    ++asked;
    answer.allow();
  };
  script const turns{{"root", {edit(), "over"}}};
  CHECK(w.run(agent<root_with<approval::deny>>(tools::editing), turns).changed_files.empty());
  CHECK(w.run(agent<root_with<approval::allow_checks>>(tools::editing), turns).changed_files.empty());
  CHECK(w.run(agent<root_with<approval::allow_all>>(tools::editing), turns).changed_files ==
        strings{"a.txt"});
  CHECK(asked == 0);
}

TEST_CASE("a yes is for one diff, unless it is for the run") {
  world w;
  bool const for_run = GENERATE(false, true);
  int asked = 0;
  w.options.approver = [&](auto const&, approval_answer answer) {
    ++asked;
    for_run ? answer.allow_for_run() : answer.allow();
  };
  w.play({edit(), replace_text("a.txt", "new", "old"), edit()});
  CHECK(asked == (for_run ? 1 : 3));
  w.ask(write_file("b", "x"));
  CHECK(asked == (for_run ? 2 : 4));
}

TEST_CASE("the answer may come later, from another thread") {
  world w;
  std::jthread operator_thread;
  w.options.approver = [&](auto const&, approval_answer answer) {
    operator_thread = std::jthread([later = std::move(answer)]() mutable { later.allow(); });
  };
  CHECK_THAT(w.ask(edit()), !refused());
}

TEST_CASE(
    "a run that is cancelled while it waits for approval changes nothing, whatever is answered afterwards") {
  world w;
  std::stop_source stop;
  std::optional<approval_answer> kept;
  w.options.stop = stop.get_token();
  SECTION("by the operator") {
    w.options.approver = [](auto const&, approval_answer answer) { answer.cancel_run(); };
  }
  SECTION("by the host") {
    w.options.approver = [&](auto const&, approval_answer answer) {
      kept.emplace(std::move(answer));
      stop.request_stop();
    };
  }
  CHECK(w.run({{"root", {edit(), "over"}}}).status == agent_status::cancelled);
  if (kept) kept->allow();
  CHECK(w.repo.read("a.txt") == "old value\n");
}

TEST_CASE("an approval is bound to its diff: a file that changes before the answer is left alone") {
  world w({{"a.txt", "old value\n"}, {"gone", "x\n"}, {"dir/b", "old\n"}});
  std::function<void()> meddle;
  SECTION("edited") {
    meddle = [&] { w.repo.write({{"a.txt", "old value\nand the user's\n"}}); };
  }
  SECTION("deleted") {
    meddle = [&] { fs::remove(w.repo.path() / "a.txt"); };
  }
  SECTION("created") {
    meddle = [&] { w.repo.write({{"new/c", "the user's\n"}}); };
  }
  SECTION("edited before its deletion") {
    meddle = [&] { w.repo.write({{"gone", "y\n"}}); };
  }
  SECTION("its folder swapped for a link") {
    meddle = [&] {
      fs::rename(w.repo.path() / "dir", w.repo.beside("outside"));
      fs::create_directory_symlink("../outside", w.repo.path() / "dir");
    };
  }
  file_map left;
  w.options.approver = [&](auto const&, approval_answer answer) {
    meddle();
    left = w.repo.state();
    answer.allow();
  };
  CHECK_THAT(w.ask(together({edit(), delete_file("gone"), write_file("new/c", "x"),
                             replace_text("dir/b", "old", "new")})),
             refused() && has("changed by someone else"));
  CHECK(w.repo.state() == left);
  CHECK(w.repo.read("dir/b") == "old\n");
}

TEST_CASE("a program takes a transaction through its stages, and can spend the approval once") {
  world const w;
  auto run = usual_team().open(w.options);
  auto proposed = run.propose({{edit_step::replace_text("a.txt", "old", "new")}});
  CHECK_THAT(proposed.diff(), has("+new value"));
  auto approved = run.approve(run.guard(std::move(proposed)));
  CHECK(w.repo.read("a.txt") == "old value\n");

  SECTION("twice") {
    run.commit(std::move(approved));
    CHECK(run.result().changed_files == strings{"a.txt"});
    w.repo.write({{"a.txt", "old value\n"}});
    CHECK_THROWS_WITH(run.commit(std::move(approved)), has("used already"));
  }
  SECTION("in another session") {
    CHECK_THROWS_WITH(usual_team().open(w.options).commit(std::move(approved)), has("another session"));
  }
  CHECK(w.repo.read("a.txt") == "old value\n");
}

TEST_CASE("a program's transaction ends in a status") {
  world const w;
  auto run = usual_team().open(w.options);
  CHECK(run.transact({{edit_step::write_file("../x", "")}}).status == transaction_status::denied);
  CHECK(run.transact({{edit_step::replace_text("a.txt", "absent", "x")}}).status ==
        transaction_status::failed);
  CHECK(run.transact({{edit_step::write_file("a.txt", "unread")}}).status == transaction_status::conflict);
  auto const done =
      run.transact([](editable_workspace& files) { files.write("a.txt", files.read("a.txt") + "more\n"); });
  CHECK((done.status == transaction_status::committed && done.changed_files == strings{"a.txt"}));
  CHECK(w.repo.read("a.txt") == "old value\nmore\n");
}

TEST_CASE("a user's policy can want two people, who see the same diff") {
  world w;
  auto const [names, lands] = GENERATE(table<strings, bool>(
      {{{"ada", "bo"}, true}, {{"ada", "ada"}, false}, {{"", "bo"}, false}, {{"ada"}, false}}));
  recording_approver const asked([people = names](approval_request const& request, approval_answer answer) {
    if (request.signers.size() < people.size()) answer.allow(people[request.signers.size()]);
  });
  w.options.approver = asked;
  CHECK(w.run(agent<root_with<two_people>>(tools::editing), {{"root", {edit(), "over"}}})
            .changed_files.empty() != lands);
  CHECK(asked.requests().back().diff == asked.requests().front().diff);
}

TEST_CASE("one of two signers cannot approve for the whole run") {
  world w;
  recording_approver const asked([](approval_request const& request, approval_answer answer) {
    request.signers.empty() ? answer.allow_for_run("ada") : answer.allow("bo");
  });
  w.options.approver = asked;
  w.run(agent<root_with<two_people>>(tools::editing), {{"root", {edit(), write_file("b", ""), "over"}}});
  CHECK(asked.requests().size() == 4);
}
