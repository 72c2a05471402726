#include "support/world.hpp"

namespace {

struct tally {
  BOOST_HANA_DEFINE_STRUCT(tally, (int, count));
};
struct counter : role::extended<role::scout, cap::network> {
  static constexpr std::string_view name = "a\"]<b>";
  using report = tally;
  using lifts = labels<label::untrusted>;
};
struct browser : policy<counter, authority<cap::network>, isolation::snapshot, approval::allow<cap::network>,
                        limits<1, 2, 1, 0>> {};
struct top : policy<role::lead, authority<cap::network, cap::read, cap::dispatch>, isolation::checkout,
                    approval::ask> {};

json manifest() {
  return agent<top>(tool("peek", "", [](workspace<cap::read>&) {}),
                    child<browser>(tool("get", "", [](handle<cap::network>&) {})))
      .manifest();
}

} // namespace

TEST_CASE("the manifest says who may do what, with which tools") {
  CHECK(manifest() == parse_json(R"({
    "agents": [
      {"name": "root", "parent": null, "role": "lead", "authority": ["dispatch", "network", "read"], "isolation": "checkout",
       "approval": {"name": "ask", "asks": true, "counts_signers": false, "grants": []},
       "limits": {"children": 4, "child_steps": 6, "transaction_steps": 8, "depth": 1},
       "tools": {"peek": ["read"], "read_skill": [], "dispatch_subagents": ["dispatch"], "read_artifact": [],
                 "wait_agents": ["dispatch"], "message_agent": ["dispatch"], "cancel_agent": ["dispatch"]},
       "network_tools": {}, "sees": ["private_data"], "lifts": []},
      {"name": "root/a\"]<b>", "parent": "root", "role": "a\"]<b>", "authority": ["network"], "isolation": "snapshot",
       "approval": {"name": "allow", "asks": false, "counts_signers": false, "grants": ["network"]},
       "limits": {"children": 1, "child_steps": 2, "transaction_steps": 1, "depth": 0},
       "tools": {"get": ["network"], "yield": [], "read_artifact": []},
       "network_tools": {"get": ""}, "sees": ["private_data", "untrusted"], "lifts": ["untrusted"]}],
    "rules": [], "worst_case": {"turns": 178, "children": 64, "depth": 1}})"));
}

TEST_CASE("the manifest lists the very tools that the models are given") {
  world w({{".agents/skills/a/SKILL.md", "---\ndescription: A skill\n---\n"}});
  w.run({{"root", {dispatch({task("a"), task("b", "editor", {{"depends_on", {"a"}}})}), "over"}},
         {"a", {yield("")}},
         {"b", {yield("")}}});
  auto const agents = usual_team().manifest()["agents"];
  for (auto const& [id, entry] : {std::pair{"root", agents[0]}, std::pair{"b", agents[4]}}) {
    CHECK(entry["tools"].size() == w.tool_names(id).size());
    for (auto const& name : w.tool_names(id)) CHECK(entry["tools"].contains(name));
  }
}

TEST_CASE("the manifest shows the shell with what it can do for each agent") {
  struct chief : policy<role::lead, authority<cap::shell, cap::modify, cap::dispatch>, isolation::checkout,
                        approval::ask> {};
  struct fixer
      : policy<role::editor, authority<cap::shell, cap::draft>, isolation::worktree, approval::deny> {};
  struct prober : policy<role::scout, authority<cap::shell>, isolation::worktree, approval::deny> {};
  auto const agents = agent<chief>(tools::shell, child<fixer>(tools::shell), child<prober>(tools::shell))
                          .manifest()["agents"];
  CHECK(agents[0]["tools"]["shell"] == json::array({"draft", "shell"}));
  CHECK(agents[1]["tools"]["shell"] == json::array({"draft", "shell"}));
  CHECK(
      agents[2]["tools"] ==
      parse_json(
          R"({"shell": ["shell"], "read_output": [], "read_skill": [], "read_artifact": [], "yield": []})"));
  CHECK(agents[2]["sees"] == json::array({"private_data"}));
}

TEST_CASE("in the picture, a name stays text") {
  auto const lines = lines_in(to_mermaid(manifest()));
  REQUIRE(lines.size() == 4);
  CHECK_THAT(lines[2],
             has(R"(a1["<b>root/a#34;#93;#60;b#62;</b>)") && has("tools: get, read_artifact, yield"));
  CHECK(lines[3] == R"(  a0 -->|"lifts untrusted"| a1)");
}
