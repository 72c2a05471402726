#include <remit/agent_files/agent_files.hpp>
#include <remit/remit.hpp>
#include <remit/testing/scratch_repository.hpp>

#include <cassert>
using namespace remit;

struct scout : policy<role::scout, authority<cap::read>, isolation::snapshot, approval::deny> {};
struct lead : policy<role::lead, authority<cap::read, cap::dispatch>, isolation::snapshot, approval::deny> {};

int main() {
  testing::scratch_repository const repo{{".claude/agents/sql.md", "---\ntools: Grep, Write\n---\nYou audit SQL.\n"}};
  auto const compiled = agent<lead>(child<scout>(tools::reading));
  auto const found = load_roles({.repository = repo.path(), .user = false}, compiled.manifest());
  assert(found.notes.at(0) == "dropped the tool Write from .claude/agents/sql.md");
  auto const team = compiled.with_roles(found.roles);
}
