#include "bare_sandbox.hpp"

#include <thread>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <unistd.h>

namespace bounds_tests {

constexpr std::uint64_t mib = 1U << 20U;

sandbox_kind each_kind() {
  auto const kind =
      GENERATE(sandbox_kind::overlay, sandbox_kind::copy, sandbox_kind::landlock, sandbox_kind::unconfined);
  UNSCOPED_INFO("sandbox " << static_cast<int>(kind));
  return kind;
}

std::string python(std::string const& program) { return "/usr/bin/python3 -c '" + program + "'"; }

/// Returns a script that writes files of 1 MiB, one after another.
std::string write_files(int count, std::string const& folder = ".") {
  return "for n in $(seq " + std::to_string(count) + "); do head -c 1M /dev/zero >" + folder +
         "/f$n; sleep 0.01; done";
}

/// This script lasts until `meanwhile` has done its action.
constexpr auto const* until_go = ": >ready; until [ -e \"$TMPDIR/go\" ]; do sleep 0.01; done";

/// Does `action` while the sandbox runs `until_go`.
std::jthread meanwhile(bare_sandbox const& box, std::function<void()> action) {
  return std::jthread([&box, action = std::move(action)] {
    box.await("ready");
    action();
    std::ofstream const go(box.scratch / "tmp/go");
  });
}

TEST_CASE("every bound holds by default, and zero lifts one", "[sandbox]") {
  bare_sandbox box(each_kind());
  auto const result = box.run("ulimit -c; ls /proc/$$/fd");
  CHECK(result.output == "0\n0\n1\n2\n");
  CHECK(result.exceeded.empty());
  REQUIRE(result.bounds.size() == 3);
  CHECK_THAT(result.bounds[0], has("memory "));
  CHECK_THAT(result.bounds[1], has("processes 8192"));
  CHECK_THAT(result.bounds[2], has("disk "));
  box.settings.limits = {.memory = 16384 * mib, .processes = 0, .disk = 0};
  CHECK(box.run("true").bounds == strings{"memory 16 GiB, sampled"});
}

TEST_CASE("a command is ended when its processes together use too much memory", "[sandbox]") {
  bare_sandbox box(each_kind());
  box.settings.limits.memory = 64 * mib;
  auto const hold = python("import time; x = b\"x\" * (30 << 20); time.sleep(50)");
  auto const result = box.run("echo begun; for n in 1 2 3; do (setsid " + hold + " &); done; sleep 50");
  CHECK_THAT(result.exceeded, has("64 MiB of memory") && has("--sandbox-memory"));
  CHECK((result.exit_code == 137 && !result.timed_out && result.output == "begun\n"));
}

TEST_CASE("files that bubblewrap keeps in memory count as memory", "[sandbox]") {
  bare_sandbox box(GENERATE(sandbox_kind::overlay, sandbox_kind::copy));
  box.settings.limits.memory = 32 * mib;
  CHECK_THAT(box.run("head -c 20M /dev/zero | tee /dev/shm/a >/b; sleep 50").exceeded,
             has("--sandbox-memory"));
}

TEST_CASE("reserved addresses are free, and memory that forks share counts once", "[sandbox]") {
  bare_sandbox box(each_kind());
  box.settings.limits.memory = 100 * mib;
  auto const result = box.run(python("import mmap, os, time; m = mmap.mmap(-1, 1 << 40, mmap.MAP_PRIVATE, 0);"
                                     "x = b\"x\" * (40 << 20); os.fork(); os.fork(); time.sleep(0.4)"));
  CHECK(result.exceeded.empty());
  CHECK(result.exit_code == 0);
}

TEST_CASE("a command is ended when it has too many processes or threads", "[sandbox]") {
  bare_sandbox box(each_kind());
  box.settings.limits.processes = 10;
  CHECK(box.run("for n in 1 2 3 4 5 6 7 8 9; do sleep 0.3 & done; wait").exit_code == 0);
  for (
      auto const& script :
      {std::string("for n in $(seq 20); do (sleep 50 &); done; sleep 50"),
       python(
           "import threading as t, time; [t.Thread(target=time.sleep, args=[50]).start() for n in range(20)]")})
    CHECK_THAT(box.run(script).exceeded, has("more than 10 processes") && has("--sandbox-processes"));
}

TEST_CASE("a command is ended when it writes too much, wherever and however", "[sandbox]") {
  bare_sandbox box(each_kind());
  box.settings.limits.disk = 4 * mib;
  auto const script = GENERATE(
      write_files(40), write_files(40, "$TMPDIR"), write_files(40, "$HOME"),
      std::string("head -c 40M /dev/zero >f"), std::string("fallocate -l 40M f"),
      python("import tempfile, time\nkept = []\nfor n in range(40): kept += [tempfile.TemporaryFile()];"
             "kept[n].write(bytes(1 << 20)); time.sleep(0.01)"));
  INFO(script);
  auto const result = box.run(script);
  CHECK_THAT(result.exceeded, has("4 MiB to disk") && has("--sandbox-disk"));
  CHECK(result.exit_code == 137);
}

TEST_CASE("neither earlier files nor other programs' writes count against a command", "[sandbox]") {
  bare_sandbox box(each_kind());
  REQUIRE(box.run("head -c 8M /dev/zero >earlier").exit_code == 0);
  box.settings.limits.disk = 4 * mib;
  auto const user = meanwhile(box, [&] { box.repo.write({{"../other", std::string(20 * mib, 'x')}}); });
  auto const result = box.run(write_files(2) + "; ln f1 a; ln f1 b; ln f1 c; " + until_go);
  CHECK(result.exceeded.empty());
  CHECK(result.exit_code == 0);
}

TEST_CASE("on a small disk, the command that fills it is ended alone and in time", "[.small-disk]") {
  auto const kind = each_kind();
  bare_sandbox innocent(kind);
  bare_sandbox filler(kind);
  auto const disk = innocent.repo.beside("disk");
  fs::create_directory(disk);
  REQUIRE(::mount("tmpfs", disk.c_str(), "tmpfs", 0, "size=128m") == 0);
  innocent.scratch = disk / "innocent";
  filler.scratch = disk / "filler";
  detail::sandbox_result filled;
  std::function<void()> action;
  std::jthread user;
  SECTION("with one file") {
    action = [&] { filled = filler.run("head -c 200M /dev/zero >f"); };
  }
  SECTION("with many files") {
    action = [&] { filled = filler.run(write_files(200)); };
  }
  SECTION("after the user has taken most of it") {
    action = [&] {
      user = meanwhile(filler, [&] { std::ofstream(disk / "users") << std::string(80 * mib, 'x'); });
      filled = filler.run(until_go + ("; " + write_files(200)));
    };
  }
  auto const sibling = meanwhile(innocent, action);
  CHECK(innocent.run(write_files(8) + "; " + until_go + "; echo more >small").exit_code == 0);
  CHECK_THAT(filled.exceeded, has("whatever --sandbox-disk allows"));
  CHECK(fs::space(disk).available > 4 * mib);
  ::umount2(disk.c_str(), MNT_DETACH);
}

TEST_CASE("no command fills a small disk", "[sandbox]") {
  // The case above mounts its disk in namespaces of its own.
  auto const result = run_cases_under({"unshare", "--map-root-user", "--mount"}, "[small-disk]");
  INFO(result.output);
  CHECK(result.exit_code == 0);
}

TEST_CASE("however a command ends, none of its processes is left when the call is over", "[sandbox]") {
  bare_sandbox box(each_kind());
  // The lock lasts as long as its holder, which has so much memory to give back that it dies slowly.
  auto const start = "setsid " +
                     python("import fcntl, os, time; x = b\"x\" * (100 << 20);"
                            "g = open(os.environ[\"TMPDIR\"] + \"/lock\", \"w\");"
                            "fcntl.flock(g, fcntl.LOCK_EX); open(\"ready\", \"w\"); time.sleep(50)") +
                     " & until [ -e ready ]; do sleep 0.01; done; ";
  SECTION("by itself") { CHECK(box.run(start).exit_code == 0); }
  SECTION("at its timeout") {
    for (box.timeout = std::chrono::milliseconds(400); !fs::exists(box.written() / "ready"); box.timeout *= 2)
      REQUIRE(box.run(start + "sleep 50").timed_out);
  }
  SECTION("at a bound") {
    box.settings.limits.processes = 8;
    CHECK(!box.run(start + "for n in $(seq 10); do sleep 50 & done; wait").exceeded.empty());
  }
  SECTION("on cancellation") {
    auto const user = meanwhile(box, [&] { box.stop.request_stop(); });
    CHECK_THROWS_AS(box.run(start + "sleep 50"), stopped_error);
  }
  int const lock = ::open((box.scratch / "tmp/lock").c_str(), O_RDONLY | O_CLOEXEC);
  CHECK(::flock(lock, LOCK_EX | LOCK_NB) == 0);
  ::close(lock);
}

TEST_CASE("bounds and renames work for a user who is not root") {
  if (::geteuid() != 0) return; // The other cases have shown it.
  auto const result =
      run_cases_under({"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}, "[sandbox]");
  INFO(result.output);
  CHECK(result.exit_code == 0);
}

} // namespace bounds_tests
