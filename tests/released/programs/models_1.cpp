#include <remit/http/models.hpp>
#include <remit/remit.hpp>
using namespace remit;

struct scout : policy<role::scout, authority<cap::read>, isolation::snapshot, approval::deny> {};
struct lead : policy<role::lead, authority<cap::read, cap::dispatch>, isolation::snapshot, approval::deny> {};

int main() {
  auto const strong = http::anthropic({.model = "STRONG", .traits = {200'000, token_prices{5, 25, 0.5, 6.25}}});
  auto const local = http::openai_chat({.model = "CHEAP", .base_url = "http://127.0.0.1:8080/v1", .traits = {32'768, token_prices{}}});

  auto const team = agent<lead>(tools::reading, child<scout>(tools::reading));
  auto const result = team.run(model_router{strong, {{"scout", local}}},
                               {.instruction = "Explain the build", .budget = {.cost = 2.0}, .schedule = schedule::eager});
  return result.status == agent_status::completed ? 0 : 1;
}
