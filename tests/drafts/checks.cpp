#include "support/server.hpp"
#include "support/world.hpp"

#include <remit/core/environment.hpp>
#include <remit/process/command.hpp>
#include <remit/transaction/state_folder.hpp>

#include <atomic>
#include <csignal>
#include <thread>

#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace std::chrono_literals;

namespace {

struct tester : policy<role::editor, authority<cap::read, cap::draft, cap::execute>, isolation::worktree,
                       approval::allow_checks> {};
struct boss : policy<role::lead, authority<cap::read, cap::modify, cap::execute, cap::dispatch>,
                     isolation::checkout, approval::ask> {};

tool_call run_check(std::string const& name = "t") { return call("run_check", {{"name", name}}); }
tool_call edit() { return replace_text("a.txt", "old", "new"); }

struct bench : world {
  explicit bench(std::string const& script, sandbox_kind kind = sandbox_kind::automatic)
      : world{{"a.txt", "old value\n"}, {"src/b", "b\n"}, {".gitignore", "build/\ndeps/\n"}} {
    options.checks = {{"t", script}};
    options.sandbox.kind = kind;
  }

  strings work(script turns) {
    run(agent<boss>(tools::editing, child<tester>(tools::editing), child<editor>(tools::editing)),
        std::move(turns));
    return model->tool_results();
  }
  std::string check_once() { return work({{"root", {run_check(), "over"}}}).at(0); }
};

sandbox_kind each_sandbox() {
  auto const kind = GENERATE(sandbox_kind::overlay, sandbox_kind::copy, sandbox_kind::landlock);
  UNSCOPED_INFO("sandbox " << static_cast<int>(kind));
  return kind;
}

bool is_sleeping(std::string const& length) { return is_running("sleep " + length); }

std::atomic<bool> locks_fail = false;

} // namespace

/// Stands in for the C library's, so that a test can have a file system without locks.
extern "C" int flock(int fd, int operation) noexcept {
  if (!locks_fail) return static_cast<int>(::syscall(SYS_flock, fd, operation));
  errno = ENOLCK;
  return -1;
}

TEST_CASE("a check sees the draft and the ignored files, and nothing that it writes is kept", "[sandbox]") {
  bench w(
      "cat a.txt deps/lib; ls src; echo x >a.txt; echo x >new; echo x >.git/HEAD; echo x >\"$TOP/direct\"; exit 3",
      each_sandbox());
  w.options.checks[0].script.insert(0, "TOP=" + w.repo.path().string() + "; ");
  w.repo.write({{"deps/lib", "here\n"}});
  auto const before = w.repo.state();
  auto const result =
      w.work({{"root",
               {together({edit(), delete_file("src/b"), write_file("src/c", ""), run_check()}), "over"}}})
          .at(0);
  CHECK_THAT(result, refused() && has("exit code 3\nnew value\nhere\nc\n"));
  CHECK(w.repo.state() == before);
  CHECK(fs::is_empty(state_folder(w.repo.path()) / "scratch"));
}

TEST_CASE("a check gets no secret unless it is granted", "[sandbox]") {
  bench w("", each_sandbox());
  auto const key = std::string("-----BEGIN PRIVATE") + " KEY-----\nCANARY\n";
  w.repo.commit({{"account.json", ""}, {"tracked.env", ""}});
  w.repo.write({{".env", "CANARY\n"},
                {"deploy", key},
                {"account.json", key},
                {"tracked.env", "CANARY\n"},
                {"untracked.py", key},
                {"deps/x/.env", "CANARY\n"},
                {"deps/x/k", key},
                {"shown.env", "SHOWN\n"},
                {"../outside", "CANARY\n"},
                {"../tools/credentials.toml", "CANARY\n"},
                {"../tools/versions/3/pip.conf", "CANARY\n"},
                {"../tools/bin/.env", "CANARY\n"},
                {"../tools/bin/cc", "TOOL\n"}});
  w.repo.git({"config", "remote.origin.url", "CANARY"});
  w.options.expose = {"shown.env"};
  w.options.sandbox.toolchains = {w.repo.beside("tools")};
  auto const top = w.repo.beside("").string();
  w.options.checks[0].script =
      "cat .env tracked.env account.json untracked.py deploy deps/x/.env deps/x/k .git/config shown.env " +
      top + "outside " + top + "repo/.env " + top + "tools/credentials.toml " + top +
      "tools/versions/3/pip.conf " + top + "tools/bin/.env " + top +
      "tools/bin/cc; ls -A ~; env | cut -d= -f1";
  CHECK_THAT(w.check_once(), has("SHOWN") && has("TOOL") && !has("CANARY") && !has("XDG_CONFIG_HOME"));
  w.options.sandbox.environment = {"XDG_CONFIG_HOME"};
  if (!environment_variable("XDG_CONFIG_HOME").empty()) CHECK_THAT(w.check_once(), has("XDG_CONFIG_HOME"));
}

