#include "support/world.hpp"

namespace {

enum class urgency { low, high };
constexpr auto enum_names(urgency /*unused*/) {
  return std::array{enum_name{urgency::low, "low"}, enum_name{urgency::high, "high"}};
}

struct position {
  BOOST_HANA_DEFINE_STRUCT(position, (std::string, path), (std::optional<std::uint8_t>, line));
};

struct ticket {
  BOOST_HANA_DEFINE_STRUCT(ticket, (std::string, title), (urgency, level), (std::vector<position>, places),
                           (bool, open), (std::optional<double>, cost),
                           (std::optional<std::map<std::string, int>>, counts));
  static constexpr std::array descriptions{field_note{"title", "One \"line\""}, field_note{"open", "", true}};
};

struct mislabelled {
  BOOST_HANA_DEFINE_STRUCT(mislabelled, (int, count));
  [[maybe_unused]] static constexpr std::array descriptions{field_note{"amount", "No such field"}};
};

json const sample = parse_json(
    R"({"title": "t", "level": "high", "places": [{"path": "a", "line": 3.0}, {"path": "b", "line": null}]})");

std::string complaint(std::string const& changes) {
  auto value = sample;
  value.merge_patch(parse_json(changes));
  try {
    decode<ticket>(value);
  } catch (error const& failure) {
    return failure.what();
  }
  return "none";
}

} // namespace

TEST_CASE("a struct gives its JSON Schema, with fields in order") {
  CHECK(
      schema_of<ticket>().text() ==
      R"({"type":"object","properties":{"title":{"type":"string","description":"One \"line\""},)"
      R"("level":{"type":"string","enum":["low","high"]},"places":{"type":"array","items":{"type":"object",)"
      R"("properties":{"path":{"type":"string"},"line":{"type":"integer","minimum":0,"maximum":255}},)"
      R"("required":["path"],"additionalProperties":false}},"open":{"type":"boolean"},"cost":{"type":"number"},)"
      R"("counts":{"type":"object","additionalProperties":{"type":"integer"}}},)"
      R"("required":["title","level","places"],"additionalProperties":false})");
  STATIC_REQUIRE(!json_codable<mislabelled>);
}

TEST_CASE("a struct gives its parser and its printer") {
  auto const parsed = decode<ticket>(sample);
  CHECK(parsed.level == urgency::high);
  CHECK(parsed.places.at(0).line == 3);
  CHECK((!parsed.places.at(1).line && !parsed.open && !parsed.cost));
  CHECK(encode(decode<ticket>(encode(parsed))) == encode(parsed));
  CHECK(encode(parsed)["level"] == "high");
  CHECK_FALSE(encode(parsed).contains("cost"));
}

TEST_CASE("a wrong argument is named by its place, with what belongs there") {
  CHECK(complaint(R"({"title": null})") == "the field 'title' is missing");
  CHECK(complaint(R"({"title": 3})") == "'title' must be a string, not 3");
  CHECK(complaint(R"({"level": "mid"})") == "'level' must be one of low, high, not \"mid\"");
  CHECK(complaint(R"({"places": [{"path": "a", "line": 256}]})") ==
        "'places[0].line' must be an integer from 0 to 255, not 256");
  CHECK_THAT(complaint(R"({"places": [{"path": "a", "line": -1}]})"), has("must be an integer"));
  CHECK_THAT(complaint(R"({"places": [{"path": "a", "line": 1.5}]})"), has("must be an integer"));
  CHECK_THAT(complaint(R"({"counts": {"k": 1e30}})"), has("'counts[k]' must be an integer"));
  CHECK_THAT(complaint(R"({"titel": "t"})"), has("no field 'titel'; the fields are title, level"));
}
