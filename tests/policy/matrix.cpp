#include "expectations.hpp"
#include "support/catch.hpp"

#include <remit/remit.hpp>

#include <tuple>

using namespace remit;

namespace {

template <class... Types>
struct list {};

using roles = list<role::scout, role::analyst, role::reviewer, role::editor, role::lead>;
using isolations = list<isolation::snapshot, isolation::draft, isolation::worktree, isolation::checkout>;
using approvals = list<approval::deny, approval::ask, approval::allow_checks, approval::allow_all>;

/// Every subset of the capabilities: subset `n` has those whose bits are set in `n`.
template <class Cap, class... Held>
authority<Held..., Cap> with(authority<Held...>);
template <class... Subsets>
list<Subsets...> subsets(list<Subsets...>, list<>);
template <class... Subsets, class Cap, class... Rest>
auto subsets(list<Subsets...> /*so_far*/, list<Cap, Rest...> /*to_add*/) {
  return decltype(subsets(list<Subsets..., decltype(with<Cap>(Subsets{}))...>{}, list<Rest...>{})){};
}
using authorities =
    decltype(subsets(list<authority<>>{},
                     list<cap::read, cap::draft, cap::modify, cap::execute, cap::network, cap::dispatch>{}));

std::string letters_of(std::size_t subset) {
  std::string held;
  for (std::size_t bit = 0; bit < expected::letters.size(); ++bit)
    if (((subset >> bit) & 1U) != 0) held += expected::letters[bit];
  return held;
}

/// What a policy gets in one place: from the function that users call, and from each rule.
struct finding {
  bool compiles, no_modify, no_approve, within_role, isolation_fits;

  [[nodiscard]] std::string first_broken() const {
    if (!no_modify) return "a child cannot modify";
    if (!no_approve) return "a child cannot approve";
    if (!within_role) return "exceeds its role";
    return isolation_fits ? "" : "isolation does not fit";
  }
};

template <class P>
concept compiles_as_root = requires { typename std::type_identity<decltype(agent<P>())>; };
template <class P>
concept compiles_as_child = requires { typename std::type_identity<decltype(child<P>())>; };

template <class P>
constexpr std::array<finding, 2> findings{
    finding{compiles_as_root<P>, true, true, rule::authority_within_role<P>,
            rule::isolation_fits<P, place::root>},
    finding{compiles_as_child<P>, rule::child_does_not_modify<P>, rule::child_does_not_approve<P>,
            rule::authority_within_role<P>, rule::isolation_fits<P, place::child>}};

template <class Role, class Isolation, class Approval, class... Authorities>
consteval auto by_authority(list<Authorities...> /*each*/) {
  return std::array{findings<policy<Role, Authorities, Isolation, Approval>>...};
}
template <class Role, class Isolation, class... Approvals>
consteval auto by_approval(list<Approvals...> /*each*/) {
  return std::array{by_authority<Role, Isolation, Approvals>(authorities{})...};
}
template <class Role, class... Isolations>
consteval auto by_isolation(list<Isolations...> /*each*/) {
  return std::array{by_approval<Role, Isolations>(approvals{})...};
}
template <class... Roles>
consteval auto by_role(list<Roles...> /*each*/) {
  return std::array{by_isolation<Roles>(isolations{})...};
}

template <class Authority, class Approval = approval::deny>
using parent = policy<role::lead, Authority, isolation::checkout, Approval>;
template <class Authority, class Approval = approval::deny>
using kid = policy<role::lead, Authority, isolation::worktree, Approval>;

template <class Parent, class... Authorities>
consteval auto commands(list<Authorities...> /*each*/) {
  return std::array{rule::children_within_parent<Parent, place::root, outline::member<kid<Authorities>>>...};
}
template <class... Authorities>
consteval auto who_commands(list<Authorities...> each) {
  return std::array{commands<parent<Authorities>>(each)...};
}

template <class Above, class... Approvals>
std::string hands_down(list<Approvals...> /*each*/) {
  using above = parent<authority<cap::dispatch>, Above>;
  return {(legal_child<kid<authority<>, Approvals>> &&
                   legal_root<above, outline::member<kid<authority<>, Approvals>>>
               ? 'y'
               : '-')...};
}
template <class... Approvals>
strings who_hands_down(list<Approvals...> each) {
  return {hands_down<Approvals>(each)...};
}

template <class... Authorities>
consteval auto who_can_use(list<Authorities...> /*each*/) {
  return std::array{std::array{legal_root<parent<Authorities>, tools::reading_t::outline>,
                               legal_root<parent<Authorities>, tools::editing_t::outline>,
                               legal_root<parent<Authorities>, outline::member<kid<authority<>>>>}...};
}

} // namespace

TEST_CASE("every combination of the built-in policies, as root and as child") {
  static constexpr auto matrix = by_role(roles{});
  std::size_t checked = 0;
  for (std::size_t cell = 0; cell < std::size_t{5} * 4 * 4 * 64 * 2; ++cell) {
    auto const [role, isolation, approval, subset, place] =
        std::tuple{cell / 2048, cell / 512 % 4, cell / 128 % 4, cell / 2 % 64, cell % 2};
    auto const& rows = std::tie(expected::roles.at(role), expected::isolations.at(isolation),
                                expected::approvals.at(approval));
    auto const held = letters_of(subset);
    auto const wanted = expected::first_broken(place == 1, get<0>(rows), held, get<1>(rows), get<2>(rows));
    auto const& found = matrix.at(role).at(isolation).at(approval).at(subset).at(place);
    CAPTURE(get<0>(rows).name, get<1>(rows).name, get<2>(rows).name, held, place);
    CHECK(found.compiles == wanted.empty());
    CHECK(found.first_broken() == std::string(wanted));
    checked += found.compiles ? 1 : 0;
  }
  CHECK(checked > 0);
}

TEST_CASE("every authority under every other") {
  static constexpr auto matrix = who_commands(authorities{});
  for (std::size_t above = 0; above < 64; ++above) {
    auto most = letters_of(above);
    if (most.find('m') != std::string::npos) most += 'd';
    for (std::size_t below = 0; below < 64; ++below) {
      CAPTURE(most, letters_of(below));
      CHECK(matrix.at(above).at(below) == expected::fits(letters_of(below), most));
    }
  }
}

TEST_CASE("every approval under every other") {
  CHECK(who_hands_down(approvals{}) ==
        strings(expected::approval_handed_down.begin(), expected::approval_handed_down.end()));
}

TEST_CASE("every authority with the built-in tools, and with a child") {
  static constexpr auto matrix = who_can_use(authorities{});
  for (std::size_t subset = 0; subset < 64; ++subset) {
    auto const held = letters_of(subset);
    auto const any = [&](char const* letters) { return held.find_first_of(letters) != std::string::npos; };
    CAPTURE(held);
    CHECK(matrix.at(subset) == std::array{any("r"), any("r") && any("dm"), any("s")});
  }
}