TEST_CASE("a check sees each file that is as it was committed, since git has it in any case", "[sandbox]") {
  bench w("git diff --quiet", each_sandbox());
  w.repo.commit(
      {{"server.key", std::string("-----BEGIN PRIVATE") + " KEY-----\nx\n"}, {".env.test", "PORT=1\n"}});
  CHECK_THAT(w.check_once(), !refused());
}

TEST_CASE("a private key that a check prints is redacted", "[sandbox]") {
  bench w("grep -r '' deps");
  w.repo.write({{"deps/x/notes.txt",
                 std::string("-----BEGIN PRIVATE") + " KEY-----\n" + repeated("CANARY", 11) + '\n'}});
  CHECK_THAT(w.check_once(), has("notes.txt:[key]") && !has("CANARY"));
}

TEST_CASE("a check has no network unless it is granted", "[sandbox]") {
  test_server const server({answer_with(200, "")});
  auto const port = lines_in(lines_in(server.url(), ':').at(2), '/').at(0);
  bench w("bash -c ': >/dev/tcp/127.0.0.1/" + port + "'", each_sandbox());
  CHECK_THAT(w.check_once(), refused());
  w.options.sandbox.network = true;
  CHECK_THAT(w.check_once(), !refused());
}

TEST_CASE("builds stay incremental, and always match the draft", "[sandbox]") {
  bench w("make -s && cat build/out; echo spoiled >src/b; rm -r dir; ln -s / dir", each_sandbox());
  w.repo.commit(
      {{"Makefile", "build/out: a.txt\n\tmkdir -p build; cp a.txt $@; echo BUILT; cat src/b dir/in\n"},
       {"dir/in", "in\n"}});
  auto const pause = [](tool_call const& next) {
    return after([] { std::this_thread::sleep_for(20ms); }, next);
  };
  w.work({{"root", {dispatch({task("a", "editor")}), "over"}},
          {"a",
           {std::vector{run_check(), write_file("unrelated", ""), run_check()}, pause(edit()), run_check(),
            pause(replace_text("a.txt", "new", "old")), run_check(), yield("ok")}}});
  auto const results = w.model->tool_results("a");
  CHECK_THAT(results.at(0), has("BUILT\nb\nin\nold value"));
  CHECK_THAT(results.at(2), has("old value") && !has("BUILT"));
  CHECK_THAT(results.at(4), has("BUILT\nb\nin\nnew value"));
  CHECK_THAT(results.at(6), has("BUILT\nb\nin\nold value"));
}

TEST_CASE("nothing of a rejected draft is left for the next check", "[sandbox]") {
  bench w("if [ -e pkg -o -e src/helper ]; then echo >>src/helper; echo >>pkg/a; false; fi", each_sandbox());
  auto const results =
      w.work({{"root",
               {together({write_file("pkg/a", ""), write_file("src/helper", ""), run_check()}), run_check(),
                "over"}}});
  CHECK_THAT(results.at(0), refused());
  CHECK_THAT(results.at(1), !refused());
}

TEST_CASE("a child's check sees its snapshot, and not the user's later edits", "[sandbox]") {
  bench w("cat a.txt src/b; ls", each_sandbox());
  auto const meddle = [&] {
    w.repo.write({{"a.txt", "LATER\n"}, {"LATER", ""}});
    fs::remove(w.repo.path() / "src/b");
  };
  w.work({{"root", {dispatch({task("a", "editor")}), "over"}},
          {"a", {after(meddle, run_check()), yield("ok")}}});
  CHECK_THAT(w.model->tool_results("a").at(0), has("old value\nb\n") && !has("LATER"));
}

