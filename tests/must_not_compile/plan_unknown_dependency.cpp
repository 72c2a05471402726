#include "cast.hpp"

int main() {
  declare::plan(declare::step<"a", scout>("Look."),
                declare::step<"b", scout, either_text("ghost", "a")>("Look."));
}
