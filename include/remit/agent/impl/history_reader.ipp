#pragma once

#include <remit/agent/history.hpp>
#include <remit/agent/impl/attempts.ipp>
#include <remit/agent/impl/record.ipp>
#include <remit/core/share.hpp>
#include <remit/transaction/publish.hpp>

namespace remit {

class run_history::reader {
public:
  void add(event const& happened) {
    auto const& [seq, time, type, who, data] = happened;
    if (seq != run.next_seq++ || (seq == 0) != (type == "run_started"))
      throw error("the events are not those of one run, in order");
    if (seq == 0) start(happened);
    auto& agent = record_of(who.run_id);
    auto& interrupted = agent.interrupted;
    if (type == "run_started" || type == "run_resumed") run.opening.update(data);
    if (type == "message") add_message(agent, happened);
    if (type == "dispatch_started") add_dispatch(agent, data);
    if (type == "agent_started" || type == "run_resumed") ++agent.spells;
    if (type == "agent_started") restart(agent);
    if (type == "agent_finished" || type == "run_finished") finish(agent.result, data);
    if (type == "approval_requested" || type == "approval_answered")
      interrupted.unapproved = !data.value("allowed", false);
    if (type == "merge_started") interrupted.merging = data.at("drafts");
    if (type == "transaction_abandoned") interrupted.merging.clear();
    if (type == "transaction_abandoned" && data.contains("blocked")) agent.blocked = data.at("reason");
    if (type == "paths_hidden")
      for (auto const& path : data.at("paths")) run.hidden.push_back(unquote_path(path.get<std::string>()));
    if (type == "agent_finished" && agent.result.verdict)
      run.reviews.add_verdict(agent.result.agent, *agent.result.verdict);
    if (type == "transaction_committed") {
      interrupted.changed = data.at("files");
      agent.merged.merge(interrupted.merging);
    }
    if (type == "run_resumed" && data.at("undone").get<bool>()) agent.merged.clear();
    if (type == "transaction_proposed" && interrupted.dispatch && !interrupted.dispatch->diff)
      interrupted.dispatch->diff = data.at("diff");
    if (type == "compacted") compact(agent, data);
    if (data.contains("draft")) add_edits(agent, data);
  }

  [[nodiscard]] std::vector<file_change> root_draft() const {
    auto const draft = run.records.empty() ? nullptr : run.records.front().draft;
    return draft ? drafts_.at(draft->name).log.changes() : std::vector<file_change>();
  }

  [[nodiscard]] bool has_unpublished_work(detail::published_so_far const& published) const {
    auto const edits = root_draft();
    if (!std::ranges::all_of(edits, [&](file_change const& edit) { return published.has(edit); }))
      return true;
    // With nothing published, what was merged has been undone. A merge into a child makes a draft of its own.
    return std::ranges::any_of(drafts_, [&](auto const& each) {
      auto const& parent = record_of(each.first.substr(0, each.first.find('#'))).result.agent.parent_run_id;
      return !parent.empty() && !each.second.log.changes().empty() &&
             (published.files.empty() || !record_of(parent).merged.contains(each.first));
    });
  }

  detail::past_run take() {
    if (run.records.empty()) throw error("the history has no run in it");
    for (auto& [name, each] : drafts_) each.draft->changes = each.log.changes();
    for (auto& agent : run.records)
      if (agent.draft && agent.draft->changes.empty() && agent.draft->under.empty()) agent.draft = nullptr;
    return std::move(run);
  }

  detail::past_run run{.opening = {{"metadata", nullptr}}};

private:
  struct open_draft {
    std::shared_ptr<detail::draft_record> draft;
    detail::draft_log log;
  };

  [[nodiscard]] detail::agent_record& record_of(std::string const& run_id) const {
    auto const found = by_run_id_.find(run_id);
    if (found == by_run_id_.end()) throw error(detail::cat("no dispatch started the agent ", run_id));
    return *found->second;
  }

  void start(event const& happened) {
    auto const& id = happened.agent.run_id;
    if (!detail::is_safe_id(id)) throw error("the run's id is not a plain name");
    by_run_id_[id] =
        &run.records.emplace_back(detail::agent_record{.result = {{"root", happened.data.at("role"), id}}});
    run.instruction = happened.data.at("instruction");
    run.repository = unquote_path(happened.data.value("repository", ""));
  }

  void restart(detail::agent_record& child) const {
    child.result.status = agent_status::running;
    auto& unheard = record_of(child.result.agent.parent_run_id).unheard;
    if (child.spells > 1 && !detail::contains(unheard, &child)) unheard.push_back(&child);
  }

