#include "cast.hpp"

int main() { agent<lead<>>(either<scout, tools::reading_t>{}); }
