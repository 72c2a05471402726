#include "cast.hpp"

struct twin : label::private_data {};
struct feed : basic_capability<"feed", per_call::no_approval, brings<either<twin, label::private_data>>,
                               forbids_any<>> {};

int main() { agent<lead<authority<cap::read, feed>>>(); }
