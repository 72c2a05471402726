#include "bare_sandbox.hpp"

#include <remit/process/detail/folder_renames.hpp>

namespace renames_tests {

struct overlay : bare_sandbox {
  overlay() : bare_sandbox(sandbox_kind::overlay) {
    repo.commit({{"pkg/a", "a\n"}, {"pkg/sub/b", "b\n"}, {"pkg/locked/c", "c\n"}, {"lib/d", "d\n"}});
    run_outside("ln -s a pkg/link; ln -s pkg/sub short; mkdir pkg/empty; chmod 755 pkg/a; chmod 750 pkg/sub;"
                "chmod 555 pkg/locked; touch -d @5 pkg/a pkg/sub");
  }

  std::string run_outside(std::string const& script) const { // NOLINT(modernize-use-nodiscard)
    return run_command({.arguments = {"/bin/sh", "-c", script}, .folder = repo.path()}).output;
  }
};

/// Returns a script that calls the system directly, since `mv` would copy what it cannot rename.
std::string with_os(std::string const& statement) {
  return "/usr/bin/python3 -c 'import ctypes, os\ntry: " + statement +
         "\nexcept OSError as e: print(e.strerror)'";
}

TEST_CASE("a folder is renamed in an overlay as it is outside", "[sandbox]") {
  auto const script = GENERATE(
      with_os(R"(os.rename("pkg", "new"))"), with_os(R"(os.rename("pkg/", "lib/../lib/new/"))"),
      with_os(R"(os.rename(os.getcwd() + "/pkg/sub", "new"))"),
      with_os(R"(os.rename("short/../sub", "new"))"), with_os(R"(os.rename("short", "new"))"),
      with_os(R"(os.rename("lib", "pkg/empty"))"),
      with_os(R"(os.rename("sub", "new", src_dir_fd=os.open("pkg", 0), dst_dir_fd=os.open("lib", 0)))"),
      with_os(R"(os.rename("pkg", "new"); os.rename("new", "pkg"))"),
      with_os(R"(os.chdir("pkg"); os.rename("../pkg", "../new"))"),
      with_os(R"(print(ctypes.CDLL(None).renameat2(-100, b"pkg", -100, b"lib", 2)))"),
      with_os(R"(print(ctypes.CDLL(None).renameat2(-100, b"lib/d", -100, b"pkg", 2)))"),
      "rm pkg/link; echo e >pkg/e; mkdir pkg/made; " + with_os(R"(os.rename("pkg", "new"))"),
      with_os(R"(os.rename("pkg", "lib"))"), with_os(R"(os.rename("pkg", "pkg/sub/in"))"),
      with_os(R"(os.rename("pkg", "none/new"))"), with_os(R"(os.rename("pkg/a", "lib/a"))"),
      std::string("git mv pkg new; git status --short"));
  INFO(script);
  overlay const box;
  auto const listed = script +
                      "; find . -name .git -prune -o -printf '%p %y %m %l\\n' | LC_ALL=C sort;"
                      "find . ! -newermt @6 | LC_ALL=C sort; grep -r --exclude-dir=.git . | LC_ALL=C sort";
  auto const before = box.repo.state();
  auto const inside = box.run(listed).output;
  CHECK(box.repo.state() == before);
  CHECK_THAT(inside, has("locked d 555"));
  CHECK(inside == box.run_outside(listed));
}

TEST_CASE("a rename does not follow a link out of the sandbox", "[sandbox]") {
  overlay const box;
  box.repo.write({{"../outside/folder/file", ""}});
  auto const result = box.run("ln -s " + box.repo.beside("outside").string() + " out; " +
                              with_os(R"(os.rename("out/folder", "out/new"))") + "; " +
                              with_os(R"(os.rename("pkg", "out/new"))"));
  CHECK(result.output == repeated("No such file or directory\n", 2));
  CHECK(fs::exists(box.repo.beside("outside/folder/file")));
  CHECK_FALSE(fs::exists(box.repo.beside("outside/new")));
}

TEST_CASE("a folder that cannot be renamed keeps all its entries", "[sandbox]") {
  overlay const box;
  box.repo.write({{"pkg/" + repeated("d/", detail::max_walk_depth + 1) + "deep", ""}});
  std::string const list = "find . -name .git -prune -o -printf '%p %m\\n' | LC_ALL=C sort";
  CHECK(box.run(with_os(R"(os.rename("pkg", "new"))") + "; " + list).output ==
        "Invalid cross-device link\n" + box.run_outside(list));
}

TEST_CASE("an overlay runs where renames cannot be intercepted", "[sandbox]") {
  overlay const box;
  std::string output;
  // A thread can have only one listener.
  std::jthread([&] {
    detail::seccomp_filter filter(SECCOMP_RET_ALLOW);
    filter.answer(SECCOMP_RET_ALLOW);
    detail::descriptor const listener(filter.install());
    output = box.run(with_os(R"(os.rename("lib", "new"))") + "; mv lib new; cat new/d").output;
  }).join();
  CHECK(output == "Invalid cross-device link\nd\n");
}

} // namespace renames_tests
