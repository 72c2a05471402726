#include "cast.hpp"

template <class... Parts>
  requires legal_root<lead<>, Parts...>
void accept() {}

int main() { accept<either<scout, outline::member<scout>>>(); }
