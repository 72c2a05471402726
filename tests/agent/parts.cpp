// The engine's parts, each on its own: no model, and no run.

#include "support/world.hpp"

#include <remit/agent/detail/activation.hpp>

namespace parts {

using namespace remit::detail;

/// A ledger with a root and one child, `a`.
struct small_ledger {
  small_ledger() {
    stream.emit(root, events::run_started{});
    stream.emit(root, events::dispatch_started{
                          {{"a", "editor", "run-1", {}}}, {{"a"}}, {{{"a", "editor", "Edit."}}}});
  }

  [[nodiscard]] agent_record const& record() const { return ledger.root().child_named("a"); }

  /// Returns a context in which the root acts.
  [[nodiscard]] agent_context context(std::size_t steps = 5) {
    return {ledger.root(), spec, {}, steps, {}, stream, enclosing};
  }

  agent_identity root{"root", "lead", "run"};
  agent_identity child{"a", "editor", "run-1", "run"};
  agent_spec spec{.role = "lead"};
  run_ledger ledger;
  event_stream stream{ledger, {}, {}, {}};
  enclosing_calls enclosing;
};

file_change creation(std::string path, std::string text) {
  return {std::move(path), {}, {std::make_shared<std::string const>(std::move(text))}};
}

TEST_CASE("the ledger follows a child from its dispatch to its parent's reading of its report") {
  small_ledger l;
  CHECK((l.ledger.is_running(l.record()) && l.ledger.new_run_id() == "run-2"));
  l.stream.emit(l.child, events::agent_started{});
  l.stream.emit(l.child, events::message_added{{token_usage{7, 3}, 0.5}, speaker::assistant, "Hello."});
  l.stream.emit(l.child, events::transaction_committed{
                             {"f"}, false, "run-1#1", edit_log().encode(std::array{creation("f", "\xFF")})});
  CHECK((l.record().result.steps == 1 && l.ledger.totals().usage.total() == 10 &&
         l.ledger.draft_of(l.record()) == nullptr));

  l.stream.emit(l.child, events::agent_finished{{.status = agent_status::completed, .summary = "Done."}});
  CHECK((!l.ledger.is_running(l.record()) && l.ledger.report_of(l.record()).summary == "Done."));
  CHECK(*l.ledger.draft_of(l.record())->edits.changes().at(0).after.bytes == "\xFF");

  CHECK(l.ledger.root().pending_reports.size() == 1);
  events::message_added delivered;
  delivered.heard = {"run-1"};
  l.stream.emit(l.root, delivered);
  CHECK(l.ledger.root().pending_reports.empty());
}

TEST_CASE("the ledger cancels the children that an interruption stopped, and refuses an unknown agent") {
  small_ledger l;
  l.stream.emit(l.root, events::run_resumed{});
  CHECK((l.ledger.status_of(l.record()) == agent_status::cancelled && needs_resuming(&l.record())));
  CHECK_THROWS_WITH(l.ledger.apply({"b", "", "run-9"}, events::agent_started{}), has("no dispatch started"));
}

TEST_CASE("approvals ask once for a child's grant, and then let that child's calls through") {
  small_ledger l;
  recording_approver const asked;
  std::array const checks{check{"unit", "make test"}};
  approvals approver(approval_facts_of<approval::ask>, asked, checks, {});
  agent_spec const tester{
      .role = "tester", .executes = true, .approval = approval_facts_of<approval::allow_checks>};
  agent_context const child{l.record(), tester, {}, 1, {}, l.stream, l.enclosing};

  CHECK_THROWS_AS(approver.require_checks(child, strings{"unit"}), denied_error);
  approver.request_grants(l.context(), tester);
  approver.request_grants(l.context(), tester);
  approver.require_checks(child, strings{"unit"});
  REQUIRE(asked.requests().size() == 1);
  CHECK(asked.requests()[0].commands.at("unit") == "make test");
}

TEST_CASE("the compactor starts a long conversation over from its task and a summary") {
  struct summariser {
    static model_reply complete(model_request const& /*request*/) { return {"NOTES"}; }
    static model_traits traits(agent_identity const& /*agent*/) { return {1000}; }
  };
  small_ledger l;
  world const w;
  auto const agent = l.context();
  file_view files(share<repository>(repository_settings{w.repo.path()}), {});
  transcript conversation(agent, files);
  any_model const model{summariser{}};
  budget_tracker budget({}, 0);
  quota requests(1);
  model_client client(agent, model, budget, requests);
  compactor shortener(agent, conversation, client, {}, [] { return ""; });

  conversation.add(speaker::system, "System.");
  conversation.add_task("The task.");
  conversation.add(speaker::assistant, "Short.");
  shortener.compact_if_near_limit();
  CHECK(conversation.messages().size() == 3);

  conversation.add(speaker::user, repeated("word ", 1000));
  shortener.compact_if_near_limit();
  REQUIRE(conversation.messages().size() == 2);
  CHECK_THAT(conversation.messages()[1].text, has("The task.") && has("left: 4") && has("NOTES"));
  CHECK(agent.steps_left() == 4);
}

TEST_CASE("a draft stack keeps an edit that no longer applies, until its agent completes without it") {
  small_ledger l;
  world const w{{"taken", "theirs\n"}};
  l.stream.emit(l.root, events::transaction_committed{
                            {"old"}, false, "run#0", edit_log().encode(std::array{creation("old", "")})});
  l.stream.emit(l.root, events::run_resumed{});
  auto const agent = l.context();
  draft_stack drafts(agent, l.ledger,
                     file_view(share<repository>(repository_settings{w.repo.path()}), {}).frozen());

  drafts.open_layer(std::array{creation("free", "mine\n"), creation("taken", "mine\n")});
  CHECK(paths_of(drafts.conflicting_edits()) == strings{"taken"});
  CHECK(paths_of(agent.record.newest_edits()) == strings{"free", "taken"});

  agent.emit(events::message_added{{token_usage{1}}, speaker::assistant});
  agent_result ending{.status = agent_status::completed};
  drafts.drop_conflicting_edits(ending);
  CHECK(paths_of(agent.record.newest_edits()) == strings{"free"});
  CHECK_THAT(ending.error, has("left out, in taken"));
}

TEST_CASE("a role that has lost tool_transaction cannot make its edits through a proposal") {
  struct middle : policy<role::lead, authority<cap::read, cap::draft, cap::dispatch>, isolation::draft,
                         approval::deny> {};
  struct top : policy<role::lead, authority<cap::read, cap::draft, cap::dispatch>, isolation::draft,
                      approval::deny, limits<4, 6, 8, 2>> {};
  std::array const narrowed{
      role_variant{.name = "narrow", .of = "lead", .tools = strings{"replace_text", "dispatch_subagents"}}};
  world w;
  w.run(agent<top>(child<middle>(tools::editing, child<editor>())).with_roles(narrowed),
        {{"root", {dispatch({task("a", "narrow")}), "over"}},
         {"a",
          {dispatch({task("b", "editor")}, {{"proposed_transaction", steps_of({delete_file("a.txt")})}}),
           yield("ok")}}});
  CHECK_THAT(w.model->tool_results("a").at(0), refused() && has("no field 'proposed_transaction'"));
}

TEST_CASE("each engine tool's name is reserved, and is in the manifest of an agent that can have it") {
  struct middle : policy<role::lead, authority<cap::read, cap::draft, cap::execute, cap::dispatch>,
                         isolation::worktree, approval::deny> {};
  struct top : policy<role::lead, authority<cap::read, cap::draft, cap::execute, cap::dispatch>,
                      isolation::worktree, approval::deny, limits<4, 6, 8, 2>> {};
  auto const offered =
      agent<top>(child<middle>(tools::history, child<editor>())).manifest()["agents"][1]["tools"];
  CHECK(offered.size() == engine_tools.size() + 1);
  for (auto const& each : engine_tools) {
    CHECK(offered.contains(each.name));
    CHECK_THROWS_WITH(agent<top>(tool(std::string(each.name), "", [] {})), has("is remit's own"));
  }
}

} // namespace parts
