#include "cast.hpp"

struct stranger : scout {};

void run(testing::scripted_model& model) {
  agent<lead<>>(child<scout>())
      .open({})
      .dispatch(model, declare::plan(declare::step<"a", either<stranger, scout>>("Look.")));
}
