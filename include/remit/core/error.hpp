#pragma once

#include <stdexcept>
#include <string>

namespace remit {

/// The base of everything that remit throws. The message names the cause and, where there is one, the fix.
class error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;

  /// Puts `prefix` before the message, and keeps the error's type.
  void add_context(std::string const& prefix) {
    std::runtime_error::operator=(std::runtime_error(prefix + what()));
  }
};

/// Who said no.
enum class denial_cause { authority, path_rule, guard, hook, approval };

/// A rule or a person refused an action, and nothing was changed.
class denied_error : public error {
public:
  denied_error(denial_cause cause, std::string const& reason) : error(reason), cause_(cause) {}

  [[nodiscard]] denial_cause cause() const noexcept { return cause_; }

private:
  denial_cause cause_;
};

/// A refusal that says nothing about the action: there was nobody to ask, or the user has switched branch.
/// The same action may be allowed when the run is resumed.
class blocked_error : public denied_error {
public:
  using denied_error::denied_error;
};

/// A file is no longer what an edit started from, and nothing was changed.
class conflict_error : public error {
public:
  using error::error;
};

/// Why work had to end early.
enum class stop_cause { cancelled, timeout, budget };

/// Unwinds an agent whose run is over. Unlike other errors, it is not sent to the model to be mended.
class stopped_error : public error {
public:
  stopped_error(stop_cause cause, std::string const& reason) : error(reason), cause_(cause) {}

  [[nodiscard]] stop_cause cause() const noexcept { return cause_; }

private:
  stop_cause cause_;
};

namespace detail {

/// The message of the exception being handled. Users' callbacks may throw anything.
inline std::string current_message() {
  try {
    throw;
  } catch (std::exception const& failure) {
    return failure.what();
  } catch (...) {
    return "an exception of unknown type was thrown";
  }
}

} // namespace detail
} // namespace remit
