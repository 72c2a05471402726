#include "cast.hpp"

struct twin : label::private_data {};
struct feed {
  static constexpr std::string_view name = "feed";
  using brings = labels<either<twin, label::private_data>>;
};

int main() { agent<lead<authority<cap::read, feed>>>(); }
