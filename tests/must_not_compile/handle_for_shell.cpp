#include "cast.hpp"

int main() {
  tool("run", "", [](either<handle<cap::shell>, workspace<cap::shell>>&) {});
}
