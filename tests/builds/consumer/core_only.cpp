#include <remit/core/text.hpp>

int main() { return remit::printable("\r") == "\\r" ? 0 : 1; }
