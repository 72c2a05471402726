#pragma once

#include <remit/agent/detail/activation.hpp>
#include <remit/workspace/detail/git/libgit2.hpp>

/// What a parent and a worker must agree on.
namespace remit::detail {

inline constexpr int job_format = 1;

/// A report that a child may read in full.
struct handed_report {
  BOOST_HANA_DEFINE_STRUCT(handed_report, (std::string, id), (std::string, summary), (json, data));
};

/// A spell of a child's work, from where it stands now. It has no command in it.
struct job {
  /// Who it is, and what it may do.
  struct member {
    BOOST_HANA_DEFINE_STRUCT(member, (std::string, id), (std::string, role), (std::string, run_id),
                             (std::string, parent_run_id), (std::string, policy),
                             (std::vector<std::string>, tools), (bool, executes),
                             (std::vector<std::string>, grants), (json, output_schema));
  };

  struct place {
    BOOST_HANA_DEFINE_STRUCT(place, (std::string, snapshot), (std::string, base),
                             (std::vector<std::vector<std::string>>, scope), (json, edits), (json, read));
  };

  /// Its slice of the budget. Each turn is also drawn from the whole run's, at the parent.
  struct slice {
    BOOST_HANA_DEFINE_STRUCT(slice, (std::size_t, steps), (std::size_t, steps_left),
                             (std::size_t, transaction_steps), (std::int64_t, milliseconds),
                             (bool, needs_prices));
  };

  struct progress {
    BOOST_HANA_DEFINE_STRUCT(progress, (json, messages), (std::vector<std::string>, tasks),
                             (std::size_t, steps), (std::optional<std::vector<std::string>>, changed),
                             (bool, cut_short));
  };

  BOOST_HANA_DEFINE_STRUCT(job, (member, who), (place, files), (slice, budget), (progress, so_far),
                           (std::string, task), (std::string, note), (std::vector<handed_report>, handoffs),
                           (std::vector<std::string>, checks), (bool, checks_at_end), (bool, has_hooks));
};

/// Of all that the compiler checked about a child. A variant has that of what it was made from.
inline std::string fingerprint_of(agent_spec const& given) {
  auto const& spec = given.compiled ? *given.compiled : given;
  json facts{spec.role,         spec.drafts,          spec.executes,
             spec.reviews,      spec.seal != nullptr, spec.report ? spec.report->text() : "",
             spec.approval.name};
  for (auto const& granted : spec.approval.grants) facts.push_back(granted.name);
  for (auto const& tool : spec.tools) {
    auto& entry = facts.emplace_back(json::array({tool->spec.name, tool->spec.parameters}));
    for (auto const& need : tool->needs) entry.push_back(need.name);
  }
  return to_hex(hash_blob(dump_json(facts)));
}

/// Makes edits that come from the other side, if a child's own tools could have made them.
inline void apply_edits(file_view& files, std::span<file_change const> edits) {
  auto const known = files.log();
  for (auto const& [path, before, after] : deletions_first(edits)) {
    auto const place = files.locate(quote_path(path), file_view::last_link::keep);
    if (place.path != path) deny_path(path, " is not a real path");
    auto const& old = place.entry.file;
    auto const now = old ? file_content{files.read(*old), old->mode} : file_content{};
    if (now != before) throw conflict_error(quote_path(path) + " is not what its edit started from");
    if (after && ((after.mode != file_mode::regular && after.mode != file_mode::executable) ||
                  (after.permissions && after.permissions > 0777U)))
      throw denied_error(denial_cause::authority, quote_path(path) + " would not be an ordinary file");
    files.put(place, after, nullptr, file_view::hard_links::leave); // Those follow when it is merged.
  }
  std::ignore = files.take_recent();
  files.log() = known;
}

/// A refusal, as an answer carries it.
template <class Action>
json refusal_of(Action action) {
  try {
    action();
    return json::object();
  } catch (denied_error const& denied) {
    return {{"denied", encode(denied.cause())}, {"reason", denied.what()}};
  } catch (stopped_error const& stopped) {
    if (stopped.cause() != stop_cause::budget) throw;
    return {{"reason", stopped.what()}};
  }
}

inline void heed_refusal(json const& answer) {
  if (answer.contains("denied"))
    throw denied_error(decode<denial_cause>(answer["denied"]), answer.at("reason"));
  if (answer.contains("reason")) throw stopped_error(stop_cause::budget, answer["reason"]);
}

} // namespace remit::detail
