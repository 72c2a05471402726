#pragma once

#include <remit/core/detail/strings.hpp>

#include <cstddef>
#include <string>

namespace remit {

/// Gives a reviewer's opinion. It can stop a transaction, and cannot approve one.
enum class verdict { accept, reject };

/// Names one version of a child's draft. Versions count from 1, and each follow-up that ends with a new
/// patch adds one.
struct draft_version {
  std::string id{}; ///< The child's id.
  std::size_t version = 0;

  bool operator==(draft_version const&) const = default;
};

/// Holds a verdict that bears on a transaction.
struct draft_review {
  std::string reviewer{}; ///< The reviewer's id.
  remit::verdict verdict = verdict::accept;
  std::string draft{}; ///< The id of the child whose draft was judged. It is empty for a proposal.
  std::size_t judged_version = 0;
  std::size_t merged_version = 0; ///< The version that the transaction brings.
  bool blocks = false;            ///< This rejection still stands, so the merge needs `overrule`.

  bool operator==(draft_review const&) const = default;

  /// Tells whether the reviewer saw other bytes than the transaction has.
  [[nodiscard]] bool is_outdated() const { return judged_version != merged_version; }
};

/// Describes a review in a sentence, such as `'review' accepted version 2 of the draft of 'fix'`.
inline std::string to_string(draft_review const& given) {
  using detail::cat;
  auto const text =
      cat("'", given.reviewer, given.verdict == verdict::accept ? "' accepted " : "' rejected ");
  if (given.draft.empty()) return text + "this change";
  return cat(text, "version ", given.judged_version, " of the draft of '", given.draft, "'",
             given.judged_version < given.merged_version ? ", which has changed since" : "",
             given.is_outdated() ? cat(" (this is version ", given.merged_version, ')') : "");
}

} // namespace remit
