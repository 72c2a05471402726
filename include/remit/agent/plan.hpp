#pragma once

#include <remit/agent/result.hpp>
#include <remit/tool/codec.hpp>
#include <remit/tool/editing.hpp>

#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace remit {

/// Describes one child to start.
struct child_task {
  std::string id{};
  std::string role{};
  std::string instruction{};
  std::vector<std::string> depends_on{};
  std::vector<std::string> allowed_paths{};
  std::optional<std::size_t> max_steps{};
  std::optional<std::size_t> attempts{};
  json output_schema{};

  static constexpr std::array descriptions{
      field_note{"id", "A short name of letters, digits, _ and -"},
      field_note{"instruction", "The whole task. The child sees nothing of your conversation"},
      field_note{
          "depends_on",
          "Ids, of this or an earlier dispatch, whose reports and drafts it needs. It starts after them",
          true},
      field_note{"allowed_paths", "Globs that narrow the files it may use; by default, the same as yours",
                 true},
      field_note{"output_schema", "A JSON Schema, with no $ref, for the data that it must yield", true},
      field_note{"max_steps", "Its model turns, the one that reports included"},
      field_note{
          "attempts",
          "Start this many editors on the task, as ID-1, ID-2 and so on. Each draft is checked, and you merge the best"}};
};

/// Holds the arguments of `dispatch_subagents`, whether a model or a program wrote them.
struct dispatch_plan {
  std::vector<child_task> agents{};
  std::string context{};
  std::optional<edit_plan> proposed_transaction{};
  bool background = false;

  static constexpr std::array descriptions{
      field_note{"context", "Background that every child is given", true},
      field_note{
          "background",
          "Return at once, and get each report as a message. Children still at work when you end are cancelled",
          true},
      field_note{"proposed_transaction",
                 "Edits to show to the reviewers. They are made, with the operator's approval, "
                 "only if every child completes and no reviewer rejects them"}};
};

namespace detail {

/// Gives the instruction of the child at a position once its dependencies, among `results`, have completed.
using instruction_writer = std::function<std::string(std::size_t at, std::span<agent_result const> results)>;

} // namespace detail
} // namespace remit

BOOST_HANA_ADAPT_STRUCT(remit::child_task, id, role, instruction, depends_on, allowed_paths, max_steps,
                        output_schema, attempts);
BOOST_HANA_ADAPT_STRUCT(remit::dispatch_plan, agents, context, background, proposed_transaction);