  static void add_usage(agent_result& result, json const& data) {
    result.usage += data.at("usage").get<token_usage>();
    result.cost += data.at("cost").get<double>();
    result.usage_is_estimated = result.usage_is_estimated || data.at("estimated").get<bool>();
    ++result.steps;
  }

  void add_message(detail::agent_record& agent, event const& happened) {
    auto const& data = happened.data;
    auto const& entry = agent.messages.emplace_back(data.get<message>());
    auto ended = std::exchange(agent.interrupted, {.cut_short = data.value("cut_short", false)});
    if (ended.dispatch && ended.dispatch->plan.background)
      agent.background.push_back(std::move(*ended.dispatch));
    if (entry.from == speaker::tool) ++agent.calls;
    if (entry.from == speaker::assistant) {
      add_usage(agent.result, data);
      if (auto const& mark = run.opening["mark"]; !mark.is_null())
        agent.mark = {mark.at("time"), mark.at("tree")};
    }
    if (data.value("is_task", false)) {
      agent.tasks.push_back(entry.text);
      agent.blocked.clear();
      agent.result.status = agent_status::running;
      if (agent.tasks.size() > 1 && !happened.agent.parent_run_id.empty())
        record_of(happened.agent.parent_run_id).interrupted.message_sent = true;
    }
    if (data.contains("read")) agent.log.restore(data["read"]);
    if (data.contains("heard")) {
      auto const heard = data["heard"].get<std::set<std::string>>();
      std::erase_if(agent.unheard,
                    [&](auto const* child) { return heard.contains(child->result.agent.run_id); });
    }
  }

  static void compact(detail::agent_record& agent, json const& data) {
    if (data.contains("usage")) add_usage(agent.result, data);
    agent.messages.resize(1);
    agent.messages.push_back({speaker::user, data.at("text")});
    agent.log = {};
  }

  void add_dispatch(detail::agent_record& parent, json const& data) {
    if (data.at("resumed").get<bool>()) return;
    detail::past_dispatch past{decode<dispatch_plan>(data.at("plan"))};
    auto const& agents = data.at("agents");
    auto const tasks = detail::with_attempts(past.plan, agents.size()).agents;
    for (auto const& task : tasks) {
      auto const& named = agents.at(past.children.size());
      if (!detail::is_safe_id(task.id)) throw error("a child's id is not a plain name");
      auto const& above = parent.result.agent;
      auto& child = run.records.emplace_back(detail::agent_record{
          task, {{detail::id_under(above, task.id), task.role, named.at("run_id"), above.run_id}}});
      by_run_id_[child.result.agent.run_id] = parent.children[task.id] = &child;
      parent.unheard.push_back(&child);
      past.children.push_back(&child);
    }
    for (auto* const child : past.children)
      for (auto const& id : child->task.depends_on) child->dependencies.push_back(parent.children.at(id));
    parent.interrupted.dispatch = std::move(past);
  }

  void add_edits(detail::agent_record& agent, json const& data) {
    auto const name = data["draft"].get<std::string>();
    auto& [draft, log] = drafts_[name];
    if (!draft) {
      auto made = detail::share<detail::draft_record>(detail::draft_record{agent.task.id, name});
      for (auto const& below : data.value("under", json()))
        if (auto const& earlier = drafts_.at(below).draft) made->under.push_back(earlier);
      if (data.contains("given") || agent.given.empty()) {
        agent.given.clear();
        for (auto const& each : data.value("given", data.value("under", json())))
          agent.given.push_back(drafts_.at(each).draft);
      }
      run.reviews.add_layer(agent.result.agent, name, detail::names_of(made->under),
                            detail::names_of(agent.given));
      agent.draft = draft = std::move(made);
    }
    if (!data.at("edits").empty()) run.reviews.note_edit(name);
    log.read(data.at("edits"));
  }

  static void finish(agent_result& result, json const& data) {
    result.status = decode<agent_status>(data.at("status"));
    result.verdict = decode<std::optional<verdict>>(data.at("verdict"));
    result.checks = decode<std::vector<check_result>>(data.at("checks"));
    result.data = data.at("data");
    result.judged = decode<std::vector<draft_version>>(data.value("judged", json::array()));
    result.draft_version = data.value("draft_version", 0U);
    result.changed_files = data.at("changed_files");
    for (auto const& [name, text] : {std::pair{"error", &result.error},
                                     {"summary", &result.summary},
                                     {"patch", &result.patch},
                                     {"branch", &result.branch}})
      data.at(name).get_to(*text);
  }

  std::map<std::string, detail::agent_record*> by_run_id_;
  std::map<std::string, open_draft> drafts_;
};

} // namespace remit
