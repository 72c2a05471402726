#include <remit/http/models.hpp>
#include <remit/remit.hpp>
#include <remit/remote/workers.hpp>
using namespace remit;

struct scout : policy<role::scout, authority<cap::read>, isolation::snapshot, approval::deny> {};
struct lead : policy<role::lead, authority<cap::read, cap::dispatch>, isolation::snapshot, approval::deny> {};

int main(int argc, char** /*argv*/) {
  auto const team = agent<lead>(tools::reading, child<scout>(tools::reading));
  auto const model = http::openai_responses({.model = "MODEL"});
  remote::broker_settings const broker{.url = "nats://127.0.0.1:4222"};
  if (argc > 1)
    remote::serve(team, model, {.broker = broker, .repository = "."});
  else
    team.run(model, {.instruction = "Map this project", .workers = remote::pool(broker)});
}
