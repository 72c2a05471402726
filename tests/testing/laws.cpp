#include "support/world.hpp"

#include <remit/testing/laws.hpp>
#include <remit/testing/policies.hpp>

namespace {

struct impostor : basic_capability<"read", per_call::no_approval, brings<>, forbids_any<>> {};
struct own_shell : basic_capability<"shell", per_call::no_approval, brings<>, forbids_any<>> {};
struct fake_label {
  static constexpr std::string_view name = "untrusted";
};
struct mislabelled : basic_capability<"feed", per_call::no_approval, brings<fake_label>, forbids_any<>> {};
struct silent {
  static constexpr std::string_view name = "silent";
};
struct implies_a_capability : basic_capability<"wide", per_call::approval, brings<>, forbids_any<>> {
  using implies = cap::network;
};
struct holds_a_number {
  static constexpr auto capabilities = boost::hana::make_set(boost::hana::type_c<int>);
};
struct chatty : role::scout {
  static constexpr std::string_view name = "two words";
  using lifts = labels<label::untrusted>;
};
struct exactly_two : approval::ask {
  static bool is_enough(name_list signers) { return signers.size() == 2; }
};
struct anyone : approval::deny {
  static bool is_enough(name_list /*signers*/) { return true; }
};
struct upside_down : isolation::snapshot {
  static constexpr bool live = true;
};

} // namespace

TEST_CASE("the built-in policies keep their laws") {
  for_each_policy<all_roles, type_list<authority<cap::modify, cap::network>>, type_list<isolation::draft>>(
      []<class Policy> { CHECK(policy_laws<Policy>().empty()); });
  for_each_policy<type_list<role::lead>, type_list<authority<>>, all_isolations,
                  type_list<approval::allow<cap::network>>>(
      []<class Policy> { CHECK(policy_laws<Policy>().empty()); });
}

TEST_CASE("the laws name what a user's type gets wrong") {
  CHECK(capability_laws<impostor>() == strings{"no two capabilities share a name"});
  CHECK(capability_laws<own_shell>() == strings{"no two capabilities share a name"});
  CHECK(capability_laws<mislabelled>() == strings{"no two labels share a name"});
  CHECK(authority_laws<authority<silent>>() ==
        strings{"a capability publicly states `needs_approval`, `brings` and `forbids`"});
  CHECK(authority_laws<authority<implies_a_capability>>() ==
        strings{"`implies` is a public authority, and `resource` is a public type"});
  CHECK(authority_laws<holds_a_number>() ==
        strings{"each member of an authority is a capability, as a `hana::type`"});
  CHECK(role_laws<chatty>() == strings{"a name is 1 to 64 letters, digits, _ and -",
                                       "a role that lifts labels has a report with no free text"});
  CHECK(approval_laws<exactly_two>() == strings{"one more signer never makes too few"});
  CHECK(approval_laws<anyone>() == strings{"an approval that counts signers asks", "nobody is not enough"});
  CHECK_THAT(isolation_laws<upside_down>().at(0), has("`live` implies"));
  CHECK_THAT(limits_laws<limits<0>>().at(0), has("at least 1"));
  CHECK((capability_laws<int>().size() == 1 && authority_laws<int>().size() == 1 &&
         role_laws<int>().size() == 1));
}
