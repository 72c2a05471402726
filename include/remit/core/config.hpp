#pragma once

/// The engine is ordinary, non-template code in `.ipp` files. By default each header includes its own, and
/// `REMIT_DECL` makes the definitions inline. With `REMIT_SEPARATE_COMPILATION`, headers only declare, and
/// the program compiles the files in `remit/src/` once.
#ifdef REMIT_SEPARATE_COMPILATION
#define REMIT_DECL
#else
#define REMIT_DECL inline
#endif
