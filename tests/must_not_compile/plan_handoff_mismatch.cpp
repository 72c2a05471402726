#include "cast.hpp"

struct finder : role::scout {
  using report = path_args;
};
struct typed : policy<finder, authority<cap::read>, isolation::snapshot, approval::deny> {};

int main() {
  declare::plan(declare::step<"find", either<scout, typed>>("Look."),
                declare::step<"check", scout, "find">([](path_args const& found) { return found.path; }));
}
