#pragma once

#include <string>

/// Returns the bytes of a GGUF file that makes a real server recite. It is no language model: its weights are
/// a table from each token to the next. It calls `read_file` on `a.txt`, and after a tool's result it says
/// "All read."
std::string reciter_gguf();
