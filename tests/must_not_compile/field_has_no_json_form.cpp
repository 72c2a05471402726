#include "cast.hpp"

using counter = either<int*, int>;
struct odd_args {
  BOOST_HANA_DEFINE_STRUCT(odd_args, (counter, count));
};

int main() {
  tool("odd", "", [](odd_args const&) {});
}