TEST_CASE("a timeout or a cancellation ends every descendant, and endless output stays bounded",
          "[sandbox]") {
  auto const length = "100." + std::to_string(::getpid());
  bench w("echo FIRST; setsid sleep " + length + " & yes " + repeated("y", 200), each_sandbox());
  std::stop_source stop;
  w.options.stop = stop.get_token();
  if (GENERATE(false, true)) {
    std::string result;
    for (auto time = 500ms; time < 20s && result.find("bytes left out") == std::string::npos; time *= 2) {
      w.options.checks[0].timeout = time; // The sandbox's start counts, and a busy machine needs more.
      result = w.check_once();
    }
    CHECK_THAT(result, refused() && has("timed out\nFIRST") && has("bytes left out"));
    CHECK(result.size() < 20'000);
  } else {
    std::jthread const canceller([&] {
      poll_until([&] { return is_sleeping(length); }, 10s);
      stop.request_stop();
    });
    w.work({{"root", {run_check(), "over"}}});
    CHECK(w.result.status == agent_status::cancelled);
  }
  poll_until([&] { return !is_sleeping(length); }, 5s);
  CHECK_FALSE(is_sleeping(length));
}

TEST_CASE("the sandboxes work for a user who is not root") {
  if (::geteuid() != 0) return; // The cases above have shown it.
  scratch_repository const place;
  auto const program = place.beside("tests");
  fs::copy_file("/proc/self/exe", program);
  fs::permissions(place.beside(""), fs::perms::all);
  auto const result = run_command(
      {.arguments = {"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", program, "[sandbox]"},
       .folder = "/",
       .environment = {"PATH=/usr/bin:/bin", "HOME=" + place.beside("home").string()},
       .timeout = 5min});
  INFO(result.output);
  CHECK(result.exit_code == 0);
}

TEST_CASE("a check needs approval, once with its diff, and a model can give only its name") {
  bench w("true");
  recording_approver const asked;
  w.options.approver = asked;
  auto const results = w.work(
      {{"root", {together({edit(), run_check("true; false")}), together({edit(), run_check()}), "over"}}});
  CHECK_THAT(results.at(0), refused() && has("the checks are t"));
  CHECK(asked.requests().at(0).checks == strings{"t"});
  CHECK(asked.requests().size() == 1); // The check has passed, so the end of the run asks nothing.

  w.options.approver = nullptr;
  CHECK_THAT(w.check_once(), refused() && has("needs approval"));
  w.work({{"root", {dispatch({task("a", "editor"), task("b", "editor_2")}), "over"}},
          {"a", {run_check(), yield("")}},
          {"b", {together({run_check()}), yield("")}}});
  CHECK_THAT(w.model->tool_results("a").at(0), refused() && has("not granted"));
  CHECK_THAT(w.model->tool_results("b").at(0), refused() && has("no tool"));
  w.options.approver = [](approval_request const& request, approval_answer answer) {
    if (request.subject == approval_subject::publish) answer.allow();
  };
  w.work({{"root", {write_file("new", ""), "over"}}});
  CHECK_THAT(w.result.error, has("the checks were not run"));
  CHECK_THAT(w.run({}).error, has("cap::execute"));
}

TEST_CASE("when the root ends with changes, every check runs, and failures go back until nothing is new") {
  bench w("grep -q mended a.txt || { echo BROKEN; false; }");
  w.work({{"root", {edit(), "over", replace_text("a.txt", "new", "mended"), "mended"}}});
  CHECK((w.result.status == agent_status::completed && w.result.summary == "mended"));
  CHECK_THAT(w.model->seen(), has("BROKEN"));

  w.work({{"root", {replace_text("a.txt", "mended", "new"), "over", "I cannot", "never asked"}}});
  CHECK((w.result.status == agent_status::failed && w.model->requests("root") == 3));
  CHECK_THAT(w.result.error, has("published") && has("BROKEN"));
  w.work({{"root", {"nothing to do"}}});
  CHECK(w.result.status == agent_status::completed);
}

TEST_CASE("attempts are each checked and reported side by side, and a merge runs every check") {
  bench w("grep good a.txt");
  auto const results = w.work(
      {{"root",
        {dispatch({task("fix", "editor_2", {{"attempts", 2}}),
                   task("judge", "editor_2", {{"depends_on", {"fix"}}})}),
         merge({"fix-1"}), merge({"fix-2"}), dispatch({task("a", "editor", {{"attempts", 5}})}), "over"}},
       {"fix-1", {replace_text("a.txt", "old", "bad"), yield("one")}},
       {"fix-2", {replace_text("a.txt", "old", "good"), yield("two")}},
       {"judge", {yield("the second")}}});
  auto const agents = w.report()["agents"];
  CHECK((agents[0]["checks"][0]["exit_code"] == 1 && agents[1]["checks"][0]["exit_code"] == 0));
  CHECK_THAT(agents[1]["diff"].get<std::string>(), has("+good value"));
  CHECK_THAT(w.model->seen("judge"), has("+bad value") && has("+good value"));
  CHECK_THAT(results.at(1), refused() && has("the check 't' failed"));
  CHECK_THAT(results.at(3), refused() && has("1 to 4"));
  CHECK(w.repo.read("a.txt") == "good value\n");

  w.options.approver = nullptr;
  w.work({{"root", {dispatch({task("fix", "editor_2", {{"attempts", 2}})}), "over"}},
          {"fix-1", {write_file("new", ""), yield("one")}},
          {"fix-2", {yield("two")}}});
  CHECK_THAT(w.report()["agents"][0]["error"].get<std::string>(), has("not checked"));
}

TEST_CASE("a dead run's scratch is reclaimed, and no link in it is followed") {
  world w;
  auto const dead = state_folder(w.repo.path()) / "scratch/dead";
  fs::create_directories(dead / "work/locked");
  fs::permissions(dead / "work", fs::perms::none);
  fs::create_directory_symlink(w.repo.path(), dead / "link");
  auto const before = w.repo.state();
  w.play({});
  CHECK_FALSE(fs::exists(dead));
  CHECK(w.repo.state() == before);
}

TEST_CASE("a check changes modes and times in its own files, and not in the user's", "[sandbox]") {
  bench w("", each_sandbox());
  auto const users = w.repo.path() / "src/b";
  w.options.checks[0].script =
      "ln -s " + users.string() + " link; chmod 777 link " + users.string() +
      "; touch -c -d @5 link; echo >own; chmod 751 own; touch -d @7 own; cp -p own twin;"
      "(cd src; chmod -R g+w ../twin); stat -c %a:%Y own twin";
  auto const before = std::pair(fs::status(users).permissions(), fs::last_write_time(users));
  CHECK_THAT(w.check_once(), has("751:7\n771:7\n"));
  CHECK((before == std::pair(fs::status(users).permissions(), fs::last_write_time(users))));
}

TEST_CASE("a check can time out its own programs", "[sandbox]") {
  bench w("timeout 0.05 sleep 5; echo went on $?", each_sandbox());
  CHECK_THAT(w.check_once(), !refused() && has("went on 124"));
}

TEST_CASE("git works in a check, in a linked worktree too, and shows no token", "[sandbox]") {
  bench w(
      "git log --oneline | wc -l; git status --short; git config --list; git -c user.name=n -c user.email=e commit -qam x; false",
      each_sandbox());
  w.repo.git({"config", "remote.origin.url", "CANARY"});
  w.repo.git({"config", "core.fileMode", "false"});
  if (GENERATE(false, true)) {
    w.repo.git({"worktree", "add", "../linked"});
    w.options.repository = w.repo.beside("linked");
  }
  auto const results = w.work({{"root", {edit(), run_check(), call("list_files"), run_check(), "over"}}});
  CHECK_THAT(results.at(1), has("\n1\n M a.txt\n") && has("core.filemode=false") && !has("CANARY"));
  CHECK(results.at(3) == results.at(1));
}

TEST_CASE("a check sees a file that has become a folder, and a folder that has become a file", "[sandbox]") {
  bench w("cat a.txt/in src a.txt src/b 2>/dev/null; false", each_sandbox());
  w.work({{"root", {dispatch({task("a", "editor")}), "over"}},
          {"a",
           {run_check(),
            together({delete_file("a.txt"), write_file("a.txt/in", "1\n"), delete_file("src/b"),
                      write_file("src", "2\n")}),
            run_check(),
            together({delete_file("a.txt/in"), write_file("a.txt", "old value\n"), delete_file("src"),
                      write_file("src/b", "b\n")}),
            run_check(), yield("ok")}}});
  CHECK_THAT(w.model->tool_results("a").at(2), has("code 1\n1\n2\n\n"));
  CHECK_THAT(w.model->tool_results("a").at(4), has("code 1\nold value\nb\n\n"));
}

TEST_CASE("a check's descendants end when remit is killed") {
  auto const length = "200." + std::to_string(::getpid());
  bench w("setsid sleep " + length + " & wait",
          GENERATE(sandbox_kind::overlay, sandbox_kind::landlock, sandbox_kind::unconfined));
  auto const id = ::fork();
  if (id == 0) ::_exit(w.check_once().empty() ? 1 : 0);
  poll_until([&] { return is_sleeping(length); }, 10s);
  CHECK(is_sleeping(length));
  ::kill(id, SIGKILL);
  ::waitpid(id, nullptr, 0);
  poll_until([&] { return !is_sleeping(length); }, 5s);
  CHECK_FALSE(is_sleeping(length));
}

TEST_CASE("a check does not run Python code from before a quick edit") {
  bench w("python3 -c 'import m; print(m.x)'");
  w.repo.commit({{"m.py", "x = 'one'\n"}});
  auto const results =
      w.work({{"root", {run_check(), replace_text("m.py", "one", "two"), run_check(), "over"}}});
  CHECK_THAT(results.at(2), has("two"));
}

TEST_CASE("what the root publishes meanwhile is not seen by a child's check", "[sandbox]") {
  auto const length = "0.5" + std::to_string(::getpid());
  bench w("sleep " + length + "; cat a.txt", each_sandbox());
  auto const until_it_runs = [&] { poll_until([&] { return is_sleeping(length); }, 10s); };
  w.work({{"root",
           {in_background({task("a", "editor")}), after(until_it_runs, edit()), wait_for({"a"}), "over"}},
          {"a", {run_check(), yield("ok")}}});
  CHECK_THAT(w.model->tool_results("a").at(0), has("old value"));
  CHECK(w.repo.read("a.txt") == "new value\n");
}

TEST_CASE("a check sees a file with an ambiguous name unless its content is secret", "[sandbox]") {
  bench w("cat deps/*/* .npmrc web/.npmrc 2>/dev/null", each_sandbox());
  w.repo.write({{"deps/certifi/cacert.pem", "-----BEGIN CERTIFICATE-----\nBUNDLE\n"},
                {"deps/x/tls.key", "CANARY\n"},
                {"deps/x/pip.conf", "index-url = https://me:CANARY@host\n"},
                {".npmrc", "fund=false\n"},
                {"web/.npmrc", "_authToken=CANARY\n"}});
  CHECK_THAT(w.check_once(), has("BUNDLE") && has("fund=false") && !has("CANARY"));
}

TEST_CASE("where a lock cannot be taken, nothing is published or checked") {
  bench w("echo RAN");
  auto const results = w.work({{"root", {after([] { locks_fail = true; }, edit()), run_check(), "over"}}});
  locks_fail = false;
  CHECK_THAT(results.at(0), refused() && has("cannot lock"));
  CHECK_THAT(results.at(1), refused() && has("cannot lock"));
  CHECK(w.repo.read("a.txt") == "old value\n");
}

TEST_CASE("a draft that cannot be written out is reported as that, and the next check is whole") {
  bench w("wc -c <big", GENERATE(sandbox_kind::automatic, sandbox_kind::overlay, sandbox_kind::copy));
  auto const limit_files = [](rlim_t size) {
    return [size] {
      rlimit const limit{size, RLIM_INFINITY};
      ::setrlimit(RLIMIT_FSIZE, &limit);
    };
  };
  auto* const handler = std::signal(SIGXFSZ, SIG_IGN);
  w.work({{"root", {dispatch({task("a", "editor")}), "over"}},
          {"a",
           {write_file("big", repeated("x", 200'000)), after(limit_files(100'000), run_check()),
            after(limit_files(RLIM_INFINITY), run_check()), yield("ok")}}});
  std::ignore = std::signal(SIGXFSZ, handler);
  auto const results = w.model->tool_results("a");
  CHECK_THAT(results.at(1), has("could not be written") && has("File too large") && !has("no sandbox"));
  CHECK_THAT(results.at(2), has("200000"));
}
