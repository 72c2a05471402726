#include "cast.hpp"

void edit(session<either<scout, lead<>>>& run) { run.transact({{edit_step::delete_file("a")}}); }
