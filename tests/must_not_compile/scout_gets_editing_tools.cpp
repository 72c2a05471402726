#include "cast.hpp"

int main() { agent<lead<>>(child<scout>(either<tools::editing_t, tools::reading_t>{})); }
