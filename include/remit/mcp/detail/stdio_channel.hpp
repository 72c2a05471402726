#pragma once

#include <remit/core/environment.hpp>
#include <remit/core/text.hpp>
#include <remit/mcp/detail/channel.hpp>
#include <remit/mcp/server.hpp>
#include <remit/process/detail/group.hpp>

#include <poll.h>
#include <sys/socket.h>

namespace remit::detail {

/// Talks to a server that runs as a child process, with one message on each line.
class stdio_channel final : public mcp_channel {
public:
  explicit stdio_channel(mcp::server_settings const& settings) : settings_(settings) {
    auto variables = settings.environment;
    for (auto const* const name : {"HOME", "LANG", "LOGNAME", "PATH", "SHELL", "TMPDIR", "USER"})
      if (auto value = environment_variable(name); !value.empty())
        variables.try_emplace(name, std::move(value));
    command what{.arguments = settings.command, .folder = settings.folder, .environment = {}};
    for (auto const& [name, value] : variables) what.environment.push_back(cat(name, '=', value));

    // Its input is a socket, since writing to a dead pipe would raise SIGPIPE in the host.
    std::array<descriptor, 3> theirs;
    for (std::size_t at = 0; at < ours_.size(); ++at) {
      std::array<int, 2> ends{};
      if ((at == 0 ? ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data())
                   : ::pipe2(ends.data(), O_CLOEXEC)) != 0)
        throw_errno("cannot start ", what.arguments.at(0));
      ours_.at(at) = descriptor(ends[0]);
      theirs.at(at) = descriptor(ends[1]);
    }
    process_ = std::make_unique<process_group>(
        what, standard_streams{theirs[0].get(), theirs[1].get(), theirs[2].get()});
  }

  /// Closes the server's input, then sends `SIGTERM`, and then kills it. Each step is skipped if it has
  /// exited.
  ~stdio_channel() override {
    ours_[input] = {};
    pollfd ended{process_->exited(), POLLIN, 0};
    if (::poll(&ended, 1, 200) > 0) return;
    process_->send(SIGTERM);
    ::poll(&ended, 1, 200);
  }

  json exchange(json const& message, std::vector<std::string> /*headers*/,
                cancellation const& cancel) override {
    unsent_ += dump_json(message) + '\n';
    // Servers print banners as they start. After that, garbage may be the only answer that comes.
    std::optional<cancellation::clock::time_point> give_up;
    std::string garbage;
    while (is_request(message) || !unsent_.empty()) {
      cancel.check();
      if (give_up && cancellation::clock::now() > *give_up)
        throw error("the call may have taken effect, but what it printed is not JSON-RPC: " + garbage);
      auto const end = received_.find('\n', searched_);
      searched_ = end == npos ? received_.size() : 0;
      if (end == npos) {
        poll_once();
        continue;
      }
      auto const line = received_.substr(0, end);
      received_.erase(0, end + 1);
      auto reply = parse_or_null(line);
      if (is_request(message) && answers(reply, message)) {
        has_answered_ = true;
        return reply;
      }
      if (is_request(reply) && unsent_.size() < mebibyte) unsent_ += dump_json(answer_to(reply)) + '\n';
      if (reply.contains("jsonrpc") || trim(line).empty() || give_up || !has_answered_) continue;
      give_up = cancellation::clock::now() + (settings_.call_timeout / 6);
      garbage = to_utf8(utf8_prefix(line, 200));
    }
    return {};
  }

  [[nodiscard]] bool has_ended() const override {
    pollfd ended{process_->exited(), POLLIN, 0};
    return !ours_[output] || ::poll(&ended, 1, 0) > 0;
  }

private:
  enum : std::size_t { input, output, errors };

  /// Throws `connection_lost` with the end of the server's standard error, in which the values of its
  /// environment are redacted.
  [[noreturn]] void throw_ended() const {
    auto tail = to_utf8(trim(stderr_tail_));
    for (auto const& [name, value] : settings_.environment)
      if (value.size() >= 5) tail = replace_all(tail, value, cat('$', name));
    throw connection_lost(cat("it has ended", tail.empty() ? "" : ": ", tail));
  }

  /// Sends and receives whatever bytes are ready, and waits for at most 20 ms.
  void poll_once() {
    std::array<pollfd, 4> waiting{{{unsent_.empty() ? -1 : ours_[input].get(), POLLOUT, 0},
                                   {ours_[output].get(), POLLIN, 0},
                                   {ours_[errors].get(), POLLIN, 0},
                                   {process_->exited(), POLLIN, 0}}};
    ::poll(waiting.data(), waiting.size(), 20);
    if (waiting[input].revents != 0) {
      auto const sent =
          ::send(ours_[input].get(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
      unsent_.erase(0, sent >= 0 || errno == EAGAIN ? static_cast<std::size_t>(std::max<ssize_t>(sent, 0))
                                                    : npos);
    }
    if (waiting[errors].revents != 0) read_some(errors, stderr_tail_);
    stderr_tail_.erase(0, stderr_tail_.size() - std::min(stderr_tail_.size(), kibibyte));
    if (waiting[output].revents != 0) read_some(output, received_);
    if (received_.size() > max_mcp_message_bytes) {
      received_.clear();
      searched_ = 0;
      throw error(cat("it sent a line of more than ", max_mcp_message_bytes / mebibyte, " MiB"));
    }
    bool const is_drained = waiting[output].revents == 0 && waiting[errors].revents == 0;
    if (!ours_[output] || (waiting[3].revents != 0 && is_drained)) throw_ended();
  }

  void read_some(std::size_t stream, std::string& into) {
    auto const count = ::read(ours_.at(stream).get(), chunk_.data(), chunk_.size());
    if (count == 0) ours_.at(stream) = {};
    if (count > 0) into.append(chunk_, 0, static_cast<std::size_t>(count));
  }

  mcp::server_settings const& settings_;
  std::array<descriptor, 3> ours_;
  std::unique_ptr<process_group> process_;
  std::string chunk_ = std::string(64 * kibibyte, '\0');
  std::string unsent_;
  std::string received_;
  std::size_t searched_ = 0; ///< The length of `received_` that is known to have no newline.
  std::string stderr_tail_;  ///< The end of the server's standard error.
  bool has_answered_ = false;
};

} // namespace remit::detail
