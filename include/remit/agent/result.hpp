#pragma once

#include <remit/core/error.hpp>
#include <remit/core/identity.hpp>
#include <remit/core/json.hpp>
#include <remit/model/message.hpp>
#include <remit/policy/role.hpp>
#include <remit/tool/codec.hpp>
#include <remit/transaction/checks.hpp>
#include <remit/transaction/review.hpp>
#include <remit/workspace/change.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <typeindex>
#include <vector>

namespace remit {

enum class agent_status {
  running,
  completed,
  incomplete, ///< A child never yielded, or the root had an edit blocked: see `blocked_error`.
  step_limit,
  budget,
  timeout,
  repeating, ///< It made the same call, with the same result, three times in a row.
  cancelled,
  skipped, ///< It never started, because something that it needed did not complete.
  failed,
};

REMIT_ENUM_NAMES(agent_status, running, completed, incomplete, step_limit, budget, timeout, repeating,
                 cancelled, skipped, failed)

REMIT_ENUM_NAMES(verdict, accept, reject)

enum class transaction_status {
  committed,
  denied,   ///< The path rule, a guard, a hook or the operator refused it.
  rejected, ///< A reviewer rejected it.
  skipped,  ///< A child did not complete.
  conflict, ///< A file changed meanwhile.
  failed,
};

REMIT_ENUM_NAMES(transaction_status, committed, denied, rejected, skipped, conflict, failed)

REMIT_ENUM_NAMES(denial_cause, authority, path_rule, guard, hook, approval)

REMIT_ENUM_NAMES(error_kind, invalid, denied, rejected, conflict, stopped, check, model, repository, system,
                 service, other)

/// Paths in results are in the form of `quote_path`.
struct agent_result {
  agent_identity agent{};
  agent_status status = agent_status::running;
  std::string error{};   ///< Why it did not complete, or what it had to leave undone.
  std::string summary{}; ///< Its whole summary or, if it did not complete, all the text that it wrote.
  json data{};           ///< What it yielded beside the summary.
  std::optional<remit::verdict> verdict{};
  std::size_t steps = 0;
  token_usage usage{};
  double cost = 0;                 ///< The cost by its model's prices, if there are any.
  bool usage_is_estimated = false; ///< The model did not report the tokens of some turn.
  std::type_index role_type = typeid(void);
  std::vector<std::string> changed_files{};
  std::string patch{};  ///< Its draft, with those that it built on, if it made edits that were not published.
  std::string branch{}; ///< The branch that has the draft, if branches were asked for.
  std::vector<check_result> checks{}; ///< The checks on the final files of the root, or of an attempt.
  std::size_t draft_version = 0;      ///< The version of its draft, or 0 if it has made no edits.
  std::vector<remit::draft_version> judged{};    ///< The drafts that its verdict is about.
  std::optional<remit::error_kind> error_kind{}; ///< What went wrong, if its status is `failed`.
};

namespace detail {

/// Returns an agent's whole report as text.
inline std::string report_text(std::string const& summary, json const& data) {
  return data.is_null() ? summary : summary + "\n\ndata: " + dump_json(data);
}

} // namespace detail

struct transaction_result {
  transaction_status status = transaction_status::failed;
  std::string reason{};                     ///< Why it was not committed.
  std::vector<std::string> changed_files{}; ///< The files that it changed, if it was committed.
};

struct dispatch_result {
  std::vector<agent_result> agents{}; ///< The children, in the plan's order.
  std::optional<transaction_result> transaction{};
};

struct denial {
  agent_identity agent{};
  std::string tool{};
  denial_cause cause{};
  std::string reason{};
};

struct run_result {
  agent_status status = agent_status::running;
  std::string error{};
  std::string summary{};
  std::vector<std::string> changed_files{}; ///< The files that changed in the user's checkout.
  std::string patch{};                      ///< The draft of a root that does not hold `modify`.
  token_usage usage{};                      ///< The usage of all agents together.
  std::vector<agent_result> agents{};       ///< The root, then every child, in the order of their dispatch.
  std::vector<denial> denials{};
  std::vector<file_change> draft{}; ///< What `patch` shows, for `session::apply`.

  double cost = 0;                               ///< The cost of all agents together.
  std::optional<remit::error_kind> error_kind{}; ///< What went wrong, if the status is `failed`.
  std::vector<std::string>
      unmerged_drafts{}; ///< The ids of the root's children whose drafts it has not merged.

  /// Returns the typed report of each child that completed in `Role`.
  template <role_policy Role>
  [[nodiscard]] std::vector<typename Role::report> reports() const {
    std::vector<typename Role::report> found;
    for (auto const& each : agents)
      if (each.role_type == typeid(Role) && each.status == agent_status::completed &&
          !each.agent.parent_run_id.empty())
        found.push_back(decode<typename Role::report>(each.data));
    return found;
  }
};

} // namespace remit

BOOST_HANA_ADAPT_STRUCT(remit::transaction_result, status, reason, changed_files);
BOOST_HANA_ADAPT_STRUCT(remit::draft_version, id, version);
BOOST_HANA_ADAPT_STRUCT(remit::draft_review, reviewer, verdict, draft, judged_version, merged_version,
                        blocks);
BOOST_HANA_ADAPT_STRUCT(remit::check_result, name, exit_code, timed_out, output);
