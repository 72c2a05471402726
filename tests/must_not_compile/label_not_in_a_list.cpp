#include "cast.hpp"

struct feed {
  static constexpr std::string_view name = "feed";
  static constexpr bool needs_approval = false;
  using forbids = labels<>;
  using brings = either<label::untrusted, labels<label::untrusted>>;
};

int main() { agent<lead<authority<feed>>>(); }
