#pragma once

#include <stdexcept>
#include <string>

namespace remit {

/// Says what went wrong, for a caller to switch on.
enum class error_kind {
  invalid,    ///< An argument, a setting or a file is not as it must be.
  denied,     ///< A rule or a person said no. The error is a `denied_error`.
  rejected,   ///< A reviewer's rejection stands.
  conflict,   ///< A file changed meanwhile. The error is a `conflict_error`.
  stopped,    ///< The run was cancelled, or is out of time or budget. The error is a `stopped_error`.
  check,      ///< A check failed.
  model,      ///< A model, or its endpoint, gave no usable reply.
  repository, ///< Git could not do what was asked.
  system,     ///< A system call failed, as on a full disk.
  service,    ///< A worker, its NATS server or an MCP server failed.
  other,      ///< Something that is not remit's threw, such as a listener.
};

/// Everything that remit throws derives from this class. The message names the cause and, where there is one,
/// the fix.
class error : public std::runtime_error {
public:
  explicit error(std::string const& reason, error_kind kind = error_kind::invalid)
      : std::runtime_error(reason), kind_(kind) {}

  [[nodiscard]] error_kind kind() const noexcept { return kind_; }

  /// Puts `prefix` before the message, and keeps the error's type.
  void add_context(std::string const& prefix) {
    std::runtime_error::operator=(std::runtime_error(prefix + what()));
  }

private:
  error_kind kind_;
};

/// Says what refused an action.
enum class denial_cause { authority, path_rule, guard, hook, approval };

/// A rule or a person refused an action, and nothing was changed.
class denied_error : public error {
public:
  denied_error(denial_cause cause, std::string const& reason)
      : error(reason, error_kind::denied), cause_(cause) {}

  [[nodiscard]] denial_cause cause() const noexcept { return cause_; }

private:
  denial_cause cause_;
};

/// Reports a refusal that says nothing about the action: there was nobody to ask, or the user has switched
/// branch. The same action may be allowed when the run is resumed.
class blocked_error : public denied_error {
public:
  using denied_error::denied_error;
};

/// A file is no longer what an edit started from, and nothing was changed.
class conflict_error : public error {
public:
  explicit conflict_error(std::string const& reason) : error(reason, error_kind::conflict) {}
};

/// Says why work had to end early.
enum class stop_cause { cancelled, timeout, budget };

/// Unwinds an agent whose run is over. Unlike other errors, it is not sent to the model to be mended.
class stopped_error : public error {
public:
  stopped_error(stop_cause cause, std::string const& reason)
      : error(reason, error_kind::stopped), cause_(cause) {}

  [[nodiscard]] stop_cause cause() const noexcept { return cause_; }

private:
  stop_cause cause_;
};

namespace detail {

/// Returns the message of the exception being handled. Users' callbacks may throw anything.
inline std::string current_message() try { throw; } catch (std::exception const& failure) {
  return failure.what();
} catch (...) {
  return "an exception of unknown type was thrown";
}

/// Returns the kind of the exception being handled.
inline error_kind current_kind() try { throw; } catch (error const& failure) {
  return failure.kind();
} catch (...) {
  return error_kind::other;
}

} // namespace detail
} // namespace remit
