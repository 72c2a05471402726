#pragma once

#include <remit/agent/events.hpp>
#include <remit/core/identity.hpp>
#include <remit/transaction/review.hpp>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace remit::detail {

/// Knows which version of which draft each verdict was about, and so which verdicts bear on a merge.
///
/// A draft is a stack of layers, and a layer holds the edits of one activation of one agent. This class knows
/// layers only by name. Each layer that has edits is a new version of its author's draft.
class review_log {
public:
  using layer_names = std::vector<std::string>;

  void apply(agent_identity const& author, events::draft_changed const& changed) {
    auto const bases = changed.under.value_or(layer_names());
    add_layer(author, changed.draft, {author.run_id, bases, changed.given.value_or(bases)},
              !changed.edits.empty());
  }

  void apply(agent_identity const& author, events::transaction_committed const& kept) {
    if (kept.draft) add_layer(author, *kept.draft, {author.run_id}, kept.edits && !kept.edits->empty());
  }

  /// A verdict is about the drafts that the reviewer was last given.
  void apply(agent_identity const& reviewer, events::agent_finished const& ended) {
    if (auto const given = given_to(reviewer); ended.verdict)
      verdicts_.push_back(
          {reviewer.id, *ended.verdict, versions_in(given, depth::topmost), versions_in(given, depth::all)});
  }

  /// The name of the agent's newest layer, or an empty string if it has none.
  [[nodiscard]] std::string latest_layer(std::string const& run_id) const {
    return authors_.contains(run_id) ? authors_.at(run_id).latest_layer : "";
  }

  [[nodiscard]] std::size_t latest_version(std::string const& run_id) const {
    return authors_.contains(run_id) ? authors_.at(run_id).versions : 0;
  }

  /// Returns the drafts that a verdict of this reviewer would be about.
  [[nodiscard]] std::vector<draft_version> judged_by(agent_identity const& reviewer) const {
    std::vector<draft_version> judged;
    for (auto const& [author, version] : versions_in(given_to(reviewer), depth::topmost))
      judged.push_back({authors_.at(author).id, version});
    return judged;
  }

  /// Whether two lists of drafts come to the same versions.
  [[nodiscard]] bool are_same(layer_names const& left, layer_names const& right) const {
    return versions_in(left, depth::all) == versions_in(right, depth::all);
  }

  /// Returns the verdicts that bear on a merge of these layers: the latest of each reviewer on each draft,
  /// and every rejection that still stands.
  [[nodiscard]] std::vector<draft_review> reviews_of(layer_names const& merged) const {
    auto const result = versions_in(merged, depth::all);
    auto const brought = versions_in(merged, depth::only_these);
    std::vector<draft_review> found;
    for (auto const& each : verdicts_)
      for (auto const& [author, version] : each.judged) {
        if (!brought.contains(author)) continue;
        draft_review next{each.reviewer, each.verdict, authors_.at(author).id, version, result.at(author)};
        next.blocks = each.verdict == verdict::reject && version <= next.merged_version &&
                      !is_superseded(each, author, result);
        std::erase_if(found, [&](draft_review const& old) {
          return old.reviewer == next.reviewer && old.draft == next.draft && !old.blocks;
        });
        found.push_back(std::move(next));
      }
    return found;
  }

  /// Whether some reviewer saw each draft of a merge as it is merged.
  [[nodiscard]] bool was_seen(layer_names const& merged) const {
    return std::ranges::all_of(versions_in(merged, depth::only_these), [&](auto const& draft) {
      return std::ranges::any_of(verdicts_, [&](given_verdict const& each) {
        return each.seen.contains(draft.first) && each.seen.at(draft.first) >= draft.second;
      });
    });
  }

private:
  using versions = std::map<std::string, std::size_t>; ///< By the author's run id.

  struct layer {
    std::string author;
    layer_names bases{};
    layer_names
        given{}; ///< The drafts of the author's dependencies, whether applied to its files or only shown.
    std::size_t version = 0; ///< It stays 0 in a layer with no edits.
  };

  struct author_state {
    std::string id;
    std::string latest_layer;
    std::size_t versions = 0;
  };

  struct given_verdict {
    std::string reviewer;
    remit::verdict verdict;
    versions judged; ///< The drafts that it is about.
    versions seen;   ///< Those, and the drafts that they were built on.
  };

  void add_layer(agent_identity const& author, std::string const& name, layer if_new, bool has_edits) {
    auto& state = authors_[author.run_id];
    auto& known = layers_.try_emplace(name, std::move(if_new)).first->second;
    state.id = author.id;
    state.latest_layer = name;
    if (has_edits && known.version == 0) known.version = ++state.versions;
  }

  [[nodiscard]] layer_names given_to(agent_identity const& agent) const {
    auto const name = latest_layer(agent.run_id);
    return name.empty() ? layer_names() : layers_.at(name).given;
  }

  /// How far below the named layers to look. `topmost` stops at each layer that has edits.
  enum class depth { only_these, topmost, all };

  [[nodiscard]] versions versions_in(layer_names pending, depth reach) const {
    versions found;
    for (std::set<std::string> visited; !pending.empty();) {
      auto const next = layers_.find(pending.back());
      pending.pop_back();
      if (next == layers_.end() || !visited.insert(next->first).second) continue;
      auto const& [author, bases, given, version] = next->second;
      if (version > 0) found[author] = std::max(found[author], version);
      if (reach == depth::all || (reach == depth::topmost && version == 0))
        pending.insert(pending.end(), bases.begin(), bases.end());
    }
    return found;
  }

  /// Whether some draft that is in both has a higher version in `left`.
  static bool is_ahead(versions const& left, versions const& right) {
    return std::ranges::any_of(left, [&](auto const& each) {
      return right.contains(each.first) && each.second > right.at(each.first);
    });
  }

  /// Whether an acceptance takes the place of a rejection of `author`'s draft. That needs three things:
  ///
  /// 1. The acceptance saw a newer version of some draft that the rejection saw. It need not be `author`'s,
  ///    since mending one of several drafts can answer a rejection of them all.
  /// 2. It saw no older version of any of them.
  /// 3. The merge brings nothing older than the acceptance saw, or it could bring the rejected bytes.
  [[nodiscard]] bool is_superseded(given_verdict const& rejection, std::string const& author,
                                   versions const& merged) const {
    return std::ranges::any_of(verdicts_, [&](given_verdict const& other) {
      return other.verdict == verdict::accept && other.seen.contains(author) &&
             is_ahead(other.seen, rejection.seen) && !is_ahead(rejection.seen, other.seen) &&
             !is_ahead(other.seen, merged);
    });
  }

  std::map<std::string, layer> layers_;
  std::map<std::string, author_state> authors_; ///< By run id.
  std::vector<given_verdict> verdicts_;
};

} // namespace remit::detail
