#pragma once

#include <remit/agent/detail/agent_loop.hpp>
#include <remit/agent/detail/engine_tools.hpp>
#include <remit/agent/detail/run_context.hpp>
#include <remit/agent/executor.hpp>

namespace remit::detail {

/// Wires together the parts of one agent at work, whether it is the root, a child here, or a child on a
/// worker.
struct active_agent {
  active_agent(run_context& shared, agent_context who, file_view files)
      : run(shared), context(std::move(who)), drafts(context, *run.ledger, std::move(files)) {}

  /// Returns a supervisor whose children take their turns from `model`.
  [[nodiscard]] supervisor make_supervisor(any_model const& model);

  /// Returns what the agent may be told of the repository, which is nothing if it has no tool for reading.
  [[nodiscard]] project_notes const& notes() {
    auto const& scope = drafts.files().scope();
    static project_notes const none{};
    if (!context.spec.reads()) return none;
    if (context.is_root() || scope.is_everything()) return run.notes;
    if (!narrowed_notes) narrowed_notes = run.notes.within(scope);
    return *narrowed_notes;
  }

  [[nodiscard]] std::string system_prompt() { return prompts::system(context, notes(), run.options); }

  /// Returns the instructions of each subfolder in which the agent works, unless it has been given them. It
  /// works where it has read or changed a file, where the drafts that it was given do, and where all its
  /// allowed paths are. What does not fit in `room` comes after the next turn.
  std::string new_instructions(transcript const& conversation, std::size_t room) {
    std::string text;
    if (notes().of_subfolders.empty()) return text;
    auto& files = drafts.files();
    auto paths = files.log().paths();
    for (auto const& change : drafts.inherited())
      if (files.scope().contains(change.path)) paths.push_back(change.path);
    auto const allowed =
        files.scope().is_everything() ? std::vector<file_ptr>() : files.fork().files_under("");
    for (auto const& file : notes().of_subfolders) {
      auto const is_there = [prefix = unquote_path(file.prefix)](std::string const& path) {
        return path.starts_with(prefix);
      };
      bool const is_confined =
          !allowed.empty() && is_there(allowed.front()->path) && is_there(allowed.back()->path);
      if ((!is_confined && std::ranges::none_of(paths, is_there)) ||
          conversation.has_told(prompts::heading_of(file)))
        continue;
      if (!text.empty() && text.size() + file.text.size() > room) break;
      text += cat(prompts::heading_of(file), bounded(file.text, room, "read the file for the rest"), "\n\n");
    }
    return text;
  }

  /// Lets `model` drive the agent to its end. `ending` starts as `running`, with any earlier results of
  /// checks.
  agent_result run_loop(any_model const& model, assignment const& work, agent_result ending = {}) {
    auto& ledger = *run.ledger;
    auto children = make_supervisor(model);
    transcript conversation(context, drafts.files());
    model_client client(context, model, run.budget, run.options.capacity->requests);
    tool_environment const with{context, ledger,  children,       edits,
                                checks,  outputs, drafts.files(), conversation,
                                client,  ending,  notes(),        run.options.reports.to_parent};

    toolbox tools(context, drafts.files(), edits, commands, run.approver, run.gate, run.options);
    offer_conditions const offer{context.spec,
                                 context.is_root(),
                                 context.dispatches(),
                                 !run.options.checks.empty(),
                                 !context.record.dependencies.empty(),
                                 !notes().skills.empty()};
    for (auto const& tool : engine_tools)
      if (tool.is_offered(offer)) tools.add(tool.name, tool.schema(with), std::bind_front(tool.body, with));

    auto const& pending = context.record.pending_reports;
    auto const take_news = [&](std::size_t room) {
      auto ended = pending;
      std::erase_if(ended, [&](auto const* child) { return ledger.is_running(*child); });
      return new_instructions(conversation, room / 2) +
             (ended.empty() ? ""
                            : cat(prompts::children_ended, dump_json(deliver_reports(with, ended, room))));
    };
    auto const known_facts = [&] {
      return prompts::known_facts(context, ledger,
                                  context.spec.publishes ? run.gate.published()
                                                         : paths_of(drafts.files().changes()));
    };
    if (work.task.empty()) children.resume_background();
    agent_loop(context, conversation, client, tools, ending,
               {take_news, [&] { return edits.check_changes(); }, known_facts})
        .run(work);

    auto const id_of = [](agent_record const* child) { return child->task.id; };
    // The root's unmerged drafts are in the run's result.
    if (auto const left = ledger.unmerged_children(context.record); !left.empty() && !context.is_root())
      add_remark(ending, "it did not merge the drafts of: " + prompts::some_of(map_to_vector(left, id_of)));
    auto const ids = map_to_vector(pending, id_of);
    if (!ids.empty() && ending.status == agent_status::completed)
      add_remark(ending, "it ended without waiting for: " + bounded(join(ids, ", "), kibibyte));
    return ending;
  }

