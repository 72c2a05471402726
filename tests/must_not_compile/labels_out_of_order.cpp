#include "cast.hpp"

using first = either<forbids_any<label::untrusted>, brings<>>;
using second = either<brings<>, forbids_any<label::untrusted>>;
struct pay : basic_capability<"pay", per_call::approval, first, second> {};

int main() {}
