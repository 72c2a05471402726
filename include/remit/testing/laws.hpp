#pragma once

#include <remit/core/detail/strings.hpp>
#include <remit/policy/rules.hpp>
#include <remit/tool/codec.hpp>

#include <string>
#include <vector>

/// These functions check the laws of each policy concept on your own types. Each function returns the laws
/// that the type breaks, so a test asserts that the result is empty.
namespace remit {
namespace detail {

struct law_report {
  std::vector<std::string> broken;

  void expect(bool kept, std::string_view law) {
    if (!kept && !contains(broken, law)) broken.emplace_back(law);
  }

  void add(std::vector<std::string> const& more) {
    for (auto const& law : more) expect(false, law);
  }

  /// Names reach models, logs and manifests, and are how values tell types apart.
  template <class... Types>
  void expect_names(type_list<Types...> /*each*/, std::string_view what) {
    expect((is_plain_name(Types::name) && ...), "a name is 1 to 64 letters, digits, _ and -");
    expect(names_differ(type_list<Types...>{}), cat("no two ", what, " share a name"));
  }
};

template <class... Caps>
void check_capabilities(authority<Caps...> /*held*/, law_report& report) {
  report.expect_names(type_list<Caps...>{}, "capabilities");
  report.expect_names(labels_of(authority<Caps...>{}), "labels");
  report.expect((states_its_protection<Caps> && ...),
                "a capability publicly states `needs_approval`, `brings` and `forbids`");
  report.expect(((well_formed_capability<Caps> || !states_its_protection<Caps>) && ...),
                "`implies` is a public authority, and `resource` is a public type");
}

template <class Member>
concept names_a_capability = capability<typename Member::type>;

struct are_capabilities {
  template <class... Members>
  std::bool_constant<(names_a_capability<Members> && ...)> operator()(Members... /*unused*/) const {
    return {};
  }
};

} // namespace detail

namespace testing {

/// An authority's capabilities are checked beside the built-in ones, with which they will share a team.
template <class Authority>
std::vector<std::string> authority_laws() {
  detail::law_report report;
  report.expect(authority_policy<Authority>,
                "an authority has `capabilities`, a Hana set of capability types");
  if constexpr (authority_policy<Authority>) {
    constexpr bool has_only_capabilities =
        decltype(boost::hana::unpack(Authority::capabilities, detail::are_capabilities{}))::value;
    report.expect(has_only_capabilities, "each member of an authority is a capability, as a `hana::type`");
    using built_in = authority<cap::read, cap::modify, cap::execute, cap::network, cap::dispatch, cap::shell>;
    if constexpr (has_only_capabilities)
      detail::check_capabilities(detail::closure<detail::united<Authority, built_in>>{}, report);
  }
  return report.broken;
}

template <class Cap>
std::vector<std::string> capability_laws() {
  if constexpr (capability<Cap>)
    return authority_laws<authority<Cap>>();
  else
    return {"a capability has a constant `name`"};
}

template <class Role>
std::vector<std::string> role_laws() {
  detail::law_report report;
  report.expect(role_policy<Role>, "a role has `name`, `prompt`, `ceiling` and `report`");
  if constexpr (role_policy<Role>) {
    report.expect_names(type_list<Role>{}, "roles");
    report.expect(!std::string_view(Role::prompt).empty(), "a role's prompt is not empty");
    report.expect(std::same_as<typename Role::report, free_report> ||
                      detail::has_codec<typename Role::report>,
                  "a report has a JSON form");
    report.expect(detail::well_formed_role<Role>,
                  "`lifts` is public `labels`, and `reviews` is a public constant");
    report.expect(rule::lift_is_sound<Role>, "a role that lifts labels has a report with no free text");
    if constexpr (authority_policy<typename Role::ceiling>)
      report.add(authority_laws<typename Role::ceiling>());
  }
  return report.broken;
}

template <class Isolation>
std::vector<std::string> isolation_laws() {
  detail::law_report report;
  report.expect(isolation_policy<Isolation>,
                "an isolation has `name`; and `live` implies `runnable`, which implies `editable`");
  if constexpr (isolation_policy<Isolation>) report.expect_names(type_list<Isolation>{}, "isolations");
  return report.broken;
}

/// `is_enough` is tried on every subset of `people`, of whom there are at most 16.
template <class Approval>
std::vector<std::string> approval_laws(std::vector<std::string_view> const& people = {"a", "b", "c", "d"}) {
  detail::law_report report;
  report.expect(approval_policy<Approval>, "an approval has `name`, `asks` and `grants`");
  if constexpr (approval_policy<Approval>) {
    report.expect_names(type_list<Approval>{}, "approvals");
    report.expect(detail::well_formed_approval<Approval>,
                  "`is_enough` is public and static, and takes a `name_list`");
    auto const& terms = detail::approval_facts_of<Approval>;
    if (terms.is_enough == nullptr) return report.broken;
    auto const enough = [&](std::size_t subset) {
      std::vector<std::string_view> signers;
      for (std::size_t at = 0; at < people.size(); ++at)
        if (((subset >> at) & 1U) != 0) signers.push_back(people[at]);
      return terms.is_enough(signers);
    };
    auto const count = std::min<std::size_t>(people.size(), 16);
    report.expect(terms.asks, "an approval that counts signers asks");
    report.expect(!enough(0), "nobody is not enough");
    for (std::size_t subset = 0; subset < std::size_t{1} << count; ++subset)
      for (std::size_t at = 0; at < count; ++at)
        report.expect(!enough(subset) || enough(subset | (std::size_t{1} << at)),
                      "one more signer never makes too few");
  }
  return report.broken;
}

template <class Limits>
std::vector<std::string> limits_laws() {
  detail::law_report report;
  report.expect(
      limits_policy<Limits>,
      "limits have `children`, `child_steps` and `transaction_steps`, each at least 1, and `depth`");
  if constexpr (limits_policy<Limits>)
    report.expect(detail::well_formed_limits<Limits>, "`root_steps` and `agents` are public constants");
  return report.broken;
}

/// Checks the laws of all five parts of a policy.
template <agent_policy Policy>
std::vector<std::string> policy_laws() {
  detail::law_report report;
  for (auto const& part : {role_laws<role_of<Policy>>(), authority_laws<authority_of<Policy>>(),
                           isolation_laws<isolation_of<Policy>>(), approval_laws<approval_of<Policy>>(),
                           limits_laws<limits_of<Policy>>()})
    report.add(part);
  return report.broken;
}

} // namespace testing
} // namespace remit
