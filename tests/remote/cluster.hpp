#pragma once

#include "commands/bench.hpp"
#include "support/service.hpp"

#include <remit/remote/detail/broker.hpp>
#include <remit/remote/workers.hpp>

#include <atomic>

using namespace std::chrono_literals;

inline void await(std::function<bool()> const& ready) {
  cancellation const limit{{}, cancellation::clock::now() + 60s};
  while (!ready()) limit.sleep_for(5ms);
}

inline auto shell_team() {
  return agent<chief>(tools::editing, child<prober>(tools::reading, tools::shell),
                      child<fixer>(tools::editing, tools::shell));
}

/// Runs a NATS server on loopback. Its messages are small, so that most calls need several frames.
class nats_server {
public:
  explicit nats_server(std::string const& more_settings = "") {
    home_.write({{"nats.conf", "max_payload: 16384\n" + more_settings}});
    start();
  }

  /// Starts the server. A restart uses the same port.
  void start() {
    running_.emplace(
        [this, is_first = port_.empty()](std::string const& monitor) {
          if (is_first) port_ = free_port();
          return command{.arguments = {REMIT_NATS_SERVER, "-js", "-a", "127.0.0.1", "-p", port_, "-m",
                                       monitor, "-sd", "store", "-c", "nats.conf"},
                         .folder = home_.path()};
        },
        "/healthz");
  }
  void stop() { running_.reset(); }
  void lose_storage() const { fs::remove_all(home_.path() / "store"); }

  [[nodiscard]] std::string address() const { return "127.0.0.1:" + port_; }
  [[nodiscard]] remote::broker_settings settings() const {
    return {.url = "nats://" + address(), .lease = 2s};
  }

private:
  scratch_repository home_;
  std::string port_;
  std::optional<service> running_;
};

/// Holds a parent's repository, a clone of it as it is at first, and workers on threads.
struct cluster : world {
  explicit cluster(file_map const& files = {{"a.txt", "old value\n"}}) : world(files) {
    repo.git({"clone", "--quiet", "--no-hardlinks", ".", clone.string()});
    options.workers = remote::pool(server.settings());
    options.listeners.emplace_back([this](event const& happened) { events.push_back(happened); });
  }
  cluster(std::initializer_list<file_map::value_type> files) : cluster(file_map(files)) {}

  /// Only the workers have the children's turns.
  template <class Team>
  void start_worker(Team const& team, script turns, remote::worker_options given = {}) {
    if (!far) far = std::make_unique<scripted_model>(std::move(turns));
    given.broker = server.settings();
    given.repository = clone;
    workers.emplace_back([this, team, given](std::stop_token stop) mutable {
      given.stop = std::move(stop);
      remote::serve(team, *far, given);
    });
    // Under a tap, a pool would wait long for the answer to a ping that came too early.
    detail::broker const probe(server.settings());
    await([&] { return probe.has_worker(); });
  }
  void start_worker(script turns) { start_worker(usual_team(), std::move(turns)); }

  /// Dispatches one child, and returns its result.
  agent_result const& send(auto const& team, json const& child) {
    return run(team, {{"root", {dispatch({child}), "Done."}}}).agents.at(1);
  }
  agent_result const& send(json const& child = task("a")) { return send(usual_team(), child); }

  [[nodiscard]] event const& first(std::string const& type) const {
    auto const found = std::ranges::find(events, type, &event::type);
    REQUIRE(found != events.end());
    return *found;
  }

  [[nodiscard]] std::size_t count(std::string const& type, std::string const& id) const {
    return static_cast<std::size_t>(std::ranges::count_if(
        events, [&](event const& each) { return each.type == type && each.agent.id == id; }));
  }

  nats_server server;
  fs::path clone = repo.beside("clone");
  std::vector<event> events;
  std::unique_ptr<scripted_model> far;
  std::vector<std::jthread> workers;
};
