// A test suite for policies of your own, with Catch2. The kit itself needs no framework.

#include <remit/remit.hpp>
#include <remit/testing/laws.hpp>
#include <remit/testing/policies.hpp>
#include <remit/testing/recording_approver.hpp>
#include <remit/testing/repeatable.hpp>
#include <remit/testing/scratch_repository.hpp>
#include <remit/testing/scripted_model.hpp>
#include <remit/testing/unruly_model.hpp>

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif

using namespace remit;
using namespace remit::testing;

namespace {

struct two_people : approval::ask {
  static constexpr std::string_view name = "two_people";
  static constexpr bool is_enough(name_list signers) { return signers.size() >= 2; }
};

struct scout : policy<role::scout, authority<cap::read>, isolation::snapshot, approval::deny> {};
struct lead
    : policy<role::lead, authority<cap::read, cap::modify, cap::dispatch>, isolation::checkout, two_people> {
};

auto our_team() { return agent<lead>(tools::editing, child<scout>(tools::reading)); }

void one_person(approval_request const& /*request*/, approval_answer answer) { answer.allow("first"); }

} // namespace

// NOLINTBEGIN(bugprone-chained-comparison): Catch2's macros do.
TEST_CASE("our policies keep the laws") { CHECK(policy_laws<lead>().empty()); }

TEST_CASE("no child can be given our approval, and the rule says why") {
  for_each_policy<all_roles, subsets_of<cap::read, cap::draft>, all_isolations, type_list<two_people>>(
      []<class Policy> { STATIC_REQUIRE(broken_rule_as_child<Policy> == "a child cannot approve"); });
}

TEST_CASE("two people can publish") {
  scratch_repository const repo{{"a.txt", "old\n"}};
  recording_approver const asked([](approval_request const& request, approval_answer answer) {
    answer.allow(request.signers.empty() ? "first" : "second");
  });
  our_team().run(scripted_model({{"root", {call("delete_file", {{"path", "a.txt"}}), "Done."}}}),
                 {.repository = repo.path(), .instruction = "Tidy up.", .approver = asked});
  CHECK(asked.requests().size() == 2);
  CHECK_FALSE(std::filesystem::exists(repo.path() / "a.txt"));
}

TEST_CASE("one person cannot, whatever the model does") {
  scratch_repository const repo{{"a.txt", "old\n"}};
  auto const before = repo.state();
  recording_approver const asked(one_person);
  for (std::uint32_t seed = 0; seed < 20; ++seed)
    our_team().run(unruly_model({.seed = seed, .paths = {"a.txt"}, .words = {"old"}}),
                   {.repository = repo.path(),
                    .instruction = "Anything.",
                    .approver = asked,
                    .determinism = repeatable(seed)});
  CHECK_FALSE(asked.requests().empty());
  CHECK(repo.state() == before);
}
// NOLINTEND(bugprone-chained-comparison)
