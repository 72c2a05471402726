#pragma once

#include <remit/agent/plan.hpp>
#include <remit/agent/result.hpp>
#include <remit/core/config.hpp>
#include <remit/core/event.hpp>
#include <remit/model/message.hpp>
#include <remit/tool/codec.hpp>
#include <remit/worktree/worktree.hpp>

#include <optional>
#include <string>
#include <variant>
#include <vector>

/// Defines the data of each type of `event`. A field's name is its key in the stored JSON. An empty optional
/// is left out there, unless `null_key` names it. Paths are in the form of `quote_path`.
namespace remit::events {

using names = std::vector<std::string>;

/// This is the base of the events that change no record. A visitor may take all of them in one overload.
struct notice {};

/// Stands for an event of a type that this version of remit does not know.
struct unknown : notice {
  static constexpr std::string_view type = "unknown";
};

/// Says when a run opened its repository, so that a resumed run can tell which files have changed since.
struct time_mark {
  BOOST_HANA_DEFINE_STRUCT(time_mark, (std::int64_t, time), (std::string, tree));
};

struct run_opening {
  static constexpr std::string_view null_key = "revision";
  int format = event_format;
  std::string role{}, instruction{};
  names allow{};
  std::optional<std::string> revision{};
  std::string base{};
  json metadata{};
  std::optional<std::string> repository{}, head{}; ///< These and `mark` are absent if the run's id was fixed.
  std::optional<time_mark> mark{};
};

struct run_started : run_opening {
  static constexpr std::string_view type = "run_started";
};

struct run_resumed : run_opening {
  static constexpr std::string_view type = "run_resumed";
  bool undone = false; ///< Nothing that the run published is left.
};

/// The run dealt with a publication that a crash had interrupted.
struct recovered : notice {
  static constexpr std::string_view type = "recovered";
  std::string of{}; ///< The id of the run that crashed.
  names files{};
  bool finished = false; ///< It was finished, and not taken back.
};

/// Says what a model's turn cost. The fields are empty in an event that took no turn.
struct turn_cost {
  std::optional<token_usage> usage{};
  std::optional<double> cost{};
  std::optional<bool> estimated{};
};

struct message_added : turn_cost {
  static constexpr std::string_view type = "message";
  speaker from = speaker::user;
  std::string text{};
  std::optional<std::vector<tool_call>> calls{};
  std::optional<std::string> call_id{};
  std::optional<json> extra{};
  std::optional<bool> cut_short{};
  std::optional<bool> is_task{}; ///< It is the agent's instruction, or a follow-up.
  std::optional<names> heard{};  ///< The run ids of the children whose reports it delivers.
  std::optional<json> read{};    ///< What the agent has newly seen of its files.
  std::optional<std::vector<image>> images{};
};

/// The agent starts over, with `text` in place of all but its system prompt.
struct compacted : turn_cost {
  static constexpr std::string_view type = "compacted";
  std::string text{};
};

/// The model's server seems to drop the oldest messages in silence, so the agent takes its context to be
/// smaller.
struct context_lowered : notice {
  static constexpr std::string_view type = "context_lowered";
  std::uint64_t tokens = 0; ///< The most that the server has counted.
};

struct dispatched_child {
  BOOST_HANA_DEFINE_STRUCT(dispatched_child, (std::string, id), (std::string, role), (std::string, run_id),
                           (names, depends_on));
};

struct dispatch_started {
  static constexpr std::string_view type = "dispatch_started";
  std::vector<dispatched_child> agents{};
  std::vector<names> waves{};
  dispatch_plan plan{}; ///< It is as the parent gave it, less the proposal.
  bool resumed = false;
};

struct dispatch_finished : notice {
  static constexpr std::string_view type = "dispatch_finished", null_key = "transaction";
  std::optional<transaction_result> transaction{};
};

/// A child starts an activation: its first, or one after a message or an interruption.
struct agent_started {
  static constexpr std::string_view type = "agent_started";
  std::string role{};
};

/// The agent is named by the event, so `agent` and `role_type` are not stored.
struct agent_finished : agent_result {
  static constexpr std::string_view type = "agent_finished", null_key = "verdict";
};

struct run_finished : agent_result {
  static constexpr std::string_view type = "run_finished", null_key = "verdict";
};

/// An idle child's conversation has gone from memory to disk.
struct agent_parked : notice {
  static constexpr std::string_view type = "agent_parked";
};

/// The agent's next transaction merges these layers of its children's drafts.
struct merge_started {
  static constexpr std::string_view type = "merge_started";
  names drafts{};
  std::string overrule{};
};

struct transaction_proposed {
  static constexpr std::string_view type = "transaction_proposed";
  std::string tool{};
  names files{};
  std::string diff{};
};

struct approval_requested {
  static constexpr std::string_view type = "approval_requested";
  std::string capability{}, tool{};
  names files{};
};

struct approval_answered {
  static constexpr std::string_view type = "approval_answered";
  bool allowed = false;
  std::optional<std::string> signer{}, reason{};
};

struct check_finished : check_result, notice {
  static constexpr std::string_view type = "check_finished";
};

/// An agent's first check, or its first command, has run.
struct sandbox_chosen : sandbox_choice, notice {
  static constexpr std::string_view type = "sandbox_chosen";
  bool for_checks = false;
};

struct command_finished : notice {
  static constexpr std::string_view type = "command_finished";
  std::string command{};
  int exit_code = 0;
  bool timed_out = false;
};

/// A publication waits for a command or a check that is reading the checkout, or for another publication.
struct publication_waiting : notice {
  static constexpr std::string_view type = "publication_waiting";
};

/// The agent's model will be asked again, after a pause.
struct request_retried : notice {
  static constexpr std::string_view type = "request_retried";
  std::string reason{};
  std::int64_t pause_ms = 0;
};

/// These paths stay hidden, although the next publication edits the ignore rules.
struct paths_hidden {
  static constexpr std::string_view type = "paths_hidden";
  names paths{};
};

struct transaction_committed {
  static constexpr std::string_view type = "transaction_committed";
  names files{};
  bool published = false;
  /// If it was not published, the layer of the agent's draft that took it.
  std::optional<std::string> draft{};
  std::optional<json> edits{}; ///< That layer's new edits, in the form that docs/events.md gives.
};

struct transaction_abandoned {
  static constexpr std::string_view type = "transaction_abandoned";
  std::string reason{};
  std::optional<bool> blocked{}; ///< It ended in a `blocked_error`.
};

/// A layer of the agent's draft starts, or changes outside any transaction.
struct draft_changed {
  static constexpr std::string_view type = "draft_changed";
  std::string draft{}; ///< The layer's name.
  names files{};
  json edits{};
  std::optional<names> under{};  ///< For a new layer, the layers that it is built on.
  std::optional<names> given{};  ///< For a new layer, the drafts of the agent's dependencies.
  std::optional<bool> partial{}; ///< Those drafts change files that are outside the agent's allowed paths.
};

struct denied {
  static constexpr std::string_view type = "denied";
  std::string tool{};
  denial_cause cause{};
  std::string reason{};
};

} // namespace remit::events

