#include "support/world.hpp"

#include <remit/testing/policies.hpp>

namespace {

using outline::member;
using reads = outline::uses<cap::read>;
using fetches = outline::uses<cap::network>;
using writes = outline::uses<cap::draft>;

template <class Approval, class... Caps>
struct head : policy<role::lead, authority<cap::dispatch, Caps...>, isolation::checkout, Approval,
                     limits<4, 6, 8, 3>> {};
template <class Role, class... Caps>
struct kid : policy<Role, authority<Caps...>, isolation::snapshot, approval::deny> {};

enum class answer { yes, no };
[[maybe_unused]] constexpr auto enum_names(answer /*unused*/) {
  return std::array{enum_name{answer::yes, "yes"}, enum_name{answer::no, "no"}};
}
struct closed_report {
  BOOST_HANA_DEFINE_STRUCT(closed_report, (answer, found), (std::optional<int>, count));
};
template <class Field>
struct holder {
  BOOST_HANA_DEFINE_STRUCT(holder, (closed_report, inner), (Field, more));
};

template <class... Labels>
struct filter : role::lead {
  static constexpr std::string_view name = "filter";
  using report = closed_report;
  using lifts = labels<Labels...>;
};

/// Publishes with nobody asked, and asks about everything else.
struct trusts_edits : approval::ask {
  using grants = authority<cap::modify>;
};

struct medical {
  static constexpr std::string_view name = "medical";
};
struct records : basic_capability<"records", per_call::no_approval, brings<medical>, forbids_any<>> {};
struct notice_board
    : basic_capability<"notice_board", per_call::no_approval, brings<>, forbids_any<medical>> {};
struct webhooks : basic_capability<"webhooks", per_call::no_approval, brings<>, forbids_any<>> {
  using implies = authority<cap::network>;
};

using reading = member<kid<role::lead, cap::read>, reads>;
using browsing = member<kid<role::lead, cap::network>, fetches>;
using open = head<approval::allow_all, cap::read, cap::network>;

template <class Root, class... Parts>
constexpr bool leaks = broken_rule<Root, Parts...> == "could leak" && !legal_root<Root, Parts...>;

} // namespace

TEST_CASE("labels travel down, up and sideways, at any depth") {
  STATIC_REQUIRE(leaks<open, reads, browsing>);
  STATIC_REQUIRE(leaks<open, fetches, reading>);
  STATIC_REQUIRE(leaks<open, reading, browsing>);
  STATIC_REQUIRE(leaks<open, member<kid<role::lead, cap::read, cap::dispatch>, reading>,
                       member<kid<role::lead, cap::network, cap::dispatch>, browsing>>);
  STATIC_REQUIRE(leaks<head<approval::allow_all, cap::read, webhooks>, reads, outline::uses<webhooks>>);
  STATIC_REQUIRE(leaks<head<trusts_edits, cap::modify, cap::network>, writes, browsing>);
}

TEST_CASE("a team that lacks one part of a leak, or asks, is legal") {
  STATIC_REQUIRE(legal_root<head<approval::allow_all, cap::network>, browsing>);
  STATIC_REQUIRE(legal_root<head<approval::allow_all, cap::read, cap::modify>, reads, writes, reading>);
  STATIC_REQUIRE(legal_root<head<approval::ask, cap::read, cap::modify, cap::network>, reads, writes, fetches,
                            browsing>);
  STATIC_REQUIRE(legal_root<head<approval::allow<cap::modify>, cap::modify, cap::network>, writes, fetches>);
}

TEST_CASE("the shell brings private data, and a root that edits only through it modifies") {
  using commands = tools::shell_t::outline;
  struct prober
      : policy<role::scout, authority<cap::shell>, isolation::worktree, approval::allow<cap::shell>> {};
  using granting = head<approval::allow_all, cap::shell, cap::network>;
  STATIC_REQUIRE(leaks<granting, commands, browsing>);
  STATIC_REQUIRE(leaks<granting, fetches, member<prober, commands>>);
  STATIC_REQUIRE(legal_root<head<approval::ask, cap::shell, cap::network>, commands, browsing>);
  STATIC_REQUIRE(
      legal_root<head<approval::allow<cap::network>, cap::shell, cap::network>, commands, browsing>);

  using writer = head<trusts_edits, cap::shell, cap::modify, cap::network>;
  STATIC_REQUIRE(
      std::is_same_v<
          leak_in<writer, commands, browsing>,
          leak<reaches<writer, cap::modify>, brought_by<label::untrusted, kid<role::lead, cap::network>>>>);
  STATIC_REQUIRE(legal_root<head<trusts_edits, cap::shell, cap::draft, cap::network>, commands, browsing>);
}

