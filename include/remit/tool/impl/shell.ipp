#pragma once

#include <remit/tool/codec.hpp>
#include <remit/tool/shell.hpp>

#include <unistd.h>

namespace remit::detail {

inline constexpr std::size_t max_command_seconds = 3600;

struct shell_args {
  BOOST_HANA_DEFINE_STRUCT(shell_args, (std::string, command), (std::optional<std::size_t>, timeout));
  static constexpr std::array descriptions{field_note{"timeout", "In seconds; by default 120"}};
};

inline std::string run_shell(bool keeps_changes, invocation& call, json const& args) {
  auto const [command, seconds] = read_checked<shell_args>(args);
  if (trim(command).empty()) throw error("the command is empty");
  auto const* const shell = ::access("/bin/bash", X_OK) == 0 ? "/bin/bash" : "/bin/sh";
  auto const timeout = seconds ? std::chrono::seconds(*seconds) : default_command_timeout;
  auto result = call.run_command(call, {{shell, "-c", command}, timeout, keeps_changes, args});
  if (result.timed_out)
    throw error(cat("the command did not end within ", timeout.count(),
                    " s; give it a longer timeout if it needs one"));
  return std::move(result.report);
}

inline tool_list define_shell(capability_list needs, std::string_view about_changes) {
  auto schema = schema_of<shell_args>();
  schema["timeout"].minimum = 1;
  schema["timeout"].maximum = max_command_seconds;
  return {define_tool(
      "shell",
      cat("Run a bash command at the top of your files, in a sandbox with no network. ", about_changes,
          " Ignored files, such as build output, and /tmp stay for your next command; cd, variables and processes do not. "
          "git works, but what it writes to .git is dropped, so do not commit, stash or switch branches; staging does not last."),
      std::move(schema), needs, std::bind_front(run_shell, lists(needs, cap::draft::name)))};
}

REMIT_DECL tool_list const& shell_tools(bool keeps_changes) {
  static auto const reading =
      define_shell(capabilities_of<authority<cap::shell>>, "Its changes to source files are dropped.");
  static auto const editing = define_shell(capabilities_of<authority<cap::shell, cap::draft>>,
                                           "Its changes to source files become one edit of yours.");
  return keeps_changes ? editing : reading;
}

} // namespace remit::detail
