// A root, a child and a tool of one's own.
#include <remit/remit.hpp>
#include <remit/testing/scripted_model.hpp>
using namespace remit;

struct scout : policy<role::scout, authority<cap::read>, isolation::snapshot, approval::deny> {};
struct lead : policy<role::lead, authority<cap::read, cap::modify, cap::dispatch>, isolation::checkout,
                     approval::ask> {};

struct path_args {
  BOOST_HANA_DEFINE_STRUCT(path_args, (std::string, path));
};

run_result run(testing::scripted_model& model) {
  auto lines =
      tool("count_lines", "Count the lines of a file", [](workspace<cap::read>& ws, path_args const& a) {
        return std::ranges::count(ws.read(a.path), '\n');
      });
  return agent<lead>(tools::editing, child<scout>(tools::reading, lines))
      .run(model, {.instruction = "Split the longest file"});
}