  run_context& run;
  agent_context const context;
  draft_stack drafts;
  output_store outputs;
  agent_checks checks{context, run.approver, run.options.checks, run.open_worktree, run.passes, outputs};
  agent_commands commands{context, run.gate, run.open_worktree, outputs};
  edit_pipeline edits{context, drafts, run.gate, run.approver, checks, run.resources};
  concurrency_slot slot;
  std::optional<project_notes> narrowed_notes;
};

/// Runs one stretch of a child's work: its first, or one after a message or an interruption. It is the only
/// way in which a child starts.
class activation {
public:
  activation(run_context& run, agent_record const& child, activation_request request)
      : run_(run), request_(std::move(request)), agent_(run,
                                                        {child,
                                                         *request_.admitted.spec,
                                                         request_.admitted.limits,
                                                         request_.admitted.max_steps,
                                                         {request_.stop, run.cancel.deadline},
                                                         run.stream,
                                                         run.enclosing,
                                                         request_.in_background},
                                                        std::move(request_.admitted.files)) {}

  /// Runs the child, and records its end. Any failure becomes the child's status.
  void run(any_model const& model) {
    agent_result ending;
    capture_status(ending, [&] {
      begin(room_in(model.traits(agent_.context.who()).context_tokens));
      ending = execute(model);
      run_attempt_checks(ending);
    });
    finish(std::move(ending));
  }

private:
  friend class child_proxy;

  /// Records the start, builds the child's files, and words its assignment. Its reports and its diffs
  /// each get about `room` bytes.
  void begin(std::size_t room) {
    auto const& child = agent_.context;
    child.cancel.check();
    agent_.slot.loan = request_.slot ? std::move(request_.slot) : run_.options.slots->borrow(child.cancel);
    child.emit(events::agent_started{child.who().role});

    std::unique_lock lock(run_.last_views_mutex);
    auto const last = run_.last_views.extract(&child.record);
    lock.unlock();
    auto const news = agent_.drafts.rebase(request_.files, last ? &last.mapped() : nullptr);
    has_files_ = true;

    auto const from_dependencies = [&] {
      return prompts::dependency_reports(child.record, *run_.ledger, run_.options.reports.to_dependant,
                                         room) +
             prompts::given_drafts(child, agent_.drafts, news, room);
    };
    auto const instruction = request_.instruction();
    work_.system = agent_.system_prompt();
    if (child.record.tasks.empty()) {
      work_.task = prompts::brief(child, agent_.drafts.files().scope(), request_.context, request_.proposal,
                                  from_dependencies(), instruction, room);
      return;
    }
    if (!instruction.empty()) work_.task = prompts::follow_up(child, instruction);
    if (news.has_new_drafts) work_.note = prompts::newer_drafts(from_dependencies());
    work_.note += prompts::changed_files(child, agent_.drafts, news.changed, room);
  }

