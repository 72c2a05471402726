#include "expectations.hpp"
#include "support/catch.hpp"

#include <remit/remit.hpp>
#include <remit/testing/policies.hpp>

using namespace remit;
using namespace remit::testing;

namespace {

std::string letters_of(std::size_t subset) {
  std::string held;
  for (std::size_t bit = 0; bit < expected::letters.size(); ++bit)
    if (((subset >> bit) & 1U) != 0) held += expected::letters[bit];
  return held;
}

/// Holds two verdicts on a policy in one place: that of the function that users call, and that of the rules.
struct finding {
  bool compiles = false;
  std::string_view broken;
};

template <class P>
concept compiles_as_root = requires { typename std::type_identity<decltype(agent<P>())>; };
template <class P>
concept compiles_as_child = requires { typename std::type_identity<decltype(child<P>())>; };

constexpr std::size_t per_role = std::size_t{64} * 4 * 4;

template <class Role>
constexpr auto findings = [] {
  std::array<std::array<finding, 2>, per_role> all{};
  std::size_t at = 0;
  for_each_policy<type_list<Role>>([&]<class P> {
    all[at++] = {finding{compiles_as_root<P>, broken_rule<P>},
                 finding{compiles_as_child<P>, broken_rule_as_child<P>}};
  });
  return all;
}();

template <class... Roles>
auto by_role(type_list<Roles...> /*each*/) {
  return std::array{&findings<Roles>...};
}

template <class Authority, class Approval = approval::deny>
using parent = policy<role::lead, Authority, isolation::checkout, Approval>;
template <class Authority, class Approval = approval::deny>
using kid = policy<role::lead, Authority, isolation::worktree, Approval>;

template <class Parent, class... Authorities>
consteval auto commands(type_list<Authorities...> /*each*/) {
  return std::array{rule::children_within_parent<Parent, place::root, outline::member<kid<Authorities>>>...};
}
template <class... Authorities>
consteval auto who_commands(type_list<Authorities...> each) {
  return std::array{commands<parent<Authorities>>(each)...};
}

template <class Above, class... Approvals>
std::string hands_down(type_list<Approvals...> /*each*/) {
  using above = parent<authority<cap::dispatch>, Above>;
  return {(legal_child<kid<authority<>, Approvals>> &&
                   legal_root<above, outline::member<kid<authority<>, Approvals>>>
               ? 'y'
               : '-')...};
}
template <class... Approvals>
strings who_hands_down(type_list<Approvals...> each) {
  return {hands_down<Approvals>(each)...};
}

template <class... Authorities>
consteval auto who_can_use(type_list<Authorities...> /*each*/) {
  return std::array{std::array{legal_root<parent<Authorities>, tools::reading_t::outline>,
                               legal_root<parent<Authorities>, tools::editing_t::outline>,
                               legal_root<parent<Authorities>, outline::member<kid<authority<>>>>}...};
}

} // namespace

TEST_CASE(
    "each combination of the built-in policies is accepted or refused as documented, as root and as child") {
  auto const matrix = by_role(all_roles{});
  for (std::size_t cell = 0; cell < matrix.size() * per_role; ++cell) {
    auto const& role = expected::roles.at(cell / per_role);
    auto const held = letters_of(cell / 16 % 64);
    auto const& isolation = expected::isolations.at(cell / 4 % 4);
    auto const& approval = expected::approvals.at(cell % 4);
    for (bool const is_child : {false, true}) {
      auto const wanted = expected::first_broken(is_child, role, held, isolation, approval);
      auto const& found = matrix.at(cell / per_role)->at(cell % per_role).at(is_child ? 1 : 0);
      CAPTURE(role.name, held, isolation.name, approval.name, is_child);
      CHECK(found.compiles == wanted.empty());
      CHECK(std::string(found.broken) == std::string(wanted));
    }
  }
}

TEST_CASE("a child's authority must lie within its parent's") {
  static constexpr auto matrix = who_commands(all_authorities{});
  for (std::size_t above = 0; above < 64; ++above) {
    auto most = letters_of(above);
    if (most.find('m') != std::string::npos) most += 'd';
    for (std::size_t below = 0; below < 64; ++below) {
      CAPTURE(most, letters_of(below));
      CHECK(matrix.at(above).at(below) == expected::fits(letters_of(below), most));
    }
  }
}

TEST_CASE("a child's approval must lie within its parent's") {
  CHECK(who_hands_down(all_approvals{}) ==
        strings(expected::approval_handed_down.begin(), expected::approval_handed_down.end()));
}

TEST_CASE("the built-in tools and a child each need their capabilities") {
  static constexpr auto matrix = who_can_use(all_authorities{});
  for (std::size_t subset = 0; subset < 64; ++subset) {
    auto const held = letters_of(subset);
    auto const any = [&](char const* letters) { return held.find_first_of(letters) != std::string::npos; };
    CAPTURE(held);
    CHECK(matrix.at(subset) == std::array{any("r"), any("r") && any("dm"), any("s")});
  }
}
