// Compares each sandbox with a plain copy of the files.

#include "bench.hpp"

#include <remit/process/command.hpp>

namespace {

/// Lists each file and link with its mode and its content, and leaves out git's files and the ignored ones.
constexpr char const* listing =
    R"(find . \( -name .git -o -path ./build \) -prune -o ! -type d -printf '%p %y %m %l\n' -type f -exec cksum {} \; | LC_ALL=C sort)";

/// A draft has no empty folders, so each command ends by removing them.
std::string random_command(dice& roll) {
  auto const path = [&] {
    return roll.pick(
        {"a.txt", "src", "src/b", "src/c", "src/d", "src/d/e", "x", "x/y", "x/y/z", "'two words'", "é"});
  };
  std::string command = "exec 2>/dev/null; umask 022; ";
  for (auto count = 1 + roll.below(4); count > 0; --count) {
    auto const from = path();
    auto const to = path();
    auto const number = std::to_string(roll.below(100));
    auto const make_room = "mkdir -p \"$(dirname " + to + ")\"; ";
    command +=
        roll.pick({make_room + "echo " + number + " >" + to, "echo " + number + " >>" + to,
                   make_room + "printf '\\0\\377" + number + "' >" + to, "rm -rf " + to,
                   make_room + "mv -T " + from + ' ' + to, make_room + "cp -rT " + from + ' ' + to,
                   "rm -rf " + to + "; mkdir -p " + to + "; echo " + number + " >" + to + "/in",
                   "rm -rf " + to + "; echo " + number + " >" + to, "test -f " + to + " && chmod +x " + to,
                   "test -f " + to + " && chmod -x " + to, "sed -i 1d " + to,
                   "test -f " + to + " && touch " + to, "ln -sfnT target" + number + ' ' + to,
                   "mkdir -p build; cp -r " + from + " build/"}) +
        "; ";
  }
  return command + "find . -mindepth 1 -type d -empty ! -path './.git/*' -delete";
}

std::string run_plainly(std::string const& command, fs::path const& folder) {
  return run_command({.arguments = {"bash", "-c", command}, .folder = folder}).output;
}

} // namespace

TEST_CASE("random file commands give the draft that they give in a plain copy", "[sandbox]") {
  auto const kind = each_sandbox();
  auto const seed = GENERATE(1U, 2U, 3U, 4U);
  dice roll(seed);
  bench w(kind);
  bench const plain;
  auto const untouched = run_plainly(listing, plain.repo.path());
  std::vector<turn> turns;
  strings commands;
  strings expected;
  while (commands.size() < 12) {
    run_plainly(commands.emplace_back(random_command(roll)), plain.repo.path());
    expected.push_back("exit code 0\n" + run_plainly(listing, plain.repo.path()));
    turns.insert(turns.end(), {shell(commands.back()), shell(listing)});
  }

  // The root publishes after each command, an editor's draft is merged at the end, and a scout keeps nothing.
  std::string const role = seed == 1 ? "lead" : seed == 2 ? "scout" : "editor";
  auto const said =
      role == "lead" ? w.as_root(turns) : w.as_child(role, turns, json::object(), role == "editor");
  for (std::size_t at = 0; at < commands.size(); ++at) {
    INFO("seed " << seed << ", command " << at << ": " << commands[at] << '\n' << said.at(2 * at));
    REQUIRE(said.at((2 * at) + 1) == (role == "scout" ? "exit code 0\n" + untouched : expected[at]));
  }
  CHECK(run_plainly(listing, w.repo.path()) ==
        (role == "scout" ? untouched : run_plainly(listing, plain.repo.path())));
}
