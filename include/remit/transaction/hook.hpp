#pragma once

#include <remit/core/cancellation.hpp>
#include <remit/core/config.hpp>
#include <remit/core/identity.hpp>
#include <remit/core/json.hpp>

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace remit {

/// Holds a reason to refuse, which the model is told, or nothing to let the action go on.
using objection = std::optional<std::string>;

/// Describes a tool call, or a step of a transaction, that is about to happen.
struct hook_call {
  agent_identity const& agent;
  std::string_view tool;
  json const& args;
  std::filesystem::path const& repository;
  cancellation const& cancel;
};

/// A hook is consulted before every call of every agent, and every step of a transaction, from several
/// threads at once. It can only refuse, and throwing counts as a refusal.
class hook {
public:
  template <class Function>
    requires std::is_invocable_r_v<objection, Function&, hook_call const&>
  hook(Function check) : check_(std::move(check)) {}

  /// Runs `script` with `sh -c` at the top of the repository, with `{"tool", "args", "agent"}` on its
  /// standard input and no API keys in its environment. A non-zero exit or a timeout refuses, with the
  /// output as the reason. Agents cannot edit the files that `script` names. A variable whose value is one of
  /// `secrets` is left out of the environment too, whatever its name.
  REMIT_DECL static hook shell(std::string script,
                               std::chrono::milliseconds timeout = std::chrono::seconds(10),
                               std::vector<std::string> const& secrets = {});

  objection operator()(hook_call const& call) const { return check_(call); }

  /// Returns the script of a `shell` hook, or an empty string for any other hook.
  [[nodiscard]] std::string const& script() const { return script_; }

private:
  std::function<objection(hook_call const&)> check_;
  std::string script_;
};

} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/transaction/impl/hook.ipp>
#endif