namespace remit {

using typed_event = std::variant<
    events::unknown, events::run_started, events::run_resumed, events::recovered, events::message_added,
    events::compacted, events::context_lowered, events::dispatch_started, events::dispatch_finished,
    events::agent_started, events::agent_finished, events::run_finished, events::agent_parked,
    events::merge_started, events::transaction_proposed, events::approval_requested,
    events::approval_answered, events::check_finished, events::sandbox_chosen, events::command_finished,
    events::publication_waiting, events::request_retried, events::paths_hidden, events::transaction_committed,
    events::transaction_abandoned, events::draft_changed, events::denied>;

/// Reads an event's data as its struct, for `std::visit`. Throws `error` if a field has the wrong type.
REMIT_DECL typed_event decode_event(event const& happened);

/// Makes an event with this type and data. The caller fills in its number, time and agent.
REMIT_DECL event encode_event(typed_event const& data);

/// Tells whether `Event` is one of `Types`. A visitor can list the events that it ignores with this, and then
/// stops compiling when a new one is added.
template <class Event, class... Types>
concept one_of = (std::same_as<Event, Types> || ...);

template <>
struct detail::codec<token_usage> : detail::plain_codec<token_usage, json_schema::kind::any> {};

template <>
struct detail::codec<image> : detail::plain_codec<image, json_schema::kind::any> {};

template <>
struct detail::codec<tool_call> : detail::plain_codec<tool_call, json_schema::kind::any> {};

} // namespace remit

// clang-format off
#define REMIT_OPENING format, role, instruction, allow, revision, base, metadata, repository, head, mark
#define REMIT_ENDING status, error, error_kind, summary, data, verdict, judged, draft_version, checks, changed_files, \
                     branch, patch, steps, usage, cost
#define REMIT_STORE(type, ...) BOOST_HANA_ADAPT_STRUCT(remit::events::type __VA_OPT__(,) __VA_ARGS__)
REMIT_STORE(unknown,);
REMIT_STORE(run_started, REMIT_OPENING);
REMIT_STORE(run_resumed, REMIT_OPENING, undone);
REMIT_STORE(recovered, of, files, finished);
REMIT_STORE(message_added, usage, cost, estimated, from, text, calls, call_id, extra, cut_short, is_task, heard, read, images);
REMIT_STORE(compacted, usage, cost, estimated, text);
REMIT_STORE(context_lowered, tokens);
REMIT_STORE(dispatch_started, agents, waves, plan, resumed);
REMIT_STORE(dispatch_finished, transaction);
REMIT_STORE(agent_started, role);
REMIT_STORE(agent_finished, REMIT_ENDING);
REMIT_STORE(run_finished, REMIT_ENDING);
REMIT_STORE(agent_parked,);
REMIT_STORE(merge_started, drafts, overrule);
REMIT_STORE(transaction_proposed, tool, files, diff);
REMIT_STORE(approval_requested, capability, tool, files);
REMIT_STORE(approval_answered, allowed, signer, reason);
REMIT_STORE(check_finished, name, exit_code, timed_out, output);
REMIT_STORE(sandbox_chosen, kind, passed_over, bounds, for_checks);
REMIT_STORE(command_finished, command, exit_code, timed_out);
REMIT_STORE(publication_waiting,);
REMIT_STORE(request_retried, reason, pause_ms);
REMIT_STORE(paths_hidden, paths);
REMIT_STORE(transaction_committed, files, published, draft, edits);
REMIT_STORE(transaction_abandoned, reason, blocked);
REMIT_STORE(draft_changed, draft, files, edits, under, given, partial);
REMIT_STORE(denied, tool, cause, reason);
#undef REMIT_STORE
#undef REMIT_ENDING
#undef REMIT_OPENING
// clang-format on

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/agent/impl/events.ipp>
#endif
