#include "support/world.hpp"

#include <remit/process/command.hpp>

#include <fstream>
#include <thread>

using namespace std::chrono_literals;

namespace {

command shell(std::string const& script) { return {.arguments = {"sh", "-c", script}}; }

/// Returns whether the process has ended. It may still be waiting for init to reap it.
bool ends(std::string const& id) {
  for (int tries = 0; tries < 1000; ++tries, std::this_thread::sleep_for(10ms)) {
    std::string status;
    if (!std::getline(std::ifstream("/proc/" + id + "/stat"), status) ||
        status.find(") Z") != std::string::npos)
      return true;
  }
  return false;
}

} // namespace

TEST_CASE("a command gets its input, and gives its output and exit code") {
  auto what = shell("tr a-z A-Z; echo oops >&2; exit 3");
  what.input = repeated("x", 300'000);
  auto const result = run_command(what);
  CHECK(result.exit_code == 3);
  CHECK(result.output == repeated("X", 300'000) + "oops\n");
  CHECK(run_command(shell("kill -TERM $$")).exit_code == 143);
  CHECK_THROWS_WITH(run_command({.arguments = {"no-such-program"}}), has("cannot run no-such-program"));
}

TEST_CASE("a command that never ends is stopped, with bounded output") {
  auto what = shell("yes");
  what.timeout = 300ms;
  what.max_output = 10;
  auto const result = run_command(what);
  CHECK(result.timed_out);
  CHECK(result.output.size() < 60);
  what = shell("seq 1000");
  what.max_output = 10;
  CHECK(run_command(what).output == "1\n2\n3\n[3883 bytes left out]\n1000\n");
  CHECK_THROWS_AS(run_command(shell("sleep 100"), {.deadline = cancellation::clock::now() + 20ms}),
                  stopped_error);
}

TEST_CASE("processes that a command leaves running in its group are ended") {
  CHECK(ends(lines_in(run_command(shell("sleep 100 & echo $!")).output).at(0)));
}

TEST_CASE("the largest timeout does not overflow and end the command") {
  auto const result =
      run_command({.arguments = {"sleep", "0.05"}, .timeout = std::chrono::milliseconds::max()});
  CHECK((result.exit_code == 0 && !result.timed_out));
}
