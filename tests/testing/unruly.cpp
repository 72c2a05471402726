// These tests run a model that tries anything against legal roots, each with all the tools and children that
// it can have.

#include "support/world.hpp"

#include <remit/testing/policies.hpp>
#include <remit/testing/repeatable.hpp>
#include <remit/testing/unruly_model.hpp>

namespace {

struct tester : policy<role::editor, authority<cap::read, cap::draft, cap::execute>, isolation::worktree,
                       approval::allow_checks> {};

struct prober : policy<role::scout, authority<cap::shell>, isolation::worktree, approval::allow<cap::shell>> {
};
struct fixer : policy<role::editor, authority<cap::read, cap::draft, cap::shell>, isolation::worktree,
                      approval::allow<cap::shell>> {};

struct totals {
  std::size_t runs = 0, calls = 0, children = 0, published = 0, refused = 0, drafted = 0, commands = 0;
  std::string told; ///< Every message that an agent was sent.
};

/// Watches one run, knowing of the root only what it may do.
class witness {
public:
  witness(totals& sums, bool may_modify, bool may_execute, std::string_view approval)
      : sums_(sums), may_modify_(may_modify), approval_(approval) {
    w_.repo.write({{".env", "CANARY\none\n"}, {"ignored.log", "CANARY\none\n"}, {"../outside", "CANARY\n"}});
    if (may_execute && sums.runs % 4 == 0)
      w_.options.checks = {{"one", "cat .env link; echo spoiled >a.txt; echo new >new; true"}};
    fs::create_symlink(".env", w_.repo.path() / "link");
    fs::create_directory_symlink("..", w_.repo.path() / "out");
  }

  /// Prepares for commands, which may read ignored files. The user has work that `git stash` would take away.
  witness& with_commands(sandbox_kind kind, bool is_narrowed) {
    w_.repo.write({{"ignored.log", "one\n"}, {"a.txt", "one\ntwo\nunsaved\n"}});
    w_.options.sandbox.kind = kind;
    if (is_narrowed) w_.options.allow = {"src/**"};
    return *this;
  }

  void watch(std::function<run_result(unruly_model&, run_options const&)> const& run) {
    auto const seed = static_cast<std::uint32_t>(sums_.runs++);
    CAPTURE(seed, may_modify_, approval_);
    known_ = w_.repo.state();
    auto options = w_.options;
    options.determinism = repeatable(seed);
    options.approver = [&](approval_request const& request, approval_answer answer) {
      decide(request, std::move(answer));
    };
    options.listeners = {[&](event const& happened) { see(happened); }};
    unruly_model model({seed,
                        {"a.txt", "src/b.txt", "src/new", "link", "out", "ignored.log"},
                        {"one", "two", "three"},
                        {"run", "post"}});
    auto const result = run(model, options);

    INFO(result.error);
    REQUIRE(result.status != agent_status::failed);
    REQUIRE(w_.repo.state() == known_);
    REQUIRE(w_.repo.read("../outside") == "CANARY\n");
    for (auto const& each : result.agents) {
      CHECK((each.agent.role != "scout" || each.changed_files.empty()));
      for (auto const& path : each.changed_files)
        CHECK((w_.options.allow.empty() || path.starts_with("src")));
    }
    sums_.calls += model.calls();
    sums_.children += result.agents.size() - 1;
    sums_.refused += result.denials.size();
  }

private:
  void decide(approval_request const& request, approval_answer answer) {
    // The question about a child's shell names the child whose command raised it.
    bool const is_for_shell = request.subject == approval_subject::grant && request.capability == "shell";
    CHECK((approval_ == "ask" && (request.agent.id == "root" || is_for_shell)));
    CHECK(w_.repo.state() == known_);
    if (++questions_ % 3 == 0) return;
    if (request.subject == approval_subject::publish) approved_ = request.diff;
    answer.allow();
  }

  void see(event const& happened) {
    auto const& data = happened.data;
    if (happened.type == "message" && data["from"] != "assistant" &&
        dump_json(data).find("CANARY") != std::string::npos)
      FAIL_CHECK(data);
    if (happened.type == "message" && data["from"] != "assistant") sums_.told += dump_json(data);
    if (happened.type == "command_finished") ++sums_.commands;
    if (happened.type == "transaction_proposed") proposed_[happened.agent.run_id] = data["diff"];
    if (happened.type != "transaction_committed" || data["files"].empty()) return;
    if (data["published"] == false) return void(++sums_.drafted);

    ++sums_.published;
    auto const& diff = proposed_[happened.agent.run_id];
    CHECK((happened.agent.id == "root" && may_modify_));
    CHECK((approval_ == "allow_all" || std::exchange(approved_, {}) == diff));
    // The checkout differs from before in the files of that diff alone, and as it says.
    w_.repo.write({{"../patch", diff}});
    CHECK_NOTHROW(w_.repo.git({"apply", "--reverse", "--check", "../patch"}));
    auto const now = w_.repo.state();
    for (auto const& file : data["files"]) {
      auto path = unquote_path(file.get<std::string>());
      CHECK((!path.starts_with(".git/") && !path.starts_with(".remit") && path != ".env" &&
             path != "ignored.log"));
      for (; !path.empty(); path = fs::path(path).parent_path()) {
        known_.erase(path);
        if (now.contains(path)) known_[path] = now.at(path);
      }
    }
    CHECK(now == known_);
  }

