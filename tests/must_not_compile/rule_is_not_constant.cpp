#include "cast.hpp"

struct anything {
  static constexpr sentence text = "anything";
  static constexpr bool allows(agent_facts const&) { return true; }
};
struct late : anything {
  static bool allows(agent_facts const&) { return true; }
};

int main() { agent<lead<>>(enforce<either<late, anything>>); }
