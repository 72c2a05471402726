#pragma once

#include <remit/agent/events.hpp>
#include <remit/core/identity.hpp>
#include <remit/transaction/review.hpp>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <string>
#include <vector>

namespace remit::detail {

/// Knows which version of which draft each verdict was about, and so which verdicts bear on a merge.
///
/// A draft is a stack of layers, and a layer holds the edits of one activation of one agent. This class knows
/// layers only by name. A layer that has edits is a new version of its author's draft, unless the draft's
/// patch is that of an earlier version.
class review_log {
public:
  using layer_names = std::vector<std::string>;

  void apply(agent_identity const& author, events::draft_changed const& changed) {
    auto const bases = changed.under.value_or(layer_names());
    add_layer(author, changed.draft,
              {author.run_id, bases, changed.given.value_or(bases), changed.partial.value_or(false)},
              !changed.edits.empty());
  }

  void apply(agent_identity const& author, events::transaction_committed const& kept) {
    if (kept.draft) add_layer(author, *kept.draft, {author.run_id}, kept.edits && !kept.edits->empty());
  }

  /// Settles the version of the agent's draft, and records its verdict on the drafts that it was last given.
  void apply(agent_identity const& agent, events::agent_finished const& ended) {
    if (!authors_.contains(agent.run_id)) return;
    auto& author = authors_.at(agent.run_id);
    auto& top = layers_.at(author.latest_layer);
    author.version = version_of(agent.run_id, ended.patch);
    if (top.version > 0) top.version = author.version;
    if (author.version > author.patches.size()) author.patches.push_back(digest_of(ended.patch));
    if (ended.verdict)
      verdicts_.push_back({agent.run_id, *ended.verdict, top.is_partial, judged_in(top.given),
                           versions_in(top.given, depth::topmost), versions_in(top.given, depth::all)});
  }

  /// Records that the files of the layers' parent have them now.
  void add_merged(layer_names const& names) { merged_.insert(names.begin(), names.end()); }

  /// Records that the user has undone all that the run published.
  void clear_merged() { merged_.clear(); }

  /// Returns the name of the agent's newest layer, or an empty string if it has none.
  [[nodiscard]] std::string latest_layer(std::string const& run_id) const {
    return authors_.contains(run_id) ? authors_.at(run_id).latest_layer : "";
  }

  /// Returns the version of the draft of an agent that is ending with `patch`.
  [[nodiscard]] std::size_t version_of(std::string const& run_id, std::string const& patch) const {
    if (!authors_.contains(run_id)) return 0;
    auto const& author = authors_.at(run_id);
    auto const same = std::ranges::find(author.patches, digest_of(patch));
    if (layers_.at(author.latest_layer).version == 0 || same == author.patches.end()) return author.version;
    return static_cast<std::size_t>(same - author.patches.begin()) + 1;
  }

  /// Returns the drafts that a verdict of this reviewer would be about.
  [[nodiscard]] std::vector<draft_version> judged_by(agent_identity const& reviewer) const {
    std::vector<draft_version> judged;
    if (auto const name = latest_layer(reviewer.run_id); !name.empty())
      for (auto const& [author, version] : judged_in(layers_.at(name).given))
        judged.push_back({authors_.at(author).id, version});
    return judged;
  }

  /// Tells whether two lists of drafts come to the same versions.
  [[nodiscard]] bool are_same(layer_names const& left, layer_names const& right) const {
    return versions_in(left, depth::all) == versions_in(right, depth::all);
  }

  /// Returns the verdicts that bear on a merge of these layers: the latest of each reviewer on each draft,
  /// and every rejection that still stands.
  [[nodiscard]] std::vector<draft_review> reviews_of(layer_names const& merged) const {
    auto const brought = versions_in(merged, depth::only_these);
    auto with_earlier = merged;
    with_earlier.insert(with_earlier.end(), merged_.begin(), merged_.end());
    auto const result = versions_in(with_earlier, depth::all);
    std::vector<draft_review> found;
    for (auto const& each : verdicts_)
      for (auto const& [author, version] : each.judged) {
        if (!brought.contains(author)) continue;
        draft_review next{authors_.at(each.reviewer).id, each.verdict, authors_.at(author).id, version,
                          brought.at(author)};
        next.blocks = each.verdict == verdict::reject && version <= next.merged_version &&
                      std::ranges::none_of(verdicts_, [&](given_verdict const& other) {
                        return lifts(other, each, author, result);
                      });
        std::erase_if(found, [&](draft_review const& old) {
          return old.reviewer == next.reviewer && old.draft == next.draft && !old.blocks;
        });
        found.push_back(std::move(next));
      }
    return found;
  }

