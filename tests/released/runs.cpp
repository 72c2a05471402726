#include "cli/terminal.hpp"

#include <remit/transaction/state_folder.hpp>

#include <fstream>
#include <regex>
#include <sstream>

namespace {

std::string bytes_of(fs::path const& file) {
  std::ostringstream bytes;
  bytes << std::ifstream(file, std::ios::binary).rdbuf();
  return bytes.str();
}

/// A copy of a run that the released command recorded, moved to a scratch repository and to the present.
struct released_run : terminal {
  explicit released_run(std::string const& name)
      : terminal({{"a.txt", "old a\n"}, {"b.txt", "old b\n"}}),
        recorded(fs::path(REMIT_TESTS) / "released/runs" / name) {
    for (auto const& file : fs::recursive_directory_iterator(recorded / "checkout"))
      if (file.is_regular_file())
        repo.write({{file.path().lexically_relative(recorded / "checkout").string(), bytes_of(file)}});

    auto const state = state_folder(repo.path(), repo.beside(".local/state"));
    fs::create_directories(state);
    fs::copy(recorded / "state", state, fs::copy_options::recursive);
    auto const run_dir = fs::directory_iterator(state / "runs")->path();
    fs::create_directory_symlink(run_dir, state / "latest");

    // A resumed run takes a file that is newer than its mark for one that the user has changed.
    auto const now = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch());
    auto const events = std::regex_replace(bytes_of(run_dir / "events.jsonl"), std::regex(R"("time":\d+)"),
                                           detail::cat(R"("time":)", now.count()));
    std::ofstream(run_dir / "events.jsonl")
        << detail::replace_all(events, "/tmp/example/project", repo.path().string());
    verb = "resume";
  }

  /// Resumes with each agent's next turns. The turns that were recorded fail if they are asked for again.
  int resume(std::map<std::string, std::size_t> const& recorded_turns, script next, strings words = {}) {
    turn const repeated_turn = [](model_request const&) -> turn { throw error("this turn was recorded"); };
    for (auto const& [id, count] : recorded_turns) next[id].insert(next[id].begin(), count, repeated_turn);
    words.insert(words.begin(), {"--approve", "all"});
    return run_with(std::move(next), std::move(words));
  }

  [[nodiscard]] std::string changes() const { return repo.git({"status", "--porcelain", "-uall"}); }

  fs::path recorded;
};

/// Checks that `now` has every value of `released`. An object may have gained fields.
void check_kept(json const& released, json const& now, std::string const& where = "") {
  CAPTURE(where);
  if (released.is_object()) {
    for (auto const& field : released.items())
      check_kept(field.value(), now.at(field.key()), where + '/' + field.key());
  } else if (released.is_array()) {
    REQUIRE(now.size() == released.size());
    for (std::size_t at = 0; at < released.size(); ++at)
      check_kept(released[at], now.at(at), detail::cat(where, '/', at));
  } else {
    CHECK(now == released);
  }
}

} // namespace

TEST_CASE("a released run's trace keeps every value, agent and transaction") {
  std::string const name = GENERATE("finished", "killed", "interrupted", "patch_only", "rejected");
  CAPTURE(name);
  released_run t(name);
  REQUIRE(t.remit({"trace", "--json"}) == 0);
  check_kept(parse_json(bytes_of(t.recorded / "trace.json")), parse_json(t.out));

  REQUIRE(t.remit({"trace"}) == 0);
  auto const unaligned = [](std::string const& text) {
    return std::regex_replace(text, std::regex(" +"), " ");
  };
  auto const released = unaligned(bytes_of(t.recorded / "trace.txt"));
  std::regex const agent_or_transaction(
      R"(\w+ (lead|scout|editor|reviewer) (\d )?\w+|transaction \w+: [^;]+)");
  strings const kept(std::sregex_token_iterator(released.begin(), released.end(), agent_or_transaction), {});
  CHECK(kept.size() >= 2);
  for (auto const& text : kept) CHECK_THAT(unaligned(t.out), has(text));
}

