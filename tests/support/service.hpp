#pragma once

#include "server.hpp"

#include <remit/http/transport.hpp>
#include <remit/process/command.hpp>

#include <future>

inline std::string free_port() {
  auto const url = test_server(std::vector<http_answer>{}).url();
  return std::to_string(std::stoi(url.substr(url.rfind(':') + 1)));
}

/// Another project's server on loopback, which ends when this does.
class service {
public:
  /// `start` gives the command for a port. It is ready once a GET of `probe` gets any status but 503.
  service(std::function<remit::command(std::string const& port)> const& start, std::string const& probe) {
    // Another process may take a port between its being free and its being bound.
    for (int tries = 1;; ++tries) {
      auto const port = free_port();
      url_ = "http://127.0.0.1:" + port;
      auto what = start(port);
      what.timeout = std::chrono::minutes(5);
      ended_ = std::async(std::launch::async,
                          [this, what] { return remit::run_command(what, {stop_.get_token()}).output; });
      while (ended_.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready)
        if (answers(probe)) return;
      if (tries == 5) throw remit::error("it ended: " + ended_.get());
    }
  }
  service(service const&) = delete;
  service& operator=(service const&) = delete;
  ~service() { stop_.request_stop(); }

  [[nodiscard]] std::string const& url() const { return url_; }

private:
  [[nodiscard]] bool answers(std::string const& probe) const try {
    return remit::http::transport()
               .send({url_ + probe}, {}, [](auto const&, auto) { return false; })
               .status != 503;
  } catch (remit::http::transient_error const&) {
    return false;
  }

  std::string url_;
  std::stop_source stop_;
  std::future<std::string> ended_;
};
