#pragma once

#include <remit/remit.hpp>

/// The command's agents. Flags choose the approver and lower the limits; nothing at run time widens these.
namespace cli {

using namespace remit;

struct ceilings : limits<> {
  static constexpr std::size_t children = 4096;
  static constexpr std::size_t child_steps = 1000;
  static constexpr std::size_t transaction_steps = 256;
  static constexpr std::size_t root_steps = 100'000;
  static constexpr std::size_t agents = 1'000'000;
};

template <class Role>
struct reader : policy<Role, authority<cap::read>, isolation::snapshot, approval::deny> {};

struct lead : policy<role::lead, authority<cap::read, cap::modify, cap::dispatch>, isolation::checkout,
                     approval::ask, ceilings> {};

/// The root of a run on a revision, which has no checkout to change.
struct revision_lead
    : policy<role::lead, authority<cap::read, cap::dispatch>, isolation::snapshot, approval::deny, ceilings> {
};

template <class Root>
auto team_under(auto const& root_tools) {
  return agent<Root>(root_tools, child<reader<role::scout>>(tools::reading),
                     child<reader<role::analyst>>(tools::reading),
                     child<reader<role::reviewer>>(tools::reading));
}

inline auto checkout_team() { return team_under<lead>(tools::editing); }
inline auto revision_team() { return team_under<revision_lead>(tools::reading); }

} // namespace cli
