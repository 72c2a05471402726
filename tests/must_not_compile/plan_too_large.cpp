#include "cast.hpp"

struct top : lead<authority<cap::read, cap::dispatch>, approval::deny, either<limits<1>, limits<2>>> {};

void run(testing::scripted_model& model) {
  agent<top>(child<scout>())
      .open({})
      .dispatch(model, declare::plan(declare::step<"a", scout>("Look."), declare::step<"b", scout>("Look.")));
}
