#include "cast.hpp"

struct count {
  BOOST_HANA_DEFINE_STRUCT(count, (int, found));
};
struct counter : role::scout {
  using report = either<path_args, count>;
  using lifts = labels<label::private_data>;
};
struct helper : policy<counter, authority<cap::read>, isolation::snapshot, approval::deny> {};

int main() { agent<lead<>>(child<helper>(tools::reading)); }
