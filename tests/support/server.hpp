#pragma once

#include <remit/core/detail/posix.hpp>
#include <remit/core/json.hpp>
#include <remit/testing/scripted_model.hpp>

#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

struct http_exchange {
  std::string head;
  remit::json body;
};

/// The bytes to send, and whether to close the connection after them.
struct http_answer {
  std::string bytes;
  bool close = false;
};

http_answer answer_with(int status, std::string const& body, std::string const& headers = "");

/// A stream of Chat Completions chunks.
std::string event_text(std::vector<remit::json> const& chunks, bool done = true);
http_answer stream_of(std::vector<remit::json> const& chunks, bool done = true);
remit::json delta(remit::json const& fields, remit::json const& finish = {});

/// An HTTP server on loopback, with a thread for each connection.
class test_server {
public:
  using handler = std::function<http_answer(http_exchange const&)>;

  explicit test_server(handler answer);
  /// Gives these answers in order, and then the last one again.
  explicit test_server(std::vector<http_answer> const& answers);
  /// Serves a scripted model. A child is known by an instruction of `{{ID}}`.
  explicit test_server(remit::testing::scripted_model& model);
  ~test_server();
  test_server(test_server const&) = delete;
  test_server& operator=(test_server const&) = delete;

  [[nodiscard]] std::string url() const { return url_; }
  [[nodiscard]] std::vector<http_exchange> requests() const;
  [[nodiscard]] std::size_t connections() const;

private:
  void serve(int connection);

  handler answer_;
  remit::detail::descriptor listener_;
  std::string url_;
  mutable std::mutex mutex_;
  std::vector<http_exchange> requests_;
  std::vector<remit::detail::descriptor> connections_;
  std::vector<std::jthread> workers_;
  std::jthread acceptor_;
};
