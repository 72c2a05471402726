#include <remit/http/models.hpp>
#include <remit/mcp/server.hpp>
#include <remit/remit.hpp>
#include <remit/transaction/terminal_approver.hpp>
using namespace remit;

struct lead : policy<role::lead, authority<cap::read, cap::mcp>, isolation::snapshot, approval::ask> {};

int main() {
  mcp::server const tracker({.name = "tracker", .command = {"tracker-mcp", "--stdio"}});
  auto const team = agent<lead>(tools::reading, tracker.tools<cap::mcp>());
  team.run(http::openai_responses({.model = "MODEL"}), {.instruction = "Triage bug 7", .approver = terminal_approver()});
}