  /// Returns the last verdict on each unmerged draft, if the draft has changed since.
  [[nodiscard]] std::vector<draft_review> outdated() const {
    std::vector<draft_review> found;
    for (std::set<std::string> drafts; auto const& each : std::views::reverse(verdicts_))
      for (auto const& [author, version] : each.judged)
        if (auto const& now = authors_.at(author);
            drafts.insert(author).second && version != now.version && !merged_.contains(now.latest_layer))
          found.push_back({authors_.at(each.reviewer).id, each.verdict, now.id, version, now.version});
    return found;
  }

  /// Tells whether some reviewer saw each draft of a merge as it is merged.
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
    layer_names given{};     ///< The drafts of the author's dependencies, applied to its files or only shown.
    bool is_partial = false; ///< The author may not see all the files of those drafts.
    std::size_t version = 0; ///< It stays 0 in a layer with no edits.
    std::size_t position = 0; ///< A later layer has a higher one.
  };

  struct author_state {
    std::string id;
    std::string latest_layer;
    std::size_t version = 0;
    std::vector<std::size_t> patches{}; ///< A digest for each version that it has ended with.
  };

  struct given_verdict {
    std::string reviewer; ///< Its run id.
    remit::verdict verdict;
    bool is_partial;
    versions judged;  ///< The drafts that it is about.
    versions topmost; ///< Those of them that the reviewer depends on.
    versions seen;    ///< All that the reviewer's files had, merged or not.
  };

  static std::size_t digest_of(std::string const& patch) { return std::hash<std::string>()(patch); }

  void add_layer(agent_identity const& author, std::string const& name, layer if_new, bool has_edits) {
    auto& state = authors_[author.run_id];
    if_new.position = layers_.size();
    auto& known = layers_.try_emplace(name, std::move(if_new)).first->second;
    state.id = author.id;
    state.latest_layer = name;
    if (has_edits && known.version == 0) known.version = state.version = state.patches.size() + 1;
  }

  /// Says how far below the named layers to look. `topmost` stops at each layer that has edits, and
  /// `unmerged` at each one that is merged.
  enum class depth { only_these, topmost, unmerged, all };

  /// Returns the version of each author's latest layer.
  [[nodiscard]] versions versions_in(layer_names pending, depth reach) const {
    std::map<std::size_t, layer const*> in_order;
    while (!pending.empty()) {
      auto const next = layers_.find(pending.back());
      pending.pop_back();
      if (next == layers_.end() || (reach == depth::unmerged && merged_.contains(next->first))) continue;
      auto const& found = next->second;
      if (in_order.emplace(found.position, &found).second &&
          (reach >= depth::unmerged || (reach == depth::topmost && found.version == 0)))
        pending.insert(pending.end(), found.bases.begin(), found.bases.end());
    }
    versions latest;
    for (auto const& [position, each] : in_order)
      if (each->version > 0) latest[each->author] = each->version;
    return latest;
  }

  /// Returns the drafts that a verdict is about: those that the reviewer depends on, and those below them
  /// that are in its diff.
  [[nodiscard]] versions judged_in(layer_names const& given) const {
    auto judged = versions_in(given, depth::unmerged);
    judged.merge(versions_in(given, depth::topmost));
    return judged;
  }

  /// Tells whether `other` takes the place of a rejection of `author`'s draft, in a merge that leads to
  /// `result`.
  static bool lifts(given_verdict const& other, given_verdict const& rejection, std::string const& author,
                    versions const& result) {
    auto const version_in = [](versions const& drafts, std::string const& whose) {
      return drafts.contains(whose) ? drafts.at(whose) : 0;
    };
    if (other.verdict != verdict::accept || !other.seen.contains(author) ||
        (other.is_partial && other.reviewer != rejection.reviewer))
      return false;
    // A draft that was only below the rejected one is cleared by being accepted for itself.
    if (!rejection.topmost.contains(author) && version_in(other.topmost, author) == rejection.seen.at(author))
      return true;
    // Otherwise some rejected draft must have been mended, and the result must have the mended version. That
    // need not be `author`'s draft, since mending one of several can answer a rejection of them all.
    bool has_mended = false;
    for (auto const& [whose, accepted] : other.seen) {
      auto const rejected = version_in(rejection.seen, whose);
      auto const merged = version_in(result, whose);
      if (accepted < rejected || (merged > 0 && merged < accepted)) return false;
      has_mended = has_mended || (rejected > 0 && accepted > rejected && merged > 0);
    }
    return has_mended;
  }

  std::map<std::string, layer> layers_;
  std::map<std::string, author_state> authors_; ///< By run id.
  std::vector<given_verdict> verdicts_;
  std::set<std::string> merged_;
};

} // namespace remit::detail
