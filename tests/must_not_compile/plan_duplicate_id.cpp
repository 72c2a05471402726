#include "cast.hpp"

int main() {
  declare::plan(declare::step<"a", scout>("Look."), declare::step<either_text("a", "b"), scout>("Look."));
}
