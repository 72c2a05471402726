#include "cast.hpp"

int main() { declare::plan(declare::step<either_text("../a", "a"), scout>("Look.")); }
