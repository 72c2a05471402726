#pragma once

#include <remit/core/text.hpp>
#include <remit/transaction/detail/protection.hpp>
#include <remit/transaction/hook.hpp>
#include <remit/transaction/publish.hpp>
#include <remit/transaction/stages.hpp>
#include <remit/workspace/diff.hpp>
#include <remit/workspace/repository.hpp>

#include <filesystem>
#include <fstream>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace remit::detail {

/// Holds the operator's rules for a run's edits, and where those edits are published.
struct gate_config {
  std::vector<hook> hooks{};
  std::vector<edit_guard> guards{};
  std::vector<std::filesystem::path> protect{};
  checkout_place place{};
  std::string run_id{};
  std::string head{}; ///< Where the checkout must stay, as `describe_head` says it. By default, where it is.
};

/// Says where the checkout is, in words such as `the branch main`. A commit on a branch does not change this.
inline std::string describe_head(repository const& files) {
  auto const folder = files.git_folders().first;
  std::error_code unknown;
  if (std::filesystem::exists(folder / "rebase-merge", unknown) ||
      std::filesystem::exists(folder / "rebase-apply", unknown))
    return "a rebase";
  std::string line;
  std::getline(std::ifstream(folder / "HEAD"), line);
  auto head = trim(line);
  return consume_prefix(head, "ref: refs/heads/") ? cat("the branch ", to_utf8(head))
                                                  : cat("the commit ", to_utf8(head));
}

/// Runs a hook or a guard. Any failure in it counts as a refusal, unless the run itself is stopping.
void run_hook(denial_cause cause, std::string_view tool, secret_values const& keys, auto check) {
  objection refusal;
  try {
    refusal = check();
  } catch (stopped_error const&) {
    throw;
  } catch (denied_error const&) {
    throw;
  } catch (...) {
    refusal = "it failed: " + current_message();
  }
  if (refusal)
    throw denied_error(cause, cat(cause == denial_cause::hook ? "a hook" : "a guard", " denied ", tool, ": ",
                                  keys.redact(*refusal)));
}

/// Returns a step's arguments with the files that it really changes, so that no link or spelling gets past a
/// hook.
inline json with_real_paths(drafted_step const& step) {
  auto args = step.args;
  auto const paths = paths_of(step.changes);
  if (args.contains("path")) args["path"] = paths.back();
  if (!args.contains("path") || paths.size() > 1) args["paths"] = paths;
  return args;
}

/// Takes a draft to the user's files, which nothing else can do, and is the only maker of a `transaction`.
/// Each stage throws `denied_error` or `conflict_error` to refuse. It is thread-safe.
class gatekeeper {
public:
  /// Does the caller's part of a stage, and throws to refuse the transaction.
  using condition = std::function<void(transaction_state&)>;

  gatekeeper(repository& files, gate_config config)
      : files_(files), config_(std::move(config)), protected_(files, config_.hooks, config_.protect) {
    if (config_.head.empty()) config_.head = describe_head(files);
  }

  void run_hooks(agent_identity const& agent, std::string_view tool, json const& args,
                 cancellation const& cancel) const {
    for (auto const& check : config_.hooks)
      run_hook(denial_cause::hook, tool, files_.settings().secrets,
               [&] { return check({agent, tool, args, files_.root(), cancel}); });
  }

  /// Shows one step of a transaction to the guards.
  void run_guards(agent_identity const& agent, drafted_step const& step) const {
    for (auto const& change : step.changes)
      if (protected_.contains(change.path))
        throw denied_error(denial_cause::guard,
                           quote_path(change.path) +
                               " belongs to a hook or to remit's configuration, which agents cannot change");
    for (auto const& check : config_.guards)
      run_hook(denial_cause::guard, step.op, files_.settings().secrets, [&] { return check(agent, step); });
  }

  [[nodiscard]] static transaction<stage::proposed> propose(transaction_state edits) {
    // The view may hold earlier edits too; this transaction is the net effect of its own steps.
    for (auto const& step : edits.steps)
      edits.changes.insert(edits.changes.end(), step.changes.begin(), step.changes.end());
    edits.changes = net_effect(edits.changes);
    edits.diff = to_patch(edits.changes);
    return transaction<stage::proposed>(std::make_unique<transaction_state>(std::move(edits)));
  }