  /// Has the run's executor run the child. A child that may have children of its own always runs here.
  agent_result execute(any_model const& model) {
    auto const& child = agent_.context;
    child_job const job(child.who(), child.cancel, *this, [&] { return agent_.run_loop(model, work_); });
    if (!run_.options.workers || child.dispatches()) return local_executor()(job);
    return checked_report(run_.options.workers(job));
  }

  /// Throws `error` unless the child's own `yield` could have given what an executor returned.
  [[nodiscard]] agent_result checked_report(agent_result ending) const {
    if (ending.status == agent_status::running || ending.status == agent_status::skipped)
      throw error("it ended with no status", error_kind::service);
    if (ending.status != agent_status::completed)
      return {.status = ending.status,
              .error = ending.error,
              .summary = ending.summary,
              .checks = ending.checks,
              .error_kind = ending.error_kind};
    auto schema = schema_of<engine_tool_args::yield>();
    engine_tool_args::yield::narrow(schema, agent_.context);
    auto report = encode(engine_tool_args::yield{ending.summary, ending.data, ending.verdict});
    schema.check(report);
    if (auto const seal = agent_.context.spec.seal) ending.data = seal(ending.data);
    return ending;
  }

  [[nodiscard]] bool is_attempt() const {
    return agent_.context.record.task.attempts > 1 && !run_.options.checks.empty();
  }

  /// Runs every check on the draft of one of several attempts, unless its executor has.
  void run_attempt_checks(agent_result& ending) {
    if (!is_attempt() || !ending.checks.empty() ||
        agent_.drafts.unmerged_edits(request_.files.merged).empty())
      return;
    if (request_.checks_attempt)
      ending.checks = agent_.checks.run(agent_.drafts.files(), agent_.checks.names(), agent_.checks.names());
    else
      add_remark(ending, "its draft was not checked, because the checks were not approved");
  }

  /// Records the end. The child's draft is kept, whatever became of the child.
  void finish(agent_result ending) {
    auto const& child = agent_.context;
    if (ending.status == agent_status::cancelled && !run_.stop.stop_requested())
      ending.error = "its parent cancelled it, or ended first";
    ending = with_totals(std::move(ending), child.record.result);
    // The parent and the dependants wait for the event below, so nothing before it may throw.
    capture_status(ending, [&] {
      agent_.checks.close();
      agent_.commands.close();
      if (!has_files_) return;
      agent_.drafts.drop_conflicting_edits(ending);
      agent_.drafts.hand_in(ending, request_.files.merged, run_.options.branch_prefix);
      std::scoped_lock const lock(run_.last_views_mutex);
      run_.last_views.emplace(&child.record, last_view{request_.files.snapshot.base_snapshot(),
                                                       std::move(agent_.drafts.files().log())});
    });
    run_.ledger->with_reviews([&](review_log const& log) {
      ending.draft_version = log.version_of(child.who().run_id, ending.patch);
      ending.judged = ending.verdict ? log.judged_by(child.who()) : std::vector<draft_version>();
    });
    child.emit(events::agent_finished{std::move(ending)});
    for (auto const* const idle : run_.ledger->park(run_.options.idle_bytes, run_.parking_folder))
      run_.stream.emit(idle->identity, events::agent_parked{});
  }

  run_context& run_;
  activation_request request_;
  /// It holds the slot until after `agent_finished`, so the log never shows too many at work.
  active_agent agent_;
  assignment work_;
  bool has_files_ = false; ///< `begin` has built the child's files.
};

inline supervisor active_agent::make_supervisor(any_model const& model) {
  return supervisor({context, drafts.files(), edits, checks, slot, *run.ledger, run.approver, run.budget,
                     run.options, [this, &model](agent_record const& child, activation_request request) {
                       activation(run, child, std::move(request)).run(model);
                     }});
}

} // namespace remit::detail
