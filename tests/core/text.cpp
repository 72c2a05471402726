#include "support/world.hpp"

TEST_CASE("each invalid byte becomes one replacement character, and the bytes around it are kept") {
  CHECK(detail::to_utf8("caf\xE9\nend") == "caf\uFFFD\nend");
  CHECK(detail::to_utf8("\xF0\x9F\x98") == "\uFFFD\uFFFD\uFFFD");
  CHECK(detail::to_utf8("\xED\xA0\x80") == "\uFFFD\uFFFD\uFFFD");
  CHECK(detail::to_utf8("é😀") == "é😀");
}

TEST_CASE("bounded text fits its limit, is marked, and splits no character") {
  auto const text = repeated("é😀a", 100);
  for (std::size_t limit = 60; limit < 80; ++limit) {
    auto const cut = bounded(text, limit, "ask");
    CHECK(cut.size() <= limit);
    CHECK(detail::to_utf8(cut) == cut);
    CHECK_THAT(cut, has("of 700 bytes; ask]"));
  }
  CHECK(bounded(text, text.size()) == text);
}

TEST_CASE("printable escapes the characters that a terminal would obey") {
  CHECK(printable("a\x1b[2Jb\r\x07\x9b") == R"(a\x1b[2Jb\r\x07\x9b)");
  CHECK(printable("\xC2\x9B"
                  "x\xE2\x80\xAE\xE2\x80\xAC") == R"(\u{009b}x\u{202e}\u{202c})");
  CHECK(printable("é\t😀\n") == "é\t😀\n");
}

TEST_CASE("any file name survives quoting, as one line of UTF-8") {
  CHECK(quote_path("src/é b.txt") == "src/é b.txt");
  CHECK(quote_path("caf\xE9\n") == R"("caf\351\n")");
  dice roll(1);
  for (int round = 0; round < 2000; ++round) {
    auto const name = roll.text({"a", "\"", "\\", "\n", "\xE9", "é", "1", "7", "\x1b", " ", "n"}, 8);
    auto const quoted = quote_path(name);
    REQUIRE(unquote_path(quoted) == name);
    REQUIRE(printable(quoted) == quoted);
    REQUIRE(quoted.find('\n') == std::string::npos);
  }
}

TEST_CASE("JSON that nests too deeply is refused, and brackets in strings do not count") {
  CHECK_THROWS_WITH(parse_json(repeated("[", 100'000)), has("nests deeper than 128"));
  CHECK(parse_json(repeated("[", 128) + repeated("]", 128)).is_array());
  CHECK(parse_json("\"\\\"" + repeated("[", 500) + "\"").is_string());
  CHECK_THROWS_WITH(parse_json("{\"a\":"), has("not valid JSON"));
}

TEST_CASE("text is shortened to any limit") {
  CHECK(shortened("abc", 3) == "abc");
  CHECK(shortened("abcd", 3) == "ab\u2026");
  CHECK(shortened("abcd", 0) == "\u2026");
}
