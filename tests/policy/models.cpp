// Tests users' own models of each concept, and that the types cannot be bypassed.

#include "support/world.hpp"

#include <bit>

namespace {

struct billing : basic_capability<"billing", per_call::no_approval, brings<>, forbids_any<>> {};
struct admin : basic_capability<"admin", per_call::no_approval, brings<>, forbids_any<>> {
  using implies = authority<billing, cap::modify>;
};

struct auditor {
  static constexpr std::string_view name = "auditor";
  static constexpr std::string_view prompt = "You audit.";
  using ceiling = authority<cap::read, billing>;
  using report = free_report;
};

struct hand_made_authority {
  static constexpr auto capabilities =
      boost::hana::make_set(boost::hana::type_c<billing>, boost::hana::type_c<cap::read>);
};

struct frozen {
  static constexpr std::string_view name = "frozen";
  static constexpr bool editable = false, runnable = false, live = false;
};
struct lawless_isolation : frozen {
  static constexpr bool live = true;
};

struct allow_billing {
  static constexpr std::string_view name = "allow_billing";
  static constexpr bool asks = false;
  using grants = authority<billing>;
};

struct tight {
  static constexpr std::size_t children = 1, child_steps = 2, transaction_steps = 1, depth = 0;
};

struct own : policy<auditor, hand_made_authority, frozen, allow_billing, tight> {};

template <class Limits, class Authority = authority<cap::read, cap::dispatch>>
using manager = policy<role::lead, Authority, isolation::snapshot, approval::deny, Limits>;

struct disguised : lead {
  using authority_type = authority<cap::read>;
  using isolation_type = isolation::snapshot;
  using approval_type = approval::deny;
};
struct two_faced : lead, editor {};

using outline::member;
using leaf = member<reader<role::scout>>;
using deep = limits<4, 6, 8, 2>;

template <class T>
concept sealed =
    std::is_final_v<T> && !std::is_default_constructible_v<T> && !std::is_copy_constructible_v<T> &&
    !std::is_copy_assignable_v<T> && !std::is_aggregate_v<T> &&
    !requires(std::array<char, sizeof(T)> bytes) { std::bit_cast<T>(bytes); };

template <class Handle>
concept can_read = requires(Handle& files) {
  files.read("a");
  files.list();
  files.search({});
  files.diff();
  files.exists("a");
};
template <class Handle>
concept can_edit = requires(Handle& files) { files.write("a", "b"); } || requires(Handle& files) {
  files.remove("a");
} || requires(Handle& files) { files.replace("a", "b", "c"); };
template <class T>
concept commits = requires(session<lead>& run, T&& given) { run.commit(std::forward<T>(given)); };

} // namespace

TEST_CASE("users can model each concept") {
  STATIC_REQUIRE(legal_child<own, outline::uses<billing>>);
  STATIC_REQUIRE(
      legal_root<
          policy<role::lead, authority<admin, cap::read, cap::dispatch>, isolation::checkout, approval::ask>,
          member<own>>);
  STATIC_REQUIRE(!legal_root<manager<limits<>, authority<billing, cap::read, cap::dispatch>>, member<own>>);
  STATIC_REQUIRE(
      (!role_policy<billing> && !authority_policy<cap::read> && !isolation_policy<lawless_isolation>));
  STATIC_REQUIRE(
      (!approval_policy<frozen> && !limits_policy<limits<0>> && !capability<int> && !agent_policy<auditor>));
}

TEST_CASE("order and repeats do not matter in an authority, and implication is transitive") {
  STATIC_REQUIRE(
      (authority<cap::read, cap::modify, cap::read>{} == authority<cap::modify, cap::draft, cap::read>{}));
  STATIC_REQUIRE((authority<cap::draft>{} != authority<cap::modify>{}));
  STATIC_REQUIRE(holds<authority<admin>, cap::draft>);
  STATIC_REQUIRE(
      !rule::child_does_not_modify<policy<role::lead, authority<admin>, isolation::draft, approval::deny>>);
}

TEST_CASE("a role's ceiling can be extended") {
  using needs = authority<cap::read, cap::network>;
  STATIC_REQUIRE(!legal_child<policy<role::scout, needs, isolation::snapshot, approval::deny>>);
  STATIC_REQUIRE(
      legal_child<
          policy<role::extended<role::scout, cap::network>, needs, isolation::snapshot, approval::deny>>);
}

TEST_CASE("limits are inherited, and held at every depth") {
  using inheriting = manager<inherited_limits>;
  STATIC_REQUIRE(!legal_root<inheriting, member<inheriting, leaf>>);
  STATIC_REQUIRE(legal_root<manager<deep>, member<inheriting, leaf>>);
  STATIC_REQUIRE(!legal_root<manager<deep>, member<inheriting, member<inheriting, leaf>>>);
  STATIC_REQUIRE(!legal_root<manager<deep>, member<inheriting, member<manager<limits<5>>>>>);
  STATIC_REQUIRE(!legal_root<inheriting, member<manager<limits<4, 7>>>>);
  STATIC_REQUIRE(!legal_root<inheriting, member<manager<limits<4, 6, 9>>>>);
  STATIC_REQUIRE(!legal_root<inheriting, member<manager<deep>>>);
  STATIC_REQUIRE(!legal_child<manager<tight>, leaf>);
}

TEST_CASE("a derived struct cannot shadow its policy") {
  STATIC_REQUIRE(!legal_child<disguised>);
  STATIC_REQUIRE(!agent_policy<two_faced>);
}

TEST_CASE("handles and approvals cannot be built, copied, derived from or cast") {
  STATIC_REQUIRE((sealed<workspace<cap::read>> && sealed<workspace<cap::modify>> && sealed<handle<billing>>));
  STATIC_REQUIRE((sealed<transaction<stage::proposed>> && sealed<transaction<stage::approved>> &&
                  sealed<approval_answer>));
  STATIC_REQUIRE(!std::is_move_constructible_v<workspace<cap::read>>);
  STATIC_REQUIRE(!std::is_constructible_v<workspace<cap::modify>, workspace<cap::read>&>);
  STATIC_REQUIRE(!std::is_constructible_v<workspace<cap::modify>, detail::invocation&>);
  STATIC_REQUIRE(!std::is_constructible_v<transaction<stage::approved>, transaction<stage::guarded>>);
}

TEST_CASE("a handle has only the members that its capabilities give") {
  STATIC_REQUIRE((can_read<workspace<cap::read>> && !can_edit<workspace<cap::read>>));
  STATIC_REQUIRE((!can_read<workspace<cap::draft>> && can_edit<workspace<cap::draft>> &&
                  can_edit<workspace<cap::modify>>));
}

TEST_CASE("only an approved transaction that is moved in can be committed") {
  STATIC_REQUIRE(commits<transaction<stage::approved>>);
  STATIC_REQUIRE((!commits<transaction<stage::approved>&> && !commits<transaction<stage::guarded>>));
  STATIC_REQUIRE((!commits<transaction<stage::proposed>> && !commits<verdict> && !commits<bool>));
}
