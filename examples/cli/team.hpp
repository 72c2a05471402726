#pragma once

#include <remit/mcp/server.hpp>
#include <remit/remit.hpp>

#include <set>

/// These are the command's agents. Flags choose the approver and lower the limits; nothing at run time widens
/// these.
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

struct editor : policy<role::editor, authority<cap::read, cap::draft, cap::execute>, isolation::worktree,
                       approval::allow_checks> {};

struct lead : policy<role::lead, authority<cap::read, cap::modify, cap::execute, cap::dispatch, cap::mcp>,
                     isolation::checkout, approval::ask, ceilings> {};

/// This is the root under `--patch-only`. It cannot touch the checkout.
struct drafting_lead
    : policy<role::lead, authority<cap::read, cap::draft, cap::execute, cap::dispatch, cap::mcp>,
             isolation::worktree, approval::ask, ceilings> {};

/// This is the root of a run on a revision, which has no checkout to change.
struct revision_lead : policy<role::lead, authority<cap::read, cap::dispatch, cap::mcp>, isolation::snapshot,
                              approval::ask, ceilings> {};

template <class Root>
auto team_under(auto const&... parts) {
  return agent<Root>(child<reader<role::scout>>(tools::reading), child<reader<role::analyst>>(tools::reading),
                     child<reader<role::reviewer>>(tools::reading), parts...);
}

/// Calls `use` with the team for these flags. Only its root gets the `servers`' tools.
auto with_team(bool patch_only, bool on_revision, toolset<cap::mcp> const& servers, auto use) {
  if (patch_only)
    return use(team_under<drafting_lead>(tools::editing, servers, child<editor>(tools::editing)));
  if (on_revision) return use(team_under<revision_lead>(tools::reading, servers));
  return use(team_under<lead>(tools::editing, servers, child<editor>(tools::editing)));
}

inline json manifest_for(bool patch_only, bool on_revision) {
  return with_team(patch_only, on_revision, {}, [](auto const& team) { return team.manifest(); });
}

inline std::set<std::string> roles_in(json const& manifest) {
  std::set<std::string> roles;
  for (auto const& member : manifest["agents"]) roles.insert(member["role"].get<std::string>());
  return roles;
}

} // namespace cli
