#pragma once

#include <remit/core/config.hpp>
#include <remit/http/transport.hpp>
#include <remit/policy/capabilities.hpp>
#include <remit/tool/tool.hpp>

#include <string>
#include <vector>

namespace remit::http {

struct fetch_settings {
  /// Each entry is `host`, for the default ports of HTTP and HTTPS; `host:port`; or `*.host`, for any
  /// subdomain.
  std::vector<std::string> hosts{};
  http::timeouts timeouts{.idle = std::chrono::seconds(30), .total = std::chrono::minutes(1)};
};

/// Makes the tool `fetch_url`, which gets a page of text from one of the listed hosts. It follows up to five
/// redirects, each to a listed host, and sends no cookie or credential. Throws `error` for a bad list.
REMIT_DECL toolset<cap::network> fetch_url(fetch_settings settings);

} // namespace remit::http

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/http/impl/fetch_url.ipp>
#endif
