#pragma once

#include <remit/core/error.hpp>
#include <remit/core/identity.hpp>
#include <remit/core/json.hpp>
#include <remit/policy/because.hpp>
#include <remit/transaction/hook.hpp>
#include <remit/workspace/change.hpp>
#include <remit/workspace/detail/files/view.hpp>

#include <concepts>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace remit {

/// Holds one edit of a transaction, and what it did to the draft.
struct drafted_step {
  std::string op{};
  json args{};
  std::vector<file_change> changes{};
};

/// Sees each step of each transaction, with its real paths and bytes, before anyone is asked. It also sees
/// each command before that runs, as a `shell` step with no changes. It can only refuse, and throwing counts
/// as a refusal. Agents may call it at the same time.
using edit_guard = std::function<objection(agent_identity const&, drafted_step const&)>;

/// Says how far a transaction has come. Each stage is made only from the one before it.
namespace stage {
struct proposed; ///< Its edits apply, and obey the path rule.
struct guarded;  ///< Guards and hooks have seen each step.
struct approved; ///< Its exact diff has been allowed.
} // namespace stage

namespace detail {

class gatekeeper;

struct transaction_state {
  agent_identity agent;
  std::string tool;
  json arguments; ///< The arguments of the call that made it, as hooks saw them.
  std::vector<drafted_step> steps;
  file_view draft;
  std::vector<std::string> checks{};
  cancellation cancel{};                      ///< The author's cancellation.
  std::size_t call = 0;                       ///< The number of the author's call that made it, from 1.
  std::vector<std::string> approved_checks{}; ///< The checks that were shown with the diff.
  std::vector<file_change> changes{};
  std::string diff{};
};

} // namespace detail

/// Holds edits that are published together or not at all. Nothing can change them once they are proposed, so
/// an approval is bound to its diff. It cannot be built or copied, and each stage uses it up.
template <class Stage>
class [[nodiscard]] transaction final {
public:
  transaction(transaction&&) noexcept = default;
  transaction& operator=(transaction&&) noexcept = default;
  ~transaction() {} // NOLINT(modernize-use-equals-default): user-provided, which rules out `std::bit_cast`.

  [[nodiscard]] std::string const& diff() const { return state().diff; }
  [[nodiscard]] std::vector<file_change> const& changes() const { return state().changes; }

private:
  friend class detail::gatekeeper;

  explicit transaction(std::unique_ptr<detail::transaction_state> state) : state_(std::move(state)) {}

  [[nodiscard]] detail::transaction_state const& state() const {
    if (!state_) throw denied_error(denial_cause::approval, "the transaction has been used already");
    return *state_;
  }

  std::unique_ptr<detail::transaction_state> state_;
};

namespace rule {

template <class T>
concept approved =
    std::same_as<T, transaction<stage::approved>> ||
    because<"a commit needs approval: move in what approve() returned; a verdict is not an approval">();

} // namespace rule
} // namespace remit
