#pragma once

#include <remit/core/cancellation.hpp>
#include <remit/core/config.hpp>
#include <remit/core/error.hpp>

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace remit::http {

struct timeouts {
  std::chrono::milliseconds connect = std::chrono::seconds(15);
  std::chrono::milliseconds idle = std::chrono::minutes(5); ///< The longest time with no byte received.
  std::chrono::milliseconds total = std::chrono::minutes(30);
};

struct request {
  std::string url{};
  std::vector<std::string> headers{}; ///< Lines of the form `Name: value`.
  std::optional<std::string> body{};  ///< A request with a body is a POST, and otherwise a GET.
  http::timeouts timeouts{};
  std::string method{}; ///< Any method other than those two.
  /// Names a file of the certificates to trust. The default is the one in `CURL_CA_BUNDLE`, or else those in
  /// `SSL_CERT_FILE` and `SSL_CERT_DIR`, or else the system's.
  std::string ca_bundle{};
};

struct response_head {
  long status = 0;
  std::map<std::string, std::string, std::less<>> headers{}; ///< Values by lower-case name.

  [[nodiscard]] std::string_view header(std::string_view name) const {
    auto const found = headers.find(name);
    return found == headers.end() ? std::string_view() : found->second;
  }
};

/// Reports a transient failure, which a retry may get past.
class transient_error : public error {
public:
  explicit transient_error(std::string const& reason,
                           std::optional<std::chrono::milliseconds> retry_after = {})
      : error(reason, error_kind::service), retry_after_(retry_after) {}

  /// Returns how long the server asked the client to wait.
  [[nodiscard]] std::optional<std::chrono::milliseconds> retry_after() const { return retry_after_; }

private:
  std::optional<std::chrono::milliseconds> retry_after_;
};

/// Tells whether both URLs can be read, and have one scheme, host and port.
REMIT_DECL bool same_origin(std::string const& one, std::string const& other);

/// Receives the body piece by piece, and returns true once it has all that it needs.
using body_reader = std::function<bool(response_head const&, std::string_view)>;

/// Sends HTTP requests for any number of threads, with one pool of connections and one thread of its own,
/// which its copies share. It follows no redirect, so a key goes only where it was meant to. It uses the
/// proxy that the environment names, except for a loopback address.
class transport {
public:
  REMIT_DECL transport();

  /// Sends a request, and calls `reader` on the caller's thread. Throws `transient_error` for a broken or
  /// slow connection.
  REMIT_DECL response_head send(request what, cancellation const& cancel, body_reader const& reader) const;

private:
  class event_loop;
  std::shared_ptr<event_loop> loop_;
};

} // namespace remit::http

namespace remit::detail {

/// Nothing answers at the address. That is more often a wrong URL than a transient failure.
class unreachable : public http::transient_error {
public:
  using transient_error::transient_error;
};

} // namespace remit::detail

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/http/impl/transport.ipp>
#endif
