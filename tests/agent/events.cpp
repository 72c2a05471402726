// Typed events, and their stored form.

#include "support/recorded.hpp"

#include <remit/agent/events.hpp>

namespace typed_events {

TEST_CASE("an event goes to a line of JSON and back, and to its struct and back") {
  world w;
  std::set<std::size_t> types;
  read_events(log_in(record_job(w, "words")), [&](event const& happened) {
    CHECK(to_json_line(event_from_json(parse_json(to_json_line(happened)))) == to_json_line(happened));
    auto const typed = decode_event(happened);
    CHECK(encode_event(typed).type == happened.type);
    CHECK(encode_event(typed).data == happened.data);
    types.insert(typed.index());
  });
  CHECK(types.size() >= 12);
}

TEST_CASE("the structs keep every field of the released logs, nulls included") {
  std::size_t count = 0;
  for (auto const& file : fs::recursive_directory_iterator(REMIT_TESTS "/released/runs")) {
    if (file.path().filename() != "events.jsonl") continue;
    read_events(file, [&](event const& happened) {
      auto const written = encode_event(decode_event(happened)).data;
      for (auto const& field : happened.data.items()) CHECK(written.at(field.key()) == field.value());
      ++count;
    });
  }
  CHECK(count > 100);
}

TEST_CASE("an event of an unknown type is a notice, and a damaged one is an error") {
  CHECK(std::holds_alternative<events::unknown>(decode_event({.type = "from_a_later_version"})));
  CHECK_THROWS_WITH(decode_event({.type = "message", .data = {{"text", 1}}}), has("not as remit wrote it"));
  CHECK_THROWS_WITH(decode_event({.type = "agent_finished", .data = {{"status", "asleep"}}}), has("asleep"));
  CHECK_THROWS_WITH(event_from_json(json::array()), has("not an event"));
}

} // namespace typed_events
