#pragma once

#include <remit/process/command.hpp>
#include <remit/process/detail/group.hpp>

#include <array>

#include <poll.h>
#include <sys/mman.h>

namespace remit {
namespace detail {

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

} // namespace detail

REMIT_DECL std::vector<std::string> environment_without_keys() {
  std::vector<std::string> kept;
  for (auto* const* entry = ::environ; entry != nullptr && *entry != nullptr; ++entry)
    if (std::string_view rest = *entry; !detail::take_until(rest, '=').ends_with("API_KEY"))
      kept.emplace_back(*entry);
  return kept;
}

REMIT_DECL command_result run_command(command const& what, cancellation const& cancel) {
  using namespace detail;
  // Input goes through a file: a pipe could block, or raise SIGPIPE in the host.
  descriptor const input(::memfd_create("input", MFD_CLOEXEC));
  std::array<int, 2> ends{};
  if (!input || ::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot start a command");
  descriptor const reader(ends[0]);
  descriptor const writer(ends[1]);
  write_all(input.get(), what.input, "a command's input");
  ::lseek(input.get(), 0, SEEK_SET);
  // The buffer is as large as the pipe, so that one read after the exit gets all that is left.
  std::string chunk(static_cast<std::size_t>(::fcntl(reader.get(), F_GETPIPE_SZ)), '\0');

  process_group const group(what, {input.get(), writer.get(), writer.get()});
  auto const deadline = cancellation::after(what.timeout);
  head_and_tail output(what.max_output);
  for (;;) {
    cancel.check();
    auto const exit_code = group.exit_code();
    std::array<pollfd, 2> waiting{{{reader.get(), POLLIN, 0}, {group.exited(), POLLIN, 0}}};
    if (::poll(waiting.data(), waiting.size(), exit_code ? 0 : 20) > 0 && waiting[0].revents != 0) {
      auto const count =
          static_cast<std::size_t>(std::max<ssize_t>(::read(reader.get(), chunk.data(), chunk.size()), 0));
      output.add(std::string_view(chunk).substr(0, count));
    }
    if (exit_code || cancellation::clock::now() >= deadline)
      return {exit_code.value_or(128 + SIGKILL), !exit_code, std::move(output).take()};
  }
}

} // namespace remit
