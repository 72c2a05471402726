#pragma once

#include <remit/core/detail/strings.hpp>
#include <remit/workspace/change.hpp>

#include <map>
#include <span>
#include <unordered_map>
#include <utility>

namespace remit::detail {

/// Pairs new files with deleted ones that have the same bytes, or share at least half of them in whole lines.
/// An index of lines makes the time linear in the files' size, where comparing every pair would be quadratic.
class rename_finder {
public:
  /// Maps the change that creates each renamed file to the change that deletes its old name.
  using renames = std::map<file_change const*, file_change const*>;

  static renames find(std::span<file_change const> changes) {
    rename_finder finder;
    for (auto const& change : changes) {
      auto const& content = change.before ? change.before : change.after;
      if (!(change.before && change.after) && content && !content.bytes->empty() &&
          content.mode != file_mode::link)
        (change.before ? finder.deleted_ : finder.created_).push_back(&change);
    }
    if (finder.deleted_.empty() || finder.created_.empty()) return {};
    finder.pair_equal();
    finder.pair_similar();
    return std::move(finder.found_);
  }

private:
  /// Holds each distinct line of a file, with the number of bytes that its copies take up.
  using line_weights = std::unordered_map<std::string_view, std::size_t>;

  struct candidate {
    std::size_t percent, created, deleted;
  };

  /// Records a rename, and takes both files out of the search.
  void pair(std::size_t created, std::size_t deleted) {
    if (created_[created] != nullptr && deleted_[deleted] != nullptr)
      found_[std::exchange(created_[created], nullptr)] = std::exchange(deleted_[deleted], nullptr);
  }

  void pair_equal() {
    std::multimap<std::string_view, std::size_t> by_bytes;
    for (std::size_t at = 0; at < deleted_.size(); ++at) by_bytes.emplace(*deleted_[at]->before.bytes, at);
    for (std::size_t at = 0; at < created_.size(); ++at)
      if (auto const same = by_bytes.lower_bound(*created_[at]->after.bytes);
          same != by_bytes.end() && same->first == *created_[at]->after.bytes)
        pair(at, by_bytes.extract(same).mapped());
    std::erase(created_, nullptr);
    std::erase(deleted_, nullptr);
  }

  /// Returns no lines for a text that is larger than what is left of `budget`.
  static line_weights weigh_lines(std::string_view text, std::size_t& budget) {
    line_weights weights;
    if (text.size() > budget) return weights;
    for (budget -= text.size(); !text.empty();) {
      auto const line = take_until(text, '\n');
      weights[trim(line)] += line.size() + 1;
    }
    return weights;
  }

  void pair_similar() {
    auto budget = max_compared_bytes;
    for (std::size_t at = 0; at < deleted_.size(); ++at)
      for (auto const& [line, weight] : weigh_lines(*deleted_[at]->before.bytes, budget))
        holders_[line].emplace_back(at, weight);
    std::vector<candidate> candidates;
    budget = max_compared_bytes;
    for (std::size_t at = 0; at < created_.size(); ++at)
      add_candidates(at, weigh_lines(*created_[at]->after.bytes, budget), candidates);
    std::ranges::sort(candidates, [](candidate const& left, candidate const& right) {
      return std::tie(right.percent, left.created, left.deleted) <
             std::tie(left.percent, right.created, right.deleted);
    });
    for (auto const& each : candidates) pair(each.created, each.deleted);
  }

  /// A line that many files have, such as a licence's, is taken to be in every candidate.
  void add_candidates(std::size_t created, line_weights const& lines, std::vector<candidate>& into) const {
    std::map<std::size_t, std::size_t> shared;
    std::size_t common = 0;
    for (auto const& [line, weight] : lines) {
      auto const found = holders_.find(line);
      if (found == holders_.end()) continue;
      if (found->second.size() > max_holders)
        common += weight;
      else
        for (auto const& [deleted, old_weight] : found->second)
          shared[deleted] += std::min(weight, old_weight);
    }
    for (auto const& [deleted, bytes] : shared) {
      auto const size =
          std::max(created_[created]->after.bytes->size(), deleted_[deleted]->before.bytes->size());
      if (auto const percent = 100 * (bytes + common) / size; percent >= 50)
        into.push_back({percent, created, deleted});
    }
  }

  static constexpr std::size_t max_compared_bytes = 16 * mebibyte;
  static constexpr std::size_t max_holders = 16;

  std::vector<file_change const*> deleted_;
  std::vector<file_change const*> created_;
  /// Lists, for each line, the deleted files that have it and its weight in them.
  std::unordered_map<std::string_view, std::vector<std::pair<std::size_t, std::size_t>>> holders_;
  renames found_;
};

} // namespace remit::detail
