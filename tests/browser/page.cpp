#include "support/recorded.hpp"

#include <remit/process/command.hpp>
#include <remit/trace/page.hpp>

TEST_CASE("in a browser, the page has every part, and text from a model or a file stays text") {
  world w;
  w.repo.write(
      {{"../page.html", trace_page(record_job(w, R"('"><img src=x onerror=alert(1)><script>&lt;)"))}});
  auto const shown = run_command(
      {.arguments = {REMIT_CHROMIUM, "--headless", "--no-sandbox", "--disable-gpu", "--no-first-run",
                     "--disable-background-networking", "--disable-component-update", "--disable-sync",
                     "--host-resolver-rules=MAP * ~NOTFOUND",
                     "--user-data-dir=" + w.repo.beside("profile").string(), "--dump-dom",
                     "file://" + w.repo.beside("page.html").string()}});
  REQUIRE(shown.exit_code == 0);
  auto const count = [&](std::string const& part) {
    return (shown.output.size() - detail::replace_all(shown.output, part, "").size()) / part.size();
  };
  CHECK(count("<img") + count("<script") + count("onerror=\"") + count("src=\"") == 0);
  CHECK((count("<rect") == 3 && count("<path") == 2 && count("<a class=\"lane") == 4 &&
         count("<div id=\"agent") == 4));
  CHECK_THAT(
      shown.output,
      has(R"(<span class="added">+'"&gt;&lt;img src=x onerror=alert(1)&gt;&lt;script&gt;&amp;lt; value)") &&
          has("verdict: accept (r); approval: allowed"));
}
