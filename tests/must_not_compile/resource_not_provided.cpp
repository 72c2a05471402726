#include "cast.hpp"

struct counter {
  static constexpr std::string_view name = "counter";
  using resource = int;
};
struct other : counter {};

void run(testing::scripted_model& model, int& count) {
  auto next = tool("next", "", [](handle<counter>& number) { return *number; });
  agent<lead<authority<counter>>>(next).run(model, {}, provide<either<other, counter>>(count));
}
