#include "cast.hpp"

int main() {
  declare::plan(declare::step<"first", scout>("Look."), declare::step<"hen", scout, "egg">("Look."),
                declare::step<"egg", scout, either_text("hen", "first")>("Look."));
}
