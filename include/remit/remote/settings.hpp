#pragma once

#include <remit/transaction/checks.hpp>

#include <chrono>
#include <filesystem>
#include <functional>
#include <stop_token>
#include <string>
#include <vector>

namespace remit::remote {

/// Where a parent and its workers meet.
struct broker_settings {
  std::string url =
      "nats://127.0.0.1:4222";  ///< It may have a token, or a user and a password. `tls://` insists on TLS.
  std::string pool = "default"; ///< Those who give the same name share their work.
  std::filesystem::path credentials{}; ///< A `.creds` file.
  std::filesystem::path authority{};   ///< Certificates to trust. With these, TLS is required.
  std::filesystem::path certificate{}; ///< This client's own, if the server asks for one,
  std::filesystem::path key{};         ///< and its private key.
  /// A child whose worker is silent this long goes to another. Give a whole pool the same.
  std::chrono::milliseconds lease = std::chrono::seconds(8);
};

struct worker_options {
  broker_settings broker{};
  std::filesystem::path repository = "."; ///< A clone, which is never changed.
  std::size_t slots = 4;                  ///< Children at work at one time.
  std::vector<check> checks{};            ///< A job can name these, and can bring none.
  std::vector<std::string> secrets{};     ///< Its own, as in `run_options`.
  sandbox_settings sandbox{};
  std::filesystem::path state_home{};
  std::function<void(std::string const&)> log{}; ///< Takes a line, from several threads at once.
  std::stop_token stop{};
};

} // namespace remit::remote
