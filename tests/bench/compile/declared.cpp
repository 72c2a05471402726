// A team of AGENTS children, each with a policy, a role and a report type of its own, in a declared chain.
#include <remit/remit.hpp>
#include <remit/testing/scripted_model.hpp>
using namespace remit;

template <std::size_t N>
constexpr char id[] = {'a', static_cast<char>('0' + (N / 10)), static_cast<char>('0' + (N % 10)), 0};

template <std::size_t N>
struct finding {
  BOOST_HANA_DEFINE_STRUCT(finding, (std::string, path));
};
template <std::size_t N>
struct finder : role::scout {
  static constexpr std::string_view name = id<N>;
  using report = finding<N>;
};
template <std::size_t N>
struct member : policy<finder<N>, authority<cap::read>, isolation::snapshot, approval::deny> {};
struct lead : policy<role::lead, authority<cap::read, cap::modify, cap::dispatch>, isolation::checkout,
                     approval::allow_all, limits<AGENTS>> {};

template <std::size_t... N>
auto run(testing::scripted_model& model, std::index_sequence<N...>) {
  auto const plan = declare::plan(
      declare::step<id<0>, member<0>>("Start."),
      declare::step<id<N + 1>, member<N + 1>, id<N>>([](finding<N> const& found) { return found.path; })...);
  return agent<lead>(tools::editing, child<member<0>>(tools::reading),
                     child<member<N + 1>>(tools::reading)...)
      .open({})
      .dispatch(model, plan)
      .agents;
}

std::vector<agent_result> run(testing::scripted_model& model) {
  return run(model, std::make_index_sequence<AGENTS - 1>{});
}
