#pragma once

#include <remit/core/detail/strings.hpp>
#include <remit/model/message.hpp>

namespace remit {

/// Formats usage as `90 input tokens, 10 cached, 5 output`.
inline std::string usage_text(token_usage const& used) {
  using detail::cat;
  return cat(used.uncached_tokens(), " input tokens, ", used.cache_read_tokens, " cached, ",
             used.cache_write_tokens > 0 ? cat(used.cache_write_tokens, " written to the cache, ") : "",
             used.output_tokens, " output");
}

} // namespace remit
