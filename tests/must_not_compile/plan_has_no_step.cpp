#include "cast.hpp"

int main() {
  declare::plan(declare::step<"a", scout>("Look."),
                either_text(42, (declare::step<"b", scout>(std::string_view("Look.")))));
}
