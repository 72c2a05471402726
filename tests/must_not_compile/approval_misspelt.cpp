#include "cast.hpp"

struct spelt {
  static constexpr bool needs_approval = true;
};
struct misspelt {
  static constexpr bool needs_aproval = true;
};
struct pay : either<misspelt, spelt> {
  static constexpr std::string_view name = "pay";
  using brings = labels<>;
  using forbids = labels<>;
};

int main() {
  agent<lead<authority<pay>>>(tool("pay", "", [](handle<pay>&) {}));
}