TEST_CASE("a leak names its sink and its sources") {
  using looker = kid<role::lead, cap::read>;
  using browser = kid<role::lead, cap::network>;
  STATIC_REQUIRE(std::is_same_v<leak_in<open, reading, browsing>,
                                leak<reaches<browser, cap::network>, brought_by<label::private_data, looker>,
                                     brought_by<label::untrusted, browser>>>);
}

TEST_CASE("a lift stops the labels that it names, on the way up, and no others") {
  using writer = head<trusts_edits, cap::read, cap::modify, cap::network>;
  STATIC_REQUIRE(
      legal_root<writer, reads, writes, member<kid<filter<label::untrusted>, cap::network>, fetches>>);
  STATIC_REQUIRE(
      leaks<writer, reads, writes, member<kid<filter<label::private_data>, cap::network>, fetches>>);
  STATIC_REQUIRE(leaks<writer, reads, writes, member<kid<filter<>, cap::network>, fetches>>);
  STATIC_REQUIRE(legal_root<open, fetches, member<kid<filter<label::private_data>, cap::read>, reads>>);
  STATIC_REQUIRE(
      leaks<open, reads, member<kid<filter<label::private_data, label::untrusted>, cap::network>, fetches>>);
}

TEST_CASE("only a report with no room for text can lift") {
  STATIC_REQUIRE((has_no_free_text<holder<bool>> && has_no_free_text<holder<std::optional<closed_report>>>));
  STATIC_REQUIRE(
      (!has_no_free_text<holder<std::string>> && !has_no_free_text<holder<std::optional<std::string>>>));
  STATIC_REQUIRE((!has_no_free_text<holder<std::vector<int>>> && !has_no_free_text<holder<json>> &&
                  !has_no_free_text<free_report>));
}

TEST_CASE("users' labels are followed too, and a capability that needs no approval is never guarded") {
  using clinic = head<approval::ask, records, notice_board>;
  using posts = outline::uses<notice_board>;
  STATIC_REQUIRE(leaks<clinic, posts, member<kid<role::lead, records>, outline::uses<records>>>);
  STATIC_REQUIRE(legal_root<clinic, posts, member<kid<filter<medical>, records>, outline::uses<records>>>);
}

TEST_CASE("nothing that a lifting child wrote reaches another agent, but its report") {
  world w;
  struct drafting_filter : policy<filter<label::private_data>, authority<cap::read, cap::draft>,
                                  isolation::draft, approval::deny> {};
  auto const report = json{{"data", {{"found", "yes"}, {"count", 2.0}}}};
  auto const look = call("read_artifact", {{"id", "a"}});
  w.run(
      agent<lead>(child<drafting_filter>(tools::editing), child<reader<role::scout>>()),
      {{"root",
        {dispatch({task("a", "filter"), task("b", "filter"), task("c", "filter"),
                   task("d", "scout", {{"depends_on", {"a"}}})}),
         std::vector{look, call("read_artifact", {{"id", "b"}})}, "over"}},
       {"a",
        {write_file("CANARY", "x"), yield("x", {{"data", {{"found", "CANARY"}}}}), yield("CANARY", report)}},
       {"b", std::vector<turn>(4, "CANARY")},
       {"c", {std::vector(3, call("CANARY"))}},
       {"d", {look, yield("ok")}}});
  CHECK_THAT(w.model->seen() + w.model->seen("d"), !has("CANARY"));
  CHECK(dump_json(w.report()["agents"][0]["data"]) == R"({"count":2,"found":"yes"})");
  CHECK(w.statuses() == std::map<std::string, std::string>{
                            {"a", "completed"}, {"b", "incomplete"}, {"c", "repeating"}, {"d", "completed"}});
  CHECK(w.result.agents.at(1).summary == "CANARY");
}
