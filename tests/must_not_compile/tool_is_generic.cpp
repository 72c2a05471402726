#include "cast.hpp"

int main() {
  auto generic = [](auto&) {};
  auto exact = [](workspace<cap::read>&) {};
  agent<lead<>>(tool("look", "", either<decltype(generic), decltype(exact)>{}));
}
