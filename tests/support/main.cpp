// Catch2 3 ships its main function in a library; 2 makes it here.
#if REMIT_CATCH_VERSION < 3
#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
#endif

/// libgit2 1.5 leaks PCRE2's match data whenever it opens a repository that has extensions. Neither library
/// has frame pointers, so PCRE2 is all that the report names.
extern "C" char const* __lsan_default_suppressions() { // NOLINT(bugprone-reserved-identifier)
  return "leak:libpcre2-8";
}
