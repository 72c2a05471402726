#pragma once

#include <remit/transaction/checks.hpp>

#include <chrono>
#include <filesystem>
#include <functional>
#include <stop_token>
#include <string>
#include <vector>

namespace remit::remote {

/// Says how a parent and its workers reach each other.
struct broker_settings {
  /// The URL may have a token, or a user and a password. `tls://` insists on TLS.
  std::string url = "nats://127.0.0.1:4222";
  std::string pool = "default";        ///< Parents and workers with the same pool share their work.
  std::filesystem::path credentials{}; ///< A `.creds` file.
  std::filesystem::path authority{};   ///< Certificates to trust. With these, TLS is required.
  std::filesystem::path certificate{}; ///< This client's certificate, if the server asks for one.
  std::filesystem::path key{};         ///< The certificate's private key.
  /// A child whose worker is silent this long goes to another. Give the whole pool the same lease.
  std::chrono::milliseconds lease = std::chrono::seconds(8);
};

struct worker_options {
  broker_settings broker{};
  std::filesystem::path repository = "."; ///< A clone, which is never changed.
  std::size_t slots = 4;                  ///< The most children at work at one time.
  std::vector<check> checks{};            ///< The only checks that a job can name.
  std::vector<std::string> secrets{};     ///< The worker's own secrets, as in `run_options`.
  sandbox_settings sandbox{};
  std::filesystem::path state_home{};
  std::function<void(std::string const&)> log{}; ///< It takes lines from several threads at once.
  std::stop_token stop{};
  /// Offers the tools that need `cap::shell`. Each command then still needs the parent's approval.
  bool shell = false;
};

} // namespace remit::remote
