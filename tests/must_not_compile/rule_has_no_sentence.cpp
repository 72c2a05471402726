#include "cast.hpp"

struct mute {
  static constexpr bool allows(agent_facts const&) { return true; }
};
struct anything : mute {
  static constexpr sentence text = "anything";
};

int main() { agent<lead<>>(enforce<either<mute, anything>>); }
