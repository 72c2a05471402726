#pragma once

#include <remit/agent/detail/agent_context.hpp>
#include <remit/workspace/detail/edits/merge.hpp>
#include <remit/workspace/detail/files/compare.hpp>
#include <remit/workspace/diff.hpp>

namespace remit::detail {

/// The files that a parent hands to its children.
struct parent_files {
  file_view snapshot;
  std::set<std::string> merged; ///< The children's layers that the snapshot has already.
};

/// What a child's files were when it last ended. Events cannot hold a snapshot, so a resumed run lacks this,
/// and goes by the files' times.
struct last_view {
  snapshot_ptr base_snapshot;
  read_log reads;
};

/// How an agent's files differ from those of its last turn.
struct file_news {
  bool has_new_drafts = false; ///< It is given its dependencies' drafts for the first time, or newer ones.
  bool drafts_are_applied = false; ///< Its files have those drafts. Otherwise they could not be combined.
  std::set<std::string> changed{};
};

/// Merges one layer's edits into `files`. Returns a line for each conflict.
inline std::string merge_layer(file_view& files, std::span<file_change const> edits,
                               std::string const& author) {
  std::string conflicts;
  for (auto const& [change, why] : merge_changes(files, edits, author))
    conflicts += cat('\n', quote_path(change.path), ", from ", author, ": ", why);
  return conflicts;
}

/// Returns the files that have changed since an agent's last turn, which was before the run was resumed.
inline std::set<std::string> changed_while_away(repository const& files, agent_record const& agent,
                                                file_table const& now) {
  if (!agent.mark) return {};
  auto const known = agent.reads.paths();
  auto changed = files.changed_since(*agent.mark, now, known);
  // A file keeps its time when its folder is moved. An agent with a draft has read other bytes than these.
  for (auto const& path : known)
    if (auto const file = agent.draft ? nullptr : now.file_at(path);
        file && !changed.contains(path) && agent.reads.is_outdated(path, *files.read(*file)))
      changed.insert(path);
  return changed;
}

/// One agent's files during one activation. From the bottom up, they are its parent's snapshot, the drafts
/// that it builds on, and its own new edits.
class draft_stack {
public:
  draft_stack(agent_context const& agent, run_ledger const& ledger, file_view files)
      : agent_(agent), record_(agent.record), ledger_(ledger), files_(std::move(files)) {}

  [[nodiscard]] file_view& files() { return files_; }
  [[nodiscard]] file_view const& files() const { return files_; }

  /// The edits that the drafts below it add to its parent's files.
  [[nodiscard]] std::span<file_change const> inherited() const { return inherited_; }

  /// Its earlier edits that no longer apply. They stay in its draft until it makes them again or completes.
  [[nodiscard]] std::span<file_change const> conflicting_edits() const { return conflicting_; }

  /// Builds a child's files from its parent's, its dependencies' latest drafts, and its own earlier draft.
  file_news rebase(parent_files const& parent, last_view const* last) {
    auto const& now = *parent.snapshot.base_snapshot();
    file_news news{.changed = last != nullptr ? changed_between(*last->base_snapshot, now)
                                              : changed_while_away(files_.source(), record_, now)};
    auto given = latest_dependency_drafts();
    news.has_new_drafts =
        record_.tasks.empty() ? !given.empty() : !ledger_.with_reviews([&](review_log const& log) {
          return log.are_same(names_of(record_.given), names_of(given));
        });

    std::vector<file_change> to_reapply;
    if (news.has_new_drafts) {
      if (!record_.tasks.empty()) news.changed.merge(differing_paths(record_.given, given));
      auto const rivals = std::ranges::count_if(record_.dependencies,
                                                [](auto const* each) { return each->task.attempts > 1; });
      news.drafts_are_applied = rivals < 2 && apply_drafts(parent, given);
      to_reapply = split_own(record_.draft, parent.merged).first;
    } else if (given = record_.given; record_.draft && !apply_drafts(parent, {record_.draft})) {
      auto [own, below] = split_own(record_.draft, parent.merged);
      apply_drafts(parent, below);
      to_reapply = std::move(own);
    }
    files_.log() = last != nullptr ? last->reads : record_.reads;
    reapply_edits(to_reapply, given);
    return news;
  }

  /// Starts the agent's new layer with earlier edits of its own, made anew on files that may have changed.
  void reapply_edits(std::span<file_change const> edits, std::span<layer_ptr const> given = {}) {
    for (auto& conflict : merge_changes(files_, edits, "your draft"))
      conflicting_.push_back(std::move(conflict.change));
    std::ignore = files_.take_recent();
    if (!record_.draft && parents_.empty() && given.empty()) return;
    auto all = files_.changes();
    all.insert(all.end(), conflicting_.begin(), conflicting_.end());
    all = net_effect(all);
    agent_.emit(
        events::draft_changed{layer_name(), paths_of(all), encode(all), names_of(parents_), names_of(given)});
  }

  /// Takes the view that a transaction left, and records the transaction.
  void accept(file_view edited, std::span<file_change const> changes) {
    files_ = std::move(edited);
    std::erase_if(conflicting_, [&](file_change const& old) {
      return std::ranges::count(changes, old.path, &file_change::path) > 0;
    });
    if (agent_.spec.publishes)
      agent_.emit(events::transaction_committed{paths_of(changes), true});
    else
      agent_.emit(events::transaction_committed{paths_of(changes), false, layer_name(), encode(changes)});
  }

