#pragma once

#include <remit/core/cancellation.hpp>
#include <remit/core/config.hpp>
#include <remit/core/error.hpp>

#include <chrono>
#include <cstddef>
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
  std::chrono::milliseconds idle = std::chrono::minutes(5); ///< With no byte received.
  std::chrono::milliseconds total = std::chrono::minutes(30);
};

inline constexpr std::size_t max_response_bytes = std::size_t{128} << 20U;

struct request {
  std::string url{};
  std::vector<std::string> headers{}; ///< Each as `Name: value`.
  std::optional<std::string> body{};  ///< With one it is a POST, and otherwise a GET.
  http::timeouts timeouts{};
  std::string method{}; ///< If it is neither of those.
};

struct response_head {
  long status = 0;
  std::map<std::string, std::string, std::less<>> headers{}; ///< By name in lower case.

  [[nodiscard]] std::string_view header(std::string_view name) const {
    auto const found = headers.find(name);
    return found == headers.end() ? std::string_view() : found->second;
  }
};

/// A failure that another try may not meet.
class passing_fault : public error {
public:
  explicit passing_fault(std::string const& reason, std::optional<std::chrono::milliseconds> retry_after = {})
      : error(reason), retry_after_(retry_after) {}

  /// How long the server asked to be left alone.
  [[nodiscard]] std::optional<std::chrono::milliseconds> retry_after() const { return retry_after_; }

private:
  std::optional<std::chrono::milliseconds> retry_after_;
};

/// Nothing answers at the address. That is more often a wrong URL than a passing fault.
class unreachable : public passing_fault {
public:
  using passing_fault::passing_fault;
};

/// Tells whether both URLs can be read, and have one scheme, host and port.
REMIT_DECL bool same_origin(std::string const& one, std::string const& other);

/// Is given the body piece by piece, and returns true once it has all that it needs.
using body_reader = std::function<bool(response_head const&, std::string_view)>;

/// HTTP for any number of threads, over one pool of connections and one thread of its own. It follows no
/// redirect, so a key goes only where it was meant to. It uses the proxy that the environment names, except
/// for a loopback address.
class transport {
public:
  REMIT_DECL transport();
  REMIT_DECL transport(transport&&) noexcept;
  REMIT_DECL transport& operator=(transport&&) noexcept;
  REMIT_DECL ~transport();

  /// Calls `reader` on the caller's thread. Throws `passing_fault` for a broken or slow connection.
  REMIT_DECL response_head send(request what, cancellation const& cancel, body_reader const& reader) const;

private:
  class pump;
  std::unique_ptr<pump> pump_;
};

} // namespace remit::http

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/http/impl/transport.ipp>
#endif
