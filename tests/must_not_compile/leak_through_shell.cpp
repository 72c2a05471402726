#include "cast.hpp"

struct loner : lead<authority<cap::shell, cap::network>, either<approval::allow_all, approval::ask>> {};

int main() {
  agent<loner>(tools::shell, tool("post", "", [](handle<cap::network>&) {}));
}
