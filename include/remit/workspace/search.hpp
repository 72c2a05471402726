#pragma once

#include <remit/core/config.hpp>
#include <remit/workspace/detail/files/view.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace remit {

struct search_query {
  std::string pattern{}; ///< A PCRE2 regular expression, matched against one line at a time.
  std::string path{};    ///< A file or folder; by default, everything.
  std::string glob{};
  bool ignore_case = false;
  bool literal = false;
  std::size_t max_matches = 200;
  std::size_t context = 0; ///< How many lines to give before and after each match.
};

struct search_match {
  std::string path{}; ///< In the form of `quote_path`.
  std::size_t line = 0;
  std::string text{}; ///< The line, or the part of a long one around the match.
  /// These hold the lines of context. No line is given twice, and no match is given as context.
  std::vector<std::string> before{}, after{};
};

struct search_result {
  std::vector<search_match> matches{}; ///< Ordered by path and line.
  bool cut = false;                    ///< Whether matches were left out.
  std::vector<std::string> skipped{};  ///< The files that were not searched: one line for each reason.
};

namespace detail {

/// Searches text files in parallel. A pattern that is wrong, or takes too long, is an `error`.
REMIT_DECL search_result search(file_view& view, search_query const& query);

} // namespace detail
} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/workspace/impl/search.ipp>
#endif
