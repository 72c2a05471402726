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

/// What a reader's commands write is dropped.
template <class Role>
struct reader
    : policy<Role, authority<cap::read, cap::shell>, isolation::worktree, approval::allow<cap::shell>> {};

struct editor : policy<role::editor, authority<cap::read, cap::draft, cap::execute, cap::shell>,
                       isolation::worktree, approval::allow<cap::execute, cap::shell>> {};

struct lead
    : policy<role::lead, authority<cap::read, cap::modify, cap::execute, cap::shell, cap::dispatch, cap::mcp>,
             isolation::checkout, approval::ask, ceilings> {};

/// This is the root under `--patch-only`. It cannot touch the checkout.
struct drafting_lead
    : policy<role::lead, authority<cap::read, cap::draft, cap::execute, cap::shell, cap::dispatch, cap::mcp>,
             isolation::worktree, approval::ask, ceilings> {};

/// These are the agents of a run on a revision, which has no checkout to change or to run a command in.
template <class Role>
struct revision_reader : policy<Role, authority<cap::read>, isolation::snapshot, approval::deny> {};

struct revision_lead : policy<role::lead, authority<cap::read, cap::dispatch, cap::mcp>, isolation::snapshot,
                              approval::ask, ceilings> {};

template <class Policy>
auto child_with(auto const&... more) {
  return child<Policy>(tools::reading, tools::history, more...);
}

template <class Root>
auto checkout_team(auto const&... more) {
  return agent<Root>(
      tools::editing, tools::history, tools::shell, child_with<reader<role::scout>>(tools::shell),
      child_with<reader<role::analyst>>(tools::shell), child_with<reader<role::reviewer>>(tools::shell),
      child_with<editor>(tools::editing, tools::shell), more...);
}

/// Calls `use` with the children of a run on a revision.
auto with_revision_readers(auto use) {
  return use(child_with<revision_reader<role::scout>>(), child_with<revision_reader<role::analyst>>(),
             child_with<revision_reader<role::reviewer>>());
}

/// Calls `use` with the team for these flags. Only its root gets the `servers`' tools.
auto with_team(bool patch_only, bool on_revision, toolset<cap::mcp> const& servers, auto use) {
  if (patch_only) return use(checkout_team<drafting_lead>(servers));
  if (!on_revision) return use(checkout_team<lead>(servers));
  return with_revision_readers([&](auto const&... readers) {
    return use(agent<revision_lead>(tools::reading, tools::history, servers, readers...));
  });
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