  [[nodiscard]] transaction<stage::guarded> guard(transaction<stage::proposed> edits) {
    auto state = consume(edits);
    for (auto const& step : state->steps) {
      run_guards(state->agent, step);
      // A lone edit is its own step, and hooks saw it as a call.
      if (auto const args = with_real_paths(step); step.op != state->tool || args != state->arguments)
        run_hooks(state->agent, step.op, args, state->cancel);
    }
    for (auto const& name : state->checks)
      run_hooks(state->agent, "run_check", {{"name", name}}, state->cancel);
    return transaction<stage::guarded>(std::move(state));
  }

  /// Calls `is_allowed`, unless the transaction changes nothing.
  [[nodiscard]] transaction<stage::approved> approve(transaction<stage::guarded> edits,
                                                     condition const& is_allowed) {
    auto state = consume(edits);
    if (!files_.is_checkout())
      throw denied_error(denial_cause::guard, "this run works on a revision, which is never changed");
    if (!state->changes.empty()) {
      check_can_publish(state->agent);
      check_unchanged(files_.root(), state->changes);
      is_allowed(*state);
    }
    return transaction<stage::approved>(std::move(state));
  }

  /// Publishes if `passes` returns. Returns the author's view of the result. `on_wait` is called if the
  /// checkout is in use.
  [[nodiscard]] file_view commit(transaction<stage::approved> edits, condition const& passes,
                                 std::function<void()> const& on_wait) {
    auto const state = consume(edits);
    passes(*state);
    state->cancel.check();
    if (!state->changes.empty()) check_can_publish(state->agent);
    publish(config_.place, config_.run_id, state->call, state->changes, state->cancel, on_wait);
    for (auto const& change : state->changes) note_published(change.path);
    state->draft.forget_edits();
    return std::move(state->draft);
  }

  /// Returns the edited view, unpublished, if `passes` returns. This is for an author that does not hold
  /// `modify`.
  [[nodiscard]] file_view keep(transaction<stage::guarded> edits, condition const& passes) const {
    auto const state = consume(edits);
    passes(*state);
    return std::move(state->draft);
  }

  /// Notes a path that the run published before it was resumed.
  void note_published(std::string_view path) {
    std::scoped_lock const lock(mutex_);
    published_.insert(quote_path(path));
  }

  /// Returns every path that the run has published, in order.
  [[nodiscard]] std::vector<std::string> published() const {
    std::scoped_lock const lock(mutex_);
    return {published_.begin(), published_.end()};
  }

  [[nodiscard]] std::string const& head() const { return config_.head; }

private:
  /// Throws unless the author is the root and the checkout is still on its branch. The types already keep
  /// children out, and this guards against a bug in the engine.
  void check_can_publish(agent_identity const& author) {
    if (!author.parent_run_id.empty()) throw denied_error(denial_cause::authority, "only the root publishes");
    auto const now = describe_head(files_);
    std::scoped_lock const lock(mutex_);
    if (moved_to_.empty() && now != config_.head) moved_to_ = now;
    if (!moved_to_.empty())
      throw blocked_error(
          denial_cause::guard,
          cat("the checkout went from ", config_.head, " to ", moved_to_,
              " during the run, so nothing more is published; the operator can go back and resume "
              "the run, or resume it with a message to go on there"));
  }

  template <class Stage>
  std::unique_ptr<transaction_state> consume(transaction<Stage>& edits) const {
    if (&edits.state().draft.source() != &files_)
      throw denied_error(denial_cause::approval, "the transaction belongs to another session");
    return std::move(edits.state_);
  }

  repository& files_;
  gate_config config_;
  protected_paths protected_;
  mutable std::mutex mutex_;
  std::string moved_to_; ///< Where the checkout went, once it has left `head()`.
  std::set<std::string> published_;
};

} // namespace remit::detail
