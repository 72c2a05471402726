#include "support/server.hpp"
#include "support/world.hpp"

#include <remit/http/fetch_url.hpp>

namespace {

struct surfer
    : policy<role::lead, authority<cap::network>, isolation::snapshot, approval::allow<cap::network>> {};

/// Returns the server's address as `127.0.0.1:PORT`.
std::string host_of(test_server const& server) { return lines_in(server.url(), '/').at(2); }

http_answer redirect_to(std::string const& url) { return answer_with(302, "", "Location: " + url + "\r\n"); }

std::string fetch(strings const& hosts, std::string const& url) {
  world w;
  w.run(agent<surfer>(http::fetch_url({hosts})), {{"root", {call("fetch_url", {{"url", url}}), "over"}}});
  return w.model->tool_results().at(0);
}

} // namespace

TEST_CASE("fetch_url gets text from a listed host, through redirects to listed hosts") {
  test_server const second({redirect_to("../page?x=1"), answer_with(200, "caf\xE9 words")});
  test_server const first({redirect_to(second.url() + "/moved")});
  CHECK(fetch({host_of(first), host_of(second)}, first.url()) == "caf\uFFFD words");
  CHECK_THAT(second.requests().at(1).head, has("GET /page?x=1 ") && !has("Authorization"));
}

TEST_CASE("fetch_url reaches no other host, however the URL is spelled or redirected") {
  test_server const other({answer_with(200, "CANARY")});
  auto const port = host_of(other).substr(host_of(other).find(':'));
  test_server const listed({redirect_to(GENERATE(true, false) ? other.url() : "//" + host_of(other))});
  for (auto const& url : {other.url(), listed.url(), "http://" + host_of(listed) + "@" + host_of(other),
                          "http://" + host_of(other) + "#@" + host_of(listed), "http://localhost" + port,
                          "ftp://" + host_of(other), host_of(other), other.url() + '\0' + listed.url()})
    CHECK_THAT(fetch({host_of(listed), "127.0.0.1", "*.localhost" + port}, url), refused());
  CHECK(other.requests().empty());
}

TEST_CASE("fetch_url bounds what it takes, and names what went wrong") {
  auto const result_of = [](http_answer const& answer) {
    test_server const server({answer});
    return fetch({host_of(server)}, server.url());
  };
  auto const page = result_of(answer_with(200, repeated("é", 200'000)));
  CHECK((page.size() < 50'000 && page.ends_with("é\n[cut; the page is longer]")));
  CHECK_THAT(result_of(answer_with(404, "gone")), refused() && has("HTTP 404: gone"));
  CHECK_THAT(result_of(answer_with(200, std::string("\0x", 2))), refused() && has("not text"));
  CHECK_THAT(result_of(redirect_to("/again")), refused() && has("more than 5"));
  CHECK_THAT(result_of(redirect_to("file:///no/such/file")), refused() && has("http://"));
  CHECK_THROWS_WITH(http::fetch_url({}), has("at least one host"));
  for (auto const* const bad : {"*", "https://example.com", "a.*.com", ""})
    CHECK_THROWS_WITH(http::fetch_url({{bad}}), has("is not a host"));
}

TEST_CASE("the approver of a child's grant is shown its hosts") {
  using browser = policy<role::extended<role::scout, cap::network>, authority<cap::network>,
                         isolation::snapshot, approval::allow<cap::network>>;
  using top = policy<role::lead, authority<cap::read, cap::network, cap::dispatch>, isolation::checkout,
                     approval::ask>;
  test_server const server({answer_with(200, "words")});
  world w;
  recording_approver const asked;
  w.options.approver = asked;
  w.run(agent<top>(child<browser>(http::fetch_url({{host_of(server)}}))),
        {{"root", {dispatch({task("a")}), "over"}},
         {"a", {call("fetch_url", {{"url", server.url()}}), yield("ok")}}});
  CHECK(w.model->tool_results("a").at(0) == "words");
  CHECK_THAT(dump_json(asked.requests().at(0).arguments), has(host_of(server)));
}
