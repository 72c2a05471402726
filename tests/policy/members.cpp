// A member that is absent, misspelt or private must not quietly take a protection away.

#include "support/world.hpp"

#include <remit/testing/policies.hpp>

namespace members {

struct plain : basic_capability<"plain", per_call::approval, brings<>, forbids_any<>> {};
struct final_capability final : plain {};
struct by_hand {
  static constexpr std::string_view name = "by_hand";
  static constexpr bool needs_approval = false;
  using brings = labels<>;
  using forbids = labels<>;
};

struct only_named {
  static constexpr std::string_view name = "only_named";
};
struct misspelt_forbids : only_named {
  static constexpr bool needs_approval = false;
  using brings = labels<>;
  using forbid = labels<label::untrusted>;
};
class private_approval : public by_hand {
  [[maybe_unused]] static constexpr bool needs_approval = true;
};
class private_forbids : public by_hand {
  using forbids = labels<label::untrusted>;
};
class private_implies : public by_hand {
  using implies = authority<cap::modify>;
};
class private_resource : public by_hand {
  using resource = int;
};
struct brings_any : by_hand {
  using brings = forbids_any<label::untrusted>;
};
struct implies_a_malformed_one : plain {
  using implies = authority<only_named>;
};

class private_reviews : public role::lead {
  [[maybe_unused]] static constexpr bool reviews = true;
};
class private_lifts : public role::lead {
  using lifts = labels<label::untrusted>;
};
struct reviews_not_static : role::lead {
  bool reviews = true;
};
class private_signers : public approval::ask {
  [[maybe_unused]] static bool is_enough(name_list signers) { return signers.size() >= 2; }
};
class private_root_steps : public limits<> {
  [[maybe_unused]] static constexpr std::size_t root_steps = 1;
};
class private_agents : public limits<> {
  [[maybe_unused]] static constexpr std::size_t agents = 1;
};

template <class Role = role::lead, class Cap = plain, class Approval = approval::ask, class Limits = limits<>>
constexpr bool is_wrong =
    broken_rule<policy<Role, authority<Cap>, isolation::checkout, Approval, Limits>> == "declared wrongly";

template <class... Caps>
constexpr bool are_wrong = (is_wrong<role::lead, Caps> && ...);

struct deploy : by_hand {
  using implies = authority<cap::modify>;
};
struct approved_deploy : plain {
  using implies = authority<cap::modify>;
};

template <class Cap>
concept has_handle = tool_function<void (*)(handle<Cap>&)>;

TEST_CASE("a capability states its protection in one line, or member by member") {
  STATIC_REQUIRE((!is_wrong<> && !are_wrong<by_hand> && !are_wrong<final_capability>));
  STATIC_REQUIRE((plain::name == "plain" && needs_approval<plain> && !needs_approval<by_hand>));
}

TEST_CASE("a capability with a member that is absent, misspelt or private is refused") {
  STATIC_REQUIRE(are_wrong<only_named, misspelt_forbids, private_approval, private_forbids, private_implies,
                           private_resource, brings_any, implies_a_malformed_one>);
}

TEST_CASE("a private optional member of a role, an approval or limits is refused") {
  STATIC_REQUIRE((is_wrong<private_reviews> && is_wrong<private_lifts> && is_wrong<reviews_not_static>));
  STATIC_REQUIRE(is_wrong<role::lead, plain, private_signers>);
  STATIC_REQUIRE(is_wrong<role::lead, plain, approval::ask, private_root_steps>);
  STATIC_REQUIRE(is_wrong<role::lead, plain, approval::ask, private_agents>);
}

TEST_CASE(
    "a tool cannot take a plain handle for files, nor for a capability that publishes with nobody asked") {
  STATIC_REQUIRE((!has_handle<cap::read> && !has_handle<cap::draft> && !has_handle<cap::modify>));
  STATIC_REQUIRE((!has_handle<deploy> && has_handle<approved_deploy> && has_handle<cap::network>));
}

TEST_CASE("a script of one agent with one reply needs no type names") {
  world w;
  CHECK(usual_team().run(scripted_model({{"root", {"Hello."}}}), w.options).summary == "Hello.");
  CHECK(usual_team().run(scripted_model({{"root", {"Hello.", "Again."}}}), w.options).summary == "Hello.");
}

} // namespace members
