#pragma once

#include <remit/core/error.hpp>

#include <utility>

namespace remit::detail {

struct tool_call_bounds;

/// Marks this thread as running a tool's body, so that a run or a session that the body uses stays within the
/// tool's authority.
class tool_call_scope {
public:
  explicit tool_call_scope(tool_call_bounds const& bounds) : outer_(std::exchange(innermost, &bounds)) {}
  tool_call_scope(tool_call_scope const&) = delete;
  tool_call_scope& operator=(tool_call_scope const&) = delete;
  ~tool_call_scope() { innermost = outer_; }

  /// Returns the bounds of the tool call that this thread is in, or null outside a tool's body.
  [[nodiscard]] static tool_call_bounds const* current() { return innermost; }

private:
  static inline thread_local tool_call_bounds const* innermost = nullptr;

  tool_call_bounds const* outer_;
};

[[noreturn]] inline void refuse_nested_publication() {
  throw denied_error(denial_cause::authority,
                     "nothing can be published from inside a tool call; edit through the tool's workspace");
}

} // namespace remit::detail
