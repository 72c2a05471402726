#pragma once

#include "support/server.hpp"
#include "support/world.hpp"

#include <remit/process/command.hpp>

#include <csignal>

inline json child_named(std::string const& id, std::string const& role = "scout",
                        json const& more = json::object()) {
  auto fields = task(id, role, more);
  fields["instruction"] = "{{" + id + "}}";
  return fields;
}

/// Runs the command from outside, against a scripted model on loopback.
struct terminal : world {
  using world::world;

  /// Runs the command, and returns its exit code.
  int remit(strings const& words, std::string const& input = "") {
    command shell{.arguments = {"sh", "-c",
                                R"(echo $$ >"$HOME/pid"; : >"$HOME/stderr"; exec "$0" "$@" 2>)" + errors_to +
                                    ' ' + redirections,
                                REMIT_COMMAND},
                  .folder = folder,
                  .input = input,
                  .environment = {"PATH=" + path, "HOME=" + repo.beside("").string(),
                                  "OPENAI_API_KEY=sk-CANARY0123456789"}};
    shell.environment.insert(shell.environment.end(), variables.begin(), variables.end());
    shell.arguments.insert(shell.arguments.end(), words.begin(), words.end());
    auto const finished = run_command(shell);
    out = finished.output;
    err = repo.read(repo.beside("stderr"));
    return finished.exit_code;
  }

  int run_with(script turns, strings words, std::string const& input = "") {
    model = std::make_unique<scripted_model>(std::move(turns));
    test_server const server(*model);
    words.insert(words.begin(), {verb, "--api", "openai-chat", "--base-url", server.url(), "--model", "m"});
    auto const code = remit(words, input);
    requests = server.requests();
    return code;
  }

  /// Returns a turn that sends the command a signal, and then answers.
  turn signalling(int number) const {
    return after([this, number] { ::kill(std::stoi(repo.read("../pid")), number); }, "late");
  }

  fs::path folder = repo.path();
  std::string verb = "run";
  std::vector<http_exchange> requests;
  std::string errors_to = R"("$HOME/stderr")";
  std::string redirections;
  strings variables;
  std::string path = "/usr/bin:/bin";
  std::string out;
  std::string err;
};
