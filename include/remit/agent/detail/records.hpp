#pragma once

#include <remit/agent/detail/edit_log.hpp>
#include <remit/agent/detail/spec.hpp>
#include <remit/agent/plan.hpp>
#include <remit/agent/result.hpp>

#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

/// These records hold what a run knows of its agents. Only `run_ledger` writes these records. Everything else
/// holds them as `const`, and changes one by emitting an event: the record has changed when `emit` returns.
namespace remit::detail {

struct agent_record;
struct draft_layer;

using layer_ptr = std::shared_ptr<draft_layer const>;
using record_list = std::vector<agent_record const*>;

/// Holds the edits of one activation of one agent. A *draft* is a layer together with all the layers below
/// it, and is named by that top layer.
struct draft_layer {
  agent_record const* author;
  std::string name;               ///< The author's run id, `#`, and the number of the activation.
  std::vector<layer_ptr> bases{}; ///< The drafts that the author's files had when the activation began.
  edit_log edits{};
};

inline std::vector<std::string> names_of(std::span<layer_ptr const> layers) {
  return map_to_vector(layers, &draft_layer::name);
}

/// Returns the layers of these drafts, each once and after its bases. It does not look at or below the
/// layers that are named in `skipped`.
inline std::vector<layer_ptr> layers_in(std::span<layer_ptr const> drafts,
                                        std::set<std::string> skipped = {}) {
  std::vector<layer_ptr> layers;
  std::vector<std::pair<layer_ptr, bool>> pending; // The flag says whether the layer's bases are done.
  for (auto each = drafts.rbegin(); each != drafts.rend(); ++each) pending.emplace_back(*each, false);
  while (!pending.empty()) {
    auto const [layer, is_ready] = std::move(pending.back());
    pending.pop_back();
    if (is_ready) {
      layers.push_back(layer);
    } else if (skipped.insert(layer->name).second) {
      pending.emplace_back(layer, true);
      for (auto each = layer->bases.rbegin(); each != layer->bases.rend(); ++each)
        pending.emplace_back(*each, false);
    }
  }
  return layers;
}

/// Returns the net effect of these layers, one after another.
inline std::vector<file_change> changes_in(std::span<layer_ptr const> layers) {
  std::vector<file_change> all;
  for (auto const& layer : layers) std::ranges::move(layer->edits.changes(), std::back_inserter(all));
  return net_effect(all);
}

struct dispatch_record {
  dispatch_plan plan{};
  record_list children{};
  std::optional<std::string> diff{}; ///< The proposal that its reviewers were shown.
};

/// Says how far an agent's current tool call has come. Each message resets it, so after an interruption it
/// says what must not be done twice. `toolbox::answer_interrupted` reads it to answer a call that was
/// committed or was waiting for approval, and the engine's tools read it to go on with a dispatch or a
/// follow-up.
struct call_progress {
  std::optional<dispatch_record> dispatch{};
  /// Lists the files of its transaction, once that is committed.
  std::optional<std::vector<std::string>> changed{};
  std::vector<std::string> merging{}; ///< The layers that its transaction merges.
  bool lacks_approval = false;        ///< It has asked for approval, and has not been given it.
  bool message_sent = false;          ///< It has given a child a follow-up.
  bool cut_short = false;             ///< The reply that came last hit the length limit.
};

/// An agent's own thread may read its record directly. Any other thread asks the ledger, which takes a lock.
struct agent_record {
  agent_identity identity{};
  child_task task{};
  agent_record* parent = nullptr;
  /// Gives a child's place among all that the run has started, from 1. Its run id ends in this.
  std::size_t number = 0;
  agent_spec const* spec = nullptr; ///< It is null until the ledger is bound to a team.

  bool is_running = true; ///< The agent is queued or at work.
  std::size_t activations = 0;
  agent_result result{}; ///< How its last activation ended, and its usage so far.
  std::string blocked{}; ///< The `blocked_error` that refused an edit of its current task, if one did.

  std::vector<message> messages{};  ///< They are empty while the `transcript_store` has them on disk.
  std::vector<std::string> tasks{}; ///< Its instruction and each follow-up, which outlast a summary.
  std::size_t answered_calls = 0;
  call_progress call{};

  read_log reads{};
  std::optional<repository_mark> mark{};     ///< When the files of its last turn were opened.
  layer_ptr draft{};                         ///< Its draft when it last ended, or null if it had none.
  std::shared_ptr<draft_layer> open_layer{}; ///< The layer of its current activation, once there is one.
  std::vector<layer_ptr> given{};            ///< Its dependencies' drafts, as it was last given them.
  std::set<std::string> merged{};            ///< The children's layers that its files have.

  record_list dependencies{};
  std::map<std::string, agent_record const*> children{}; ///< The latest child of each id.
  record_list pending_reports{}; ///< The children whose reports it has yet to be given.
  std::vector<dispatch_record> background{};

  /// Returns the edits of its newest layer.
  [[nodiscard]] std::vector<file_change> newest_edits() const {
    if (open_layer) return open_layer->edits.changes();
    return draft ? draft->edits.changes() : std::vector<file_change>();
  }

  /// Throws `error`, for a model to read, if the agent has no such child.
  [[nodiscard]] agent_record const& child_named(std::string const& id) const {
    if (auto const found = children.find(id); found != children.end()) return *found->second;
    auto const ids = map_to_vector(children, [](auto const& each) { return each.first; });
    throw error(cat("you have no child '", utf8_prefix(id, 80),
                    "'; your children are: ", bounded(join(ids, ", "), kibibyte)));
  }
};

/// Tells whether a child was stopped from outside, so that it could go on from its last turn.
constexpr bool is_resumable(agent_status status) {
  switch (status) {
    using enum agent_status;
  case completed:
  case incomplete:
  case step_limit:
  case repeating: return false;
  case running:
  case budget:
  case timeout:
  case cancelled:
  case skipped:
  case failed: break;
  }
  return true;
}

/// Tells whether a resumed dispatch runs this child again. It does not if the parent has been told how the
/// child ended.
inline bool needs_resuming(agent_record const* child) {
  return is_resumable(child->result.status) && contains(child->parent->pending_reports, child);
}

/// An image takes about as many tokens as this much text.
inline constexpr std::size_t image_bytes = 6000;

/// Estimates a message's size in bytes.
inline std::size_t size_of(message const& entry) {
  auto size = entry.text.size() + (entry.images.size() * image_bytes) + 16;
  for (auto const& call : entry.calls) size += call.name.size() + call.arguments.size() + 16;
  return size;
}

inline std::size_t size_of(std::span<message const> messages) {
  std::size_t size = 0;
  for (auto const& entry : messages) size += size_of(entry);
  return size;
}

} // namespace remit::detail
