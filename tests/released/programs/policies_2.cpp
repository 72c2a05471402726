#include <remit/remit.hpp>
#include <remit/testing/scratch_repository.hpp>
#include <remit/testing/scripted_model.hpp>

#include <cassert>
using namespace remit;

struct tracker {
  std::atomic<int> filed = 0;
};

struct file_tickets {
  static constexpr std::string_view name = "file_tickets";
  static constexpr bool needs_approval = true;
  using brings = labels<>;  // The changelog's upgrade step
  using forbids = labels<>; // adds these two lines.
  using resource = tracker;
};

struct triager : policy<role::extended<role::analyst, file_tickets>, authority<cap::read, file_tickets>,
                        isolation::snapshot, approval::ask> {};

int main() {
  auto file = tool("file_ticket", "File a ticket", [](handle<file_tickets>& tickets) { return ++tickets->filed; });

  testing::scratch_repository const repo;
  tracker tickets;
  agent<triager>(tools::reading, file)
      .run(testing::scripted_model({{"root", {testing::call("file_ticket"), "Filed."}}}),
           {.repository = repo.path(), .instruction = "Triage.", .approver = approve_everything},
           provide<file_tickets>(tickets));
  assert(tickets.filed == 1);
}
