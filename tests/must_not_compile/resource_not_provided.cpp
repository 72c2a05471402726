#include "cast.hpp"

struct counter : basic_capability<"counter", per_call::no_approval, brings<>, forbids_any<>> {
  using resource = int;
};
struct other : counter {};

void run(testing::scripted_model& model, int& count) {
  auto next = tool("next", "", [](handle<counter>& number) { return *number; });
  agent<lead<authority<counter>>>(next).run(model, {}, provide<either<other, counter>>(count));
}
