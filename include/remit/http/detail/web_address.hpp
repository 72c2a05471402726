#pragma once

#include <remit/core/detail/c_handle.hpp>
#include <remit/core/detail/strings.hpp>
#include <remit/core/error.hpp>
#include <remit/core/text.hpp>

#include <curl/curl.h>

#include <arpa/inet.h>

namespace remit::detail {

/// Holds a URL as libcurl parses it, so that the host that is checked is the host that is reached.
class web_address {
public:
  web_address() = default;

  /// Reads a URL that the operator gave, which may have a user and a password. If libcurl cannot read it, the
  /// address has no host.
  explicit web_address(std::string const& url) {
    if (curl_url_set(url_.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) url_.reset(curl_url());
  }

  /// Goes to `reference`, which may be relative to the address so far.
  void follow(std::string const& reference) {
    auto const status = reference.find('\0') == npos
                            ? curl_url_set(url_.get(), CURLUPART_URL, reference.c_str(), CURLU_DISALLOW_USER)
                            : CURLUE_MALFORMED_INPUT;
    if (status != CURLUE_OK)
      throw error(cat("'", bounded(reference, 200), "' is not a usable URL: ", curl_url_strerror(status)));
    if (scheme() != "http" && scheme() != "https") throw error("the URL must start with http:// or https://");
  }

  [[nodiscard]] std::string text() const { return part(CURLUPART_URL); }
  [[nodiscard]] std::string scheme() const { return part(CURLUPART_SCHEME); }
  [[nodiscard]] std::string host() const { return lowercase(part(CURLUPART_HOST)); }
  [[nodiscard]] std::string port() const { return part(CURLUPART_PORT, CURLU_DEFAULT_PORT); }
  [[nodiscard]] std::string origin() const { return cat(scheme(), "://", host(), ':', port()); }

  /// Tells whether the address matches an entry of `fetch_settings::hosts`.
  [[nodiscard]] bool is_on(std::string_view listed) const {
    if (!consume_suffix(listed, ':' + port()) && port() != (scheme() == "http" ? "80" : "443")) return false;
    return consume_prefix(listed, "*") ? host().ends_with(listed) : host() == listed;
  }

  /// Tells whether the host is this machine. libcurl has already put an IP address into its usual form.
  [[nodiscard]] bool is_loopback() const {
    auto const name = host();
    if (in_addr number{}; ::inet_pton(AF_INET, name.c_str(), &number) == 1)
      return name.starts_with("127.") || name == "0.0.0.0";
    return name == "localhost" || name.ends_with(".localhost") || name == "[::1]";
  }

private:
  [[nodiscard]] std::string part(CURLUPart which, unsigned flags = 0) const {
    c_handle<char, curl_free> text;
    curl_url_get(url_.get(), which, out(text), flags);
    return text ? text.get() : "";
  }

  c_handle<CURLU, curl_url_cleanup> url_{curl_url()};
};

} // namespace remit::detail
