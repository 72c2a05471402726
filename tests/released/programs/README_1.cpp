#include <remit/http/models.hpp>
#include <remit/remit.hpp>
#include <remit/transaction/terminal_approver.hpp>
using namespace remit;

struct scout : policy<role::scout, authority<cap::read>, isolation::snapshot, approval::deny> {};
struct lead : policy<role::lead, authority<cap::read, cap::modify, cap::dispatch>, isolation::checkout, approval::ask> {};

struct path_args { BOOST_HANA_DEFINE_STRUCT(path_args, (std::string, path)); };

int main() {
  // The handle is the tool's authority, and the struct is its JSON Schema and its parser.
  auto lines = tool("count_lines", "Count the lines of a file",
      [](workspace<cap::read>& ws, path_args const& a) { return std::ranges::count(ws.read(a.path), '\n'); });

  auto team = agent<lead>(tools::editing, child<scout>(tools::reading, lines));
  auto result = team.run(http::openai_responses({.model = "MODEL"}),
                         {.repository = ".", .instruction = "Split the longest file", .approver = terminal_approver()});
  return result.status == agent_status::completed ? 0 : 1;
}
