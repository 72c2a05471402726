// These URLs are only read. Nothing is sent to them.

#include "support/catch.hpp"

#include <remit/http/detail/web_address.hpp>
#include <remit/http/transport.hpp>

TEST_CASE("two URLs have one origin only if their scheme, host and port are the same") {
  std::string const home = "https://api.example.com/v1";
  for (auto const* const url : {"https://API.example.com:443/other?x", "https://user:word@api.example.com"})
    CHECK(remit::http::same_origin(home, url));
  for (auto const* const url :
       {"http://api.example.com/v1", "http://api.example.com:443/v1", "https://api.example.com:8443/v1",
        "https://api.example.com.example.org/v1", "https://api.example.com@example.org/v1",
        "https://example.org/api.example.com", "https://example.org#@api.example.com", "api.example.com", ""})
    CHECK_FALSE(remit::http::same_origin(home, url));
  CHECK_FALSE(remit::http::same_origin("", ""));
}

TEST_CASE("loopback is known in each of its spellings") {
  auto const is_loopback = [](std::string const& host) {
    return remit::detail::web_address("http://" + host + ":8080/v1").is_loopback();
  };
  for (auto const* const host : {"localhost", "LocalHost", "model.localhost", "127.0.0.1", "127.9.8.7",
                                 "127.1", "[::1]", "[0:0:0:0:0:0:0:1]", "0.0.0.0", "user@localhost"}) {
    CAPTURE(host);
    CHECK(is_loopback(host));
  }
  for (auto const* const host :
       {"127.example.com", "localhost.example.com", "notlocalhost", "192.0.2.1", "localhost@example.com"})
    CHECK_FALSE(is_loopback(host));
}
