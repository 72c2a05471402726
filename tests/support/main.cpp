// Catch2 3 ships its main function in a library; 2 makes it here.
#if REMIT_CATCH_VERSION < 3
#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
#endif
