#include "cast.hpp"

using forbidden = either<forbids_any<label::private_data, label::untrusted>,
                         forbids_all<label::private_data, label::untrusted>>;
struct post : basic_capability<"post", per_call::no_approval, brings<>, forbidden> {};
struct poster : lead<authority<cap::read, post>> {};

int main() {
  agent<poster>(tools::reading, tool("post", "", [](handle<post>&) {}));
}