  /// An agent that was told of its conflicting edits, and completed without them, has given them up. Any
  /// other agent keeps them in its draft, so that no work is lost.
  void drop_conflicting_edits(agent_result& ending) {
    if (conflicting_.empty() || ending.status != agent_status::completed ||
        agent_.steps_left() == agent_.max_steps)
      return;
    auto undone = std::exchange(conflicting_, {});
    for (auto& change : undone) std::swap(change.before, change.after);
    agent_.emit(events::draft_changed{layer_name(), paths_of(undone), encode(undone)});
    add_remark(ending, "its earlier edits conflicted with newer ones, and are left out, in " +
                           join(paths_of(undone), ", "));
  }

  /// Returns the agent's own edits, of this activation and earlier ones, that are not in the `merged` layers.
  [[nodiscard]] std::vector<file_change> unmerged_edits(std::set<std::string> const& merged) const {
    return split_own(record_.open_layer, merged).first;
  }

  /// Fills in the files, the patch and any branch of the draft that the agent ends with. `merged` are the
  /// layers that its parent has.
  void describe(agent_result& ending, std::set<std::string> const& merged,
                std::string const& branch_prefix) const {
    if (!record_.open_layer) return;
    ending.changed_files = paths_of(unmerged_edits(merged));
    auto whole = inherited_;
    std::ranges::move(record_.newest_edits(), std::back_inserter(whole));
    whole = ending.changed_files.empty() ? std::vector<file_change>() : net_effect(whole);
    ending.patch = to_patch(whole);
    if (branch_prefix.empty() || whole.empty() || !agent_.enclosing.capabilities.empty()) return;

    auto const& who = agent_.who();
    auto const number = record_.activations + (agent_.is_root() ? 1 : 0);
    auto const name =
        cat(branch_prefix, '/', who.run_id, '-', name_of(who.id), number > 1 ? cat('-', number) : "");
    try {
      files_.source().save_branch(name, std::move(whole), cat("The draft of ", who.id, '\n'));
      ending.branch = name;
    } catch (error const& failure) {
      add_remark(ending, failure.what());
    }
  }

private:
  [[nodiscard]] std::string layer_name() const { return cat(agent_.who().run_id, '#', record_.activations); }

  [[nodiscard]] json encode(std::span<file_change const> edits) const {
    return record_.open_layer ? record_.open_layer->edits.encode(edits) : edit_log().encode(edits);
  }

  /// Returns the latest drafts of the agent's dependencies, and of the agents that those built on.
  [[nodiscard]] std::vector<layer_ptr> latest_dependency_drafts() const {
    std::vector<layer_ptr> drafts;
    for (auto const* const each : record_.dependencies)
      if (auto const draft = ledger_.draft_of(*each)) drafts.push_back(draft);
    auto const layers = layers_in(drafts);
    std::set<layer_ptr> known(layers.begin(), layers.end());
    for (auto const& layer : layers)
      if (auto const newer = ledger_.draft_of(*layer->author);
          newer && layer->author != &record_ && known.insert(newer).second)
        drafts.push_back(newer);
    return drafts;
  }

  /// Returns the paths that are edited by a layer which only one of the two lists of drafts has.
  static std::set<std::string> differing_paths(std::span<layer_ptr const> left,
                                               std::span<layer_ptr const> right) {
    std::set<std::string> paths;
    for (auto const& [these, others] : {std::pair(left, right), std::pair(right, left)}) {
      auto const shared = names_of(layers_in(others));
      for (auto const& change : changes_in(layers_in(these, {shared.begin(), shared.end()})))
        paths.insert(change.path);
    }
    return paths;
  }

  /// Makes the agent's files its parent's with these drafts. Returns false, with nothing changed, on a
  /// conflict.
  bool apply_drafts(parent_files const& parent, std::vector<layer_ptr> const& drafts) {
    if (drafts.empty()) return true;
    auto combined = parent.snapshot.fork();
    for (auto const& layer : layers_in(drafts, parent.merged))
      if (!merge_layer(combined, layer->edits.changes(), layer->author->task.id).empty()) return false;
    parents_ = drafts;
    inherited_ = combined.changes();
    files_ = combined.frozen().narrowed(record_.task.allowed_paths);
    return true;
  }

  /// Splits the agent's draft into its own edits that are not `merged`, and the drafts below those.
  [[nodiscard]] std::pair<std::vector<file_change>, std::vector<layer_ptr>>
  split_own(layer_ptr const& top, std::set<std::string> const& merged) const {
    std::vector<layer_ptr> own;
    std::vector<layer_ptr> below(top ? 1 : 0, top);
    while (below.size() == 1 && below[0]->author == &record_ && !merged.contains(below[0]->name))
      below = (*own.insert(own.begin(), below[0]))->parents;
    return {changes_in(own), std::move(below)};
  }

  agent_context const& agent_;
  agent_record const& record_;
  run_ledger const& ledger_;
  file_view files_;
  std::vector<layer_ptr> parents_;
  std::vector<file_change> inherited_;
  std::vector<file_change> conflicting_;
};

} // namespace remit::detail
