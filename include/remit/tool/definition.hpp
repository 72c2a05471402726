#pragma once

#include <remit/core/cancellation.hpp>
#include <remit/core/detail/share.hpp>
#include <remit/core/identity.hpp>
#include <remit/model/message.hpp>
#include <remit/policy/roster.hpp>
#include <remit/process/command.hpp>
#include <remit/tool/schema.hpp>
#include <remit/transaction/stages.hpp>
#include <remit/workspace/detail/files/view.hpp>

#include <any>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <typeindex>
#include <vector>

namespace remit {

/// Describes the call in progress. A tool that may take long should check `cancel`.
struct call_context {
  agent_identity const& agent;
  cancellation const& cancel;
};

/// Holds what became of a command. A tool may return it as it is, and the model then reads its `report`.
struct shell_result : command_result {
  std::vector<std::string>
      changed_files{}; ///< The source files that it changed, in the form of `quote_path`.
  bool kept = false;   ///< Those changes are now edits of the tool's call.
  std::string
      report{}; ///< Gives the exit code, the output less the middle of a long one, and what was dropped.
};

inline constexpr std::chrono::seconds default_command_timeout{120};

namespace detail {

/// Asks for one command.
struct command_request {
  std::vector<std::string> arguments;
  std::chrono::milliseconds timeout;
  bool keeps_changes;
  json step{}; ///< The arguments of the `shell` call, if hooks have seen the command as that call.
};

/// A tool's result may hold at most `max_result_bytes`. Built-in tools stop at `page_bytes`, which leaves
/// room for their notes.
inline constexpr std::size_t max_result_bytes = 64 * kibibyte;
inline constexpr std::size_t page_bytes = 48 * kibibyte;

/// Returns the size of a page for a model that has `room` bytes for a result.
constexpr std::size_t page_within(std::size_t room) { return std::min(room / 4 * 3, page_bytes); }

/// Maps each capability's type to a pointer to its resource.
using resource_map = std::map<std::type_index, std::any>;

/// Holds the state of one tool call. A handle gives typed access to a part of it.
struct invocation {
  file_view files; ///< A fork of the agent's view, which is dropped if the call throws.
  call_context context;
  resource_map const& resources;
  std::size_t max_steps;
  std::size_t page = page_bytes; ///< The page size, which is less for a small context.
  std::vector<drafted_step> steps{};
  std::vector<std::string> checks{}; ///< The checks that must pass on the result.
  std::vector<image> images{};       ///< The pictures that go with the result.
  /// Runs a command on `files`.
  std::function<shell_result(invocation&, command_request const&)> run_command{};

  /// Records the edits that were just made to `files` as one step.
  void end_step(std::string op, json args) {
    steps.push_back({std::move(op), std::move(args), files.take_recent()});
  }
};

/// Runs a tool on arguments that fit its schema, and returns the text that the model reads.
using tool_body = std::function<std::string(invocation&, json const&)>;

/// Holds a tool with its types erased.
struct tool_definition {
  tool_spec spec;
  json_schema schema;
  capability_list needs;
  tool_body body;
  bool is_file_tool = false; ///< It is built in, so its `path` is known to name a file of the repository.
};

using tool_list = std::vector<std::shared_ptr<tool_definition const>>;

/// Makes the definition of a tool. Throws `error` for a name that endpoints refuse.
inline std::shared_ptr<tool_definition const> define_tool(std::string name, std::string description,
                                                          json_schema schema, capability_list needs,
                                                          tool_body body) {
  if (!is_plain_name(name))
    throw error(cat("the tool name '", name, "' is not 1 to 64 letters, digits, _ and -"));
  tool_spec spec{std::move(name), std::move(description), schema.text()};
  return detail::share<tool_definition const>(
      tool_definition{std::move(spec), std::move(schema), needs, std::move(body)});
}

/// Makes the definition of one of remit's own file tools.
inline std::shared_ptr<tool_definition const> define_file_tool(char const* name, char const* description,
                                                               json_schema schema, capability_list needs,
                                                               tool_body body) {
  auto made = *define_tool(name, description, std::move(schema), needs, std::move(body));
  made.is_file_tool = true;
  return share<tool_definition const>(std::move(made));
}

} // namespace detail
} // namespace remit