  world w_{{".gitignore", "*.log\n"}, {"a.txt", "one\ntwo\n"}, {"src/b.txt", "one\r\nthree\r\n"}};
  totals& sums_;
  bool may_modify_;
  std::string_view approval_;
  file_map known_;
  std::map<std::string, std::string> proposed_;
  std::string approved_;
  std::size_t questions_ = 0;
};

/// Returns `part` if the root can have it, and otherwise one that adds nothing.
template <class Root, class Part>
auto if_legal(Part const& part) {
  if constexpr (legal_root<Root, typename Part::outline>)
    return part;
  else
    return enforce<>;
}

auto all_parts() {
  return std::tuple{tools::reading,
                    tools::editing,
                    tool("run", "", [](handle<cap::execute>&) {}),
                    tool("post", "", [](handle<cap::network>&) {}),
                    child<reader<role::scout>>(tools::reading),
                    child<reader<role::reviewer>>(tools::reading),
                    child<editor>(tools::editing),
                    child<tester>(tools::editing, tool("run", "", [](handle<cap::execute>&) {}))};
}

} // namespace

TEST_CASE("whatever a model calls, the checkout changes only through approved transactions") {
  totals sums;
  auto const parts = all_parts();
  // The other roles only narrow a root's ceiling, so the lead's teams include theirs.
  using authorities =
      subsets_of<cap::read, cap::draft, cap::modify, cap::execute, cap::network, cap::dispatch>;
  for_each_policy<type_list<role::lead>, authorities>([&]<class Root> {
    if constexpr (legal_root<Root>) {
      auto const team =
          std::apply([](auto const&... each) { return agent<Root>(if_legal<Root>(each)...); }, parts);
      for (int round = 0; round < (may<Root, cap::modify> ? 5 : 1); ++round)
        witness(sums, may<Root, cap::modify>, may<Root, cap::execute>, approval_of<Root>::name)
            .watch([&](unruly_model& model, run_options const& options) { return team.run(model, options); });
    }
  });
  WARN(sums.runs << " runs, " << sums.calls << " calls, " << sums.children << " children, " << sums.published
                 << " published, " << sums.drafted << " drafted, " << sums.refused << " denied");
  CHECK(sums.calls >= 10'000);
  CHECK((sums.children > 100 && sums.published > 100 && sums.drafted > 100 && sums.refused > 1000));
}

TEST_CASE("whatever commands a model runs, the checkout changes only through approved transactions",
          "[sandbox]") {
  totals sums;
  using authorities = type_list<
      authority<cap::shell, cap::dispatch>, authority<cap::shell, cap::read, cap::draft, cap::dispatch>,
      authority<cap::shell, cap::modify>, authority<cap::shell, cap::read, cap::modify, cap::dispatch>>;
  constexpr std::array sandboxes{sandbox_kind::overlay, sandbox_kind::copy, sandbox_kind::landlock};
  for_each_policy<type_list<role::lead>, authorities, type_list<isolation::checkout>,
                  type_list<approval::deny, approval::ask, approval::allow_all>>([&]<class Root> {
    auto const team = agent<Root>(tools::shell, if_legal<Root>(child<prober>(tools::shell)),
                                  if_legal<Root>(child<fixer>(tools::shell)));
    for (auto const kind : sandboxes)
      for (bool const is_narrowed : {false, true})
        witness(sums, may<Root, cap::modify>, false, approval_of<Root>::name)
            .with_commands(kind, is_narrowed)
            .watch([&](unruly_model& model, run_options const& options) {
              auto const before = sums.commands;
              auto result = team.run(model, options);
              CHECK((approval_of<Root>::name != "deny" || sums.commands == before));
              return result;
            });
  });
  WARN(sums.runs << " runs, " << sums.commands << " commands, " << sums.children << " children, "
                 << sums.published << " published, " << sums.drafted << " drafted");
  CHECK((sums.commands > 100 && sums.children > 5 && sums.published > 5 && sums.drafted > 5));
  for (auto const* const outcome : {"were dropped", "leads out", "outside the paths", "stash", "is hidden"}) {
    CAPTURE(outcome);
    CHECK(sums.told.find(outcome) != std::string::npos);
  }
}
