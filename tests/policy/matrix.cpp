#include "expectations.hpp"
#include "support/catch.hpp"

#include <remit/remit.hpp>
#include <remit/testing/policies.hpp>

using namespace remit;
using namespace remit::testing;

namespace {

std::string letters_of(std::size_t subset, std::string_view letters = expected::letters) {
  std::string held;
  for (std::size_t bit = 0; bit < letters.size(); ++bit)
    if (((subset >> bit) & 1U) != 0) held += letters[bit];
  return held;
}

// Each capability doubles the time that a grid takes to compile. So only the lead, whose ceiling hides no
// other rule, meets every authority. The other roles meet every one without the shell, and some with it.
using without_shell =
    subsets_of<cap::read, cap::draft, cap::modify, cap::execute, cap::network, cap::dispatch>;
using around_shell = subsets_of<cap::read, cap::draft, cap::execute, cap::shell>;

/// Holds two verdicts on a policy in one place: that of the function that users call, and that of the rules.
struct finding {
  bool compiles = false;
  std::string_view broken;
};

template <class P>
concept compiles_as_root = requires { typename std::type_identity<decltype(agent<P>())>; };
template <class P>
concept compiles_as_child = requires { typename std::type_identity<decltype(child<P>())>; };

template <class Role, class Authorities>
constexpr auto findings = [] {
  std::array<std::array<finding, 2>, Authorities::size * 4 * 4> all{};
  std::size_t at = 0;
  for_each_policy<type_list<Role>, Authorities>([&]<class P> {
    all[at++] = {finding{compiles_as_root<P>, broken_rule<P>},
                 finding{compiles_as_child<P>, broken_rule_as_child<P>}};
  });
  return all;
}();

/// Compares one role's findings, for the subsets of `letters`, with what is expected.
void check_role(std::string_view name, std::span<std::array<finding, 2> const> cells,
                std::string_view letters) {
  auto const& role = *std::ranges::find(expected::roles, name, &expected::row::name);
  REQUIRE(cells.size() == std::size_t{16} << letters.size());
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    auto const held = letters_of(cell / 16, letters);
    auto const& isolation = expected::isolations.at(cell / 4 % 4);
    auto const& approval = expected::approvals.at(cell % 4);
    for (bool const is_child : {false, true}) {
      auto const wanted = expected::first_broken(is_child, role, held, isolation, approval);
      auto const& found = cells[cell].at(is_child ? 1 : 0);
      CAPTURE(role.name, held, isolation.name, approval.name, is_child);
      CHECK(found.compiles == wanted.empty());
      CHECK(std::string(found.broken) == std::string(wanted));
    }
  }
}

template <class Authorities, class... Roles>
void check_roles(type_list<Roles...> /*each*/, std::string_view letters) {
  (check_role(Roles::name, findings<Roles, Authorities>, letters), ...);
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

template <class Authorities>
void check_children(std::string_view letters) {
  static constexpr auto matrix = who_commands(Authorities{});
  for (std::size_t above = 0; above < matrix.size(); ++above) {
    auto most = letters_of(above, letters);
    if (most.find('m') != std::string::npos) most += 'd';
    for (std::size_t below = 0; below < matrix.size(); ++below) {
      auto const held = letters_of(below, letters);
      CAPTURE(most, held);
      CHECK(matrix.at(above).at(below) == expected::fits(held, most));
    }
  }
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
                               legal_root<parent<Authorities>, tools::history_t::outline>,
                               legal_root<parent<Authorities>, tools::shell_t::outline>,
                               legal_root<parent<Authorities>, outline::member<kid<authority<>>>>}...};
}

} // namespace

TEST_CASE(
    "combinations of the built-in policies are accepted or refused as documented, as root and as child") {
  using with_ceilings = type_list<role::scout, role::analyst, role::reviewer, role::editor>;
  check_roles<all_authorities>(type_list<role::lead>{}, expected::letters);
  check_roles<without_shell>(with_ceilings{}, "rdmxns");
  check_roles<around_shell>(with_ceilings{}, "rdxh");
}

TEST_CASE("a child's authority must lie within its parent's") {
  check_children<without_shell>("rdmxns");
  check_children<around_shell>("rdxh");
}

TEST_CASE("a child's approval must lie within its parent's") {
  CHECK(who_hands_down(all_approvals{} + type_list<approval::allow<cap::shell>>{}) ==
        strings(expected::approval_handed_down.begin(), expected::approval_handed_down.end()));
}

TEST_CASE("the built-in tools and a child each need their capabilities") {
  static constexpr auto matrix = who_can_use(all_authorities{});
  for (std::size_t subset = 0; subset < matrix.size(); ++subset) {
    auto const held = letters_of(subset);
    auto const any = [&](char const* letters) { return held.find_first_of(letters) != std::string::npos; };
    CAPTURE(held);
    CHECK(matrix.at(subset) == std::array{any("r"), any("r") && any("dm"), any("r"), any("h"), any("s")});
  }
}
