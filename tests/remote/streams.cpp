// These tests cover accounts with limits, and work queues that an administrator has made.

#include "cluster.hpp"

namespace {

/// Sends a request to the API of a test's server, which must grant it.
void administer(nats_server const& server, std::string const& api, json const& settings) {
  detail::c_handle<natsConnection, natsConnection_Destroy> connection;
  REQUIRE(natsConnection_ConnectTo(detail::out(connection), server.settings().url.c_str()) == NATS_OK);
  detail::nats_message reply;
  natsConnection_RequestString(detail::out(reply), connection.get(), ("$JS.API." + api).c_str(),
                               settings.dump().c_str(), 30'000);
  REQUIRE(reply);
  REQUIRE_THAT(std::string(detail::body_of(reply)), !has("\"error\""));
}

void make_stream(nats_server const& server, json const& changes) {
  auto settings = parse_json(R"({"name": "remit_default", "subjects": ["remit.default.jobs"],
                                 "retention": "workqueue", "max_bytes": 65536})");
  settings.update(changes);
  administer(server, "STREAM.CREATE." + settings["name"].get<std::string>(), settings);
}

void check_carries_a_ticket(nats_server const& server) {
  detail::broker const queue(server.settings());
  REQUIRE(queue.post("ticket"));
  auto const subscription = queue.open_queue();
  detail::nats_message ticket;
  await([&] { return static_cast<bool>(ticket = detail::broker::take_ticket(subscription)); });
  CHECK(detail::body_of(ticket) == "ticket");
}

} // namespace

TEST_CASE("an account that demands limits gets a stream that has them, or keeps the one that it has") {
  nats_server const server(R"(no_auth_user: u
    accounts: {A: {users: [{user: u, password: p}],
                   jetstream: {max_file: 1M, max_streams: 1, max_bytes_required: true, max_ack_pending: 100}}})");
  if (GENERATE(false, true)) make_stream(server, {{"subjects", {"remit.default.jobs", "other"}}});
  check_carries_a_ticket(server);
  CHECK_NOTHROW(detail::broker(server.settings()));
}

TEST_CASE("a stream that cannot be the work queue is refused with the reason") {
  auto const [changes, reason] = GENERATE(
      table<std::string, std::string>({{R"({"subjects": ["other"]})", "do not include remit.default.jobs"},
                                       {R"({"subjects": ["remit.>"]})", "would store remit.default.who"},
                                       {R"({"retention": "limits"})", "retention"},
                                       {R"({"max_msg_size": 4})", "bytes"},
                                       {R"({"name": "other"})", "another NATS stream"}}));
  nats_server const server;
  make_stream(server, parse_json(changes));
  CHECK_THROWS_WITH(detail::broker(server.settings()), has(reason));
}

TEST_CASE("a consumer that workers cannot pull from is refused with the reason") {
  nats_server const server;
  make_stream(server, json::object());
  administer(server, "CONSUMER.DURABLE.CREATE.remit_default.workers",
             parse_json(R"({"stream_name": "remit_default",
      "config": {"durable_name": "workers", "ack_policy": "explicit", "deliver_subject": "pushed"}})"));
  CHECK_THROWS_WITH(detail::broker(server.settings()), has("must be a pull consumer"));
}
