#include <remit/remit.hpp>
#include <remit/testing/scratch_repository.hpp>
#include <remit/testing/scripted_model.hpp>

#include <cassert>
using namespace remit;

enum class side { top, bottom };
constexpr auto enum_names(side) { return std::array{enum_name{side::top, "top"}, enum_name{side::bottom, "bottom"}}; }

struct stamp_args {
  BOOST_HANA_DEFINE_STRUCT(stamp_args, (std::vector<std::string>, paths), (side, where), (std::optional<int>, year));
  static constexpr std::array descriptions{field_note{"paths", "The files to stamp"}};
};

struct stamper : policy<role::lead, authority<cap::read, cap::modify>, isolation::checkout, approval::allow_all> {};

int main() {
  auto stamp = tool("stamp", "Add a year to files", [](workspace<cap::read, cap::draft>& files, stamp_args const& args) {
    auto const line = std::to_string(args.year.value_or(2027)) + '\n';
    for (auto const& path : args.paths)
      files.write(path, args.where == side::top ? line + files.read(path) : files.read(path) + line);
  });

  testing::scratch_repository const repo{{"a", "text\n"}};
  testing::scripted_model model({{"root", {testing::call("stamp", {{"paths", {"a", "missing"}}, {"where", "top"}}), "No."}}});
  agent<stamper>(stamp).run(model, {.repository = repo.path(), .instruction = "Stamp them."});
  assert(repo.read("a") == "text\n"); // The second read threw, so the first write was dropped.
}
