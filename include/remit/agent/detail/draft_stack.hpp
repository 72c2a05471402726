#pragma once

#include <remit/agent/detail/agent_context.hpp>
#include <remit/workspace/detail/edits/merge.hpp>
#include <remit/workspace/detail/files/compare.hpp>
#include <remit/workspace/diff.hpp>

namespace remit::detail {

/// Holds the files that a parent hands to its children.
struct parent_files {
  file_view snapshot;
  std::set<std::string> merged; ///< The children's layers that the snapshot has already.
};

/// Remembers what a child's files were when it last ended. Events cannot hold a snapshot, so a resumed run
/// lacks this, and goes by the files' times.
struct last_view {
  snapshot_ptr base_snapshot;
  read_log reads;
};

/// Says how an agent's files differ from those of its last turn.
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

/// Keeps one agent's files during one activation. From the bottom up, they are its parent's snapshot, the
/// drafts that it builds on, and its own new edits.
class draft_stack {
public:
  draft_stack(agent_context const& agent, run_ledger const& ledger, file_view files)
      : agent_(agent), record_(agent.record), ledger_(ledger), files_(std::move(files)) {}

  [[nodiscard]] file_view& files() { return files_; }
  [[nodiscard]] file_view const& files() const { return files_; }

  /// Returns the edits that the drafts below it add to its parent's files.
  [[nodiscard]] std::span<file_change const> inherited() const { return inherited_; }

  /// Returns its earlier edits that no longer apply. They stay in its draft until it makes them again or
  /// completes.
  [[nodiscard]] std::span<file_change const> conflicting_edits() const { return conflicting_; }

  /// Builds a child's files from its parent's, its dependencies' latest drafts, and its own earlier draft.
  file_news rebase(parent_files const& parent, last_view const* last) {
    auto const& now = *parent.snapshot.base_snapshot();
    file_news news{.changed = last != nullptr ? changed_between(*last->base_snapshot, now)
                                              : changed_while_away(files_.source(), record_, now)};
    auto const latest = latest_dependency_drafts();
    bool const is_first = record_.tasks.empty();
    news.has_new_drafts = is_first ? !latest.empty() : !ledger_.with_reviews([&](review_log const& log) {
      return log.are_same(names_of(record_.given), names_of(latest));
    });

    auto [own_edits, drafts_below] = split_own(record_.draft, parent.merged);
    if (news.has_new_drafts) {
      // The child's own edits move from the old versions of those drafts onto the new ones.
      if (!is_first) news.changed.merge(differing_paths(record_.given, latest));
      news.drafts_are_applied = !has_rivals(latest) && apply_drafts(parent, latest);
    } else if (record_.draft && apply_drafts(parent, {record_.draft})) {
      own_edits.clear(); // Its whole draft still applies, and becomes the base of its new layer.
    } else {
      // Its draft conflicts with the parent's files. It keeps what was below its edits, if that much applies.
      apply_drafts(parent, drafts_below);
    }
    files_.log() = last != nullptr ? last->reads : record_.reads;
    open_layer(own_edits, news.has_new_drafts ? latest : record_.given);
    return news;
  }

  /// Starts the layer of this activation, with `earlier_edits` of the agent's own made anew on its present
  /// files. An agent with nothing to build on needs no layer until its first edit.
  void open_layer(std::span<file_change const> earlier_edits, std::span<layer_ptr const> given = {}) {
    for (auto& conflict : merge_changes(files_, earlier_edits, "your draft"))
      conflicting_.push_back(std::move(conflict.change));
    std::ignore = files_.take_recent();
    if (!record_.draft && bases_.empty() && given.empty()) return;
    auto all = files_.changes();
    all.insert(all.end(), conflicting_.begin(), conflicting_.end());
    all = net_effect(all);
    events::draft_changed opened{layer_name(), paths_of(all), encode(all), names_of(bases_), names_of(given)};
    if (agent_.spec.reviews)
      for (auto const& change : changes_in(layers_in(given)))
        if (!files_.scope().contains(change.path)) opened.partial = true;
    agent_.emit(std::move(opened));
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

  /// Takes the conflicting edits out of the draft of an agent that was told of them, and completed without
  /// them. Any other agent keeps them in its draft, so that no work is lost.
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

  /// Puts the agent's draft in its result, as files and a patch, and saves it as a branch if there is a
  /// prefix. `merged` are the layers that its parent has.
  void hand_in(agent_result& ending, std::set<std::string> const& merged,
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

  /// Tells whether two of the drafts are attempts at one task. Such drafts are compared, and never combined.
  static bool has_rivals(std::span<layer_ptr const> drafts) {
    std::map<std::string, agent_record const*> attempt_at;
    return std::ranges::any_of(layers_in(drafts), [&](layer_ptr const& layer) {
      auto const& task = layer->author->task;
      return task.attempts > 1 &&
             attempt_at.try_emplace(task.id.substr(0, task.id.rfind('-')), layer->author).first->second !=
                 layer->author;
    });
  }

  /// Returns the latest drafts of the agent's dependencies, and of the agents that those built on.
  [[nodiscard]] std::vector<layer_ptr> latest_dependency_drafts() const {
    std::vector<layer_ptr> drafts;
    for (auto const* const each : record_.dependencies)
      std::ranges::move(ledger_.drafts_from(*each), std::back_inserter(drafts));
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
    bases_ = drafts;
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
      below = (*own.insert(own.begin(), below[0]))->bases;
    return {changes_in(own), std::move(below)};
  }

  agent_context const& agent_;
  agent_record const& record_;
  run_ledger const& ledger_;
  file_view files_;
  std::vector<layer_ptr> bases_;
  std::vector<file_change> inherited_;
  std::vector<file_change> conflicting_;
};

} // namespace remit::detail
