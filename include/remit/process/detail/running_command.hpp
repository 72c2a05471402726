#pragma once

#include <remit/process/detail/group.hpp>

#include <array>

#include <poll.h>
#include <sys/mman.h>

namespace remit::detail {

/// Keeps the start and the end of output of any length.
class head_and_tail {
public:
  explicit head_and_tail(std::size_t most) : half_(most / 2) {}

  void add(std::string_view more) {
    text_ += more;
    if (text_.size() > 4 * half_) drop_middle();
  }

  std::string take() && {
    if (text_.size() > 2 * half_) drop_middle();
    if (dropped_ > 0) text_.insert(half_, cat("\n[", dropped_, " bytes left out]\n"));
    return std::move(text_);
  }

private:
  void drop_middle() {
    dropped_ += text_.size() - (2 * half_);
    text_.erase(half_, text_.size() - (2 * half_));
  }

  std::size_t half_;
  std::string text_;
  std::size_t dropped_ = 0;
};

/// Returns a file in memory that holds `bytes`, open at its start.
inline descriptor memory_file(std::string_view bytes = {}) {
  descriptor file(::memfd_create("remit", MFD_CLOEXEC));
  if (!file) throw_errno("cannot start a command");
  write_all(file.get(), bytes, "a command's input");
  ::lseek(file.get(), 0, SEEK_SET);
  return file;
}

/// Starts a command, collects its output, and ends it when it is destroyed.
class running_command {
public:
  /// `extra` becomes the program's descriptor 3. Input goes through a file: a pipe could block, or raise
  /// SIGPIPE in the host.
  explicit running_command(command const& what, int extra = -1)
      : group_(what, {memory_file(what.input).get(), pipe_[1].get(), pipe_[1].get(), extra}),
        deadline_(cancellation::after(what.timeout)), output_(what.max_output) {}

  [[nodiscard]] process_group const& group() const { return group_; }

  /// Waits for the exit or the timeout. `watch()` returns the longest pause before it is called again, or
  /// nothing to end the wait as the timeout does.
  command_result wait(cancellation const& cancel, auto watch) && {
    // The buffer is as large as the pipe, so that one read after the exit gets all that is left.
    int const reader = pipe_[0].get();
    std::string chunk(static_cast<std::size_t>(::fcntl(reader, F_GETPIPE_SZ)), '\0');
    for (;;) {
      cancel.check();
      auto const exit_code = group_.exit_code();
      std::optional<std::chrono::milliseconds> const pause = exit_code ? std::nullopt : watch();
      std::array<pollfd, 2> waiting{{{reader, POLLIN, 0}, {group_.exited(), POLLIN, 0}}};
      if (::poll(waiting.data(), waiting.size(), pause ? static_cast<int>(pause->count()) : 0) > 0 &&
          waiting[0].revents != 0) {
        auto const count =
            static_cast<std::size_t>(std::max<ssize_t>(::read(reader, chunk.data(), chunk.size()), 0));
        output_.add(std::string_view(chunk).substr(0, count));
      }
      if (!pause || cancellation::clock::now() >= deadline_)
        return {exit_code.value_or(128 + SIGKILL), !exit_code, std::move(output_).take()};
    }
  }

private:
  static std::array<descriptor, 2> open_pipe() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot start a command");
    return {descriptor(ends[0]), descriptor(ends[1])};
  }

  std::array<descriptor, 2> pipe_ = open_pipe();
  process_group group_;
  cancellation::clock::time_point deadline_;
  head_and_tail output_;
};

} // namespace remit::detail
