#include "support/world.hpp"

#include <remit/plan/waves.hpp>

namespace {

detail::wave_plan build(std::vector<detail::plan_node> const& nodes) { return detail::build_waves(nodes); }

} // namespace

TEST_CASE("each node goes in the earliest possible wave, and waves keep the plan's order") {
  auto const plan = build({{"review", {"a", "deep", "a"}}, {"a"}, {"deep", {"b"}}, {"b"}});
  CHECK(plan.waves == std::vector<std::vector<std::size_t>>{{1, 3}, {2}, {0}});
  CHECK(plan.dependencies[0] == std::vector<std::size_t>{1, 2});
}

TEST_CASE("the error for a cycle names only the nodes in it") {
  CHECK_THROWS_WITH(build({{"bystander", {"hen"}}, {"hen", {"egg"}}, {"egg", {"hen"}}}),
                    has(": hen -> egg -> hen;"));
  CHECK_THROWS_WITH(build({{"a", {"a"}}}), has("a -> a"));
}

TEST_CASE("an unsafe id, a repeated id and an unknown dependency are refused") {
  for (auto const& id : strings{"", "../a", "a/b", ".", "a b", "a\n", "-rf", "é", "a~1", repeated("a", 65)})
    CHECK_THROWS_WITH(build({{id}}), has("is not safe"));
  CHECK_THROWS_WITH(build({{"a"}, {"a"}}), has("'a' is used twice"));
  CHECK_THROWS_WITH(build({{"a", {"ghost"}}}), has("'ghost'"));
}

TEST_CASE("a long chain does not overflow the stack") {
  std::vector<detail::plan_node> chain;
  chain.reserve(100'001);
  for (int at = 0; at < 100'000; ++at) chain.push_back({std::to_string(at), {std::to_string(at + 1)}});
  chain.push_back({"100000"});
  CHECK(build(chain).waves.size() == chain.size());
}

TEST_CASE("in a random plan, a node's wave follows its latest dependency's") {
  dice roll(2);
  for (int round = 0; round < 100; ++round) {
    std::vector<detail::plan_node> nodes(1 + roll.below(30));
    std::vector<std::size_t> expected(nodes.size());
    for (auto at = nodes.size(); at-- > 0;) {
      nodes[at].id = std::to_string(at);
      for (auto later = at + 1; later < nodes.size(); later += 1 + roll.below(12)) {
        if (roll.below(3) != 0) continue;
        nodes[at].depends_on.push_back(nodes[later].id);
        expected[at] = std::max(expected[at], expected[later] + 1);
      }
    }
    std::vector<std::size_t> actual(nodes.size(), nodes.size());
    auto const plan = build(nodes);
    for (std::size_t wave = 0; wave < plan.waves.size(); ++wave)
      for (auto const at : plan.waves[wave]) actual[at] = wave;
    REQUIRE(actual == expected);
  }
}