TEST_CASE("a released run that finished can be undone") {
  released_run t("finished");
  REQUIRE(t.changes() == " M a.txt\n M b.txt\n?? notes/c.txt\n");
  REQUIRE(t.remit({"undo"}) == 0);
  CHECK(t.changes().empty());
  CHECK_FALSE(fs::exists(t.repo.path() / "notes"));
}

TEST_CASE("a released run takes a follow-up, and one undo reverses both parts") {
  released_run t("finished");
  REQUIRE(t.resume({{"root", 4}}, {{"root", {replace_text("b.txt", "new", "newer"), "over"}}},
                   {"Once more."}) == 0);
  CHECK(t.requests.size() == 2);
  CHECK_THAT(t.model->seen(), has("Renew the values.") && has("It is right.") && has("Once more."));
  CHECK(t.repo.read("b.txt") == "newer b\n");
  REQUIRE(t.remit({"undo"}) == 0);
  CHECK(t.changes().empty());
}

TEST_CASE("a released run that was killed in a dispatch goes on, and pays for no turn again") {
  released_run t("killed");
  REQUIRE(t.resume({{"root", 1}, {"find", 2}, {"edit", 1}},
                   {{"root", {merge({"edit"}), "over"}},
                    {"edit", {replace_text("b.txt", "old", "new"), yield("Changed both.")}},
                    {"review", {read_file("a.txt"), yield("It is right.", {{"verdict", "accept"}})}}}) == 0);
  CHECK(t.requests.size() == 6);
  CHECK_THAT(t.model->tool_results().at(0), has("The value is in a.txt."));
  CHECK_THAT(t.model->tool_results("review").at(0), has("new a"));
  CHECK(t.repo.read("a.txt") + t.repo.read("b.txt") == "new a\nnew b\n");
  REQUIRE(t.remit({"undo"}) == 0);
  CHECK(t.changes().empty());
}

TEST_CASE("a released journal of half a publication is taken back by the next run") {
  released_run t("interrupted");
  REQUIRE(t.repo.read("a.txt") + t.repo.read("b.txt") == "new a\nold b\n");
  t.verb = "run";
  REQUIRE(t.run_with({{"root", {"over"}}}, {"Look."}) == 0);
  CHECK(t.changes().empty());
}

TEST_CASE("a released patch can be applied and undone") {
  released_run t("patch_only");
  REQUIRE(t.remit({"apply"}) == 0);
  CHECK(t.changes() == " M a.txt\n D b.txt\n?? notes/c.txt\n");
  CHECK(t.repo.read("a.txt") + t.repo.read("notes/c.txt") == "new a\nnew c\n");
  REQUIRE(t.remit({"undo"}) == 0);
  CHECK(t.changes().empty());
}

TEST_CASE("a follow-up adds to a released patch, and still publishes nothing") {
  released_run t("patch_only");
  REQUIRE(t.resume({{"root", 4}}, {{"root", {replace_text("a.txt", "new", "newer"), "over"}}},
                   {"Once more."}) == 0);
  CHECK(t.requests.size() == 2);
  CHECK(t.changes().empty());
  REQUIRE(t.remit({"apply"}) == 0);
  CHECK(t.repo.read("a.txt") + t.repo.read("notes/c.txt") == "newer a\nnew c\n");
}

TEST_CASE("a released draft that was rejected can be fixed, reviewed again and merged") {
  released_run t("rejected");
  REQUIRE(t.resume({{"root", 2}, {"edit", 2}, {"review", 1}},
                   {{"root",
                     {message_to("edit", "Change b.txt too."), message_to("review", "Look again."),
                      merge({"edit"}), "over"}},
                    {"edit", {replace_text("b.txt", "old", "new"), yield("Changed both.")}},
                    {"review", {yield("It is right.", {{"verdict", "accept"}})}}},
                   {"Fix it."}) == 0);
  CHECK(t.requests.size() == 7);
  CHECK(t.repo.read("a.txt") + t.repo.read("b.txt") == "new a\nnew b\n");
}
