#include "cast.hpp"

struct loner : lead<authority<cap::read, cap::network>, either<approval::allow_all, approval::ask>> {};

int main() {
  agent<loner>(tools::reading, tool("post", "", [](handle<cap::network>&) {}));
}
