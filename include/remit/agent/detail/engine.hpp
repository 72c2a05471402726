#pragma once

#include <remit/agent/detail/spec.hpp>
#include <remit/agent/options.hpp>
#include <remit/agent/plan.hpp>
#include <remit/agent/result.hpp>
#include <remit/core/config.hpp>
#include <remit/model/model.hpp>
#include <remit/transaction/stages.hpp>

#include <functional>
#include <memory>

namespace remit::detail {

class root_agent;

/// Makes the edits of a program's own transaction.
using edit_function = std::function<void(invocation&)>;

/// Drives one run of a team, with no templates left. `session` is its typed front, and says what each member
/// does.
class engine {
public:
  REMIT_DECL engine(spec_ptr root, run_options options, resource_map resources);
  REMIT_DECL engine(engine&&) noexcept;
  REMIT_DECL engine& operator=(engine&&) noexcept;
  REMIT_DECL ~engine();

  /// Opens an engine and lets the root's model drive it. Every failure is in the result.
  REMIT_DECL static run_result run(spec_ptr root, any_model const& model, run_options options,
                                   resource_map resources);

  REMIT_DECL dispatch_result dispatch(any_model const& model, dispatch_plan const& plan,
                                      instruction_writer instruct = {});

  REMIT_DECL agent_result message(any_model const& model, std::string const& id, std::string const& text);
  /// Returns what a plan calls the root's child at this position.
  [[nodiscard]] REMIT_DECL std::string const& role_name(std::size_t child) const;

  REMIT_DECL transaction_result transact(edit_function const& edit);
  REMIT_DECL transaction_result merge(std::vector<std::string> const& ids, std::string_view overrule);
  REMIT_DECL transaction_result apply(std::vector<file_change> const& changes);

  REMIT_DECL transaction<stage::proposed> propose(edit_function const& edit);
  REMIT_DECL transaction<stage::guarded> guard(transaction<stage::proposed> edits);
  REMIT_DECL transaction<stage::approved> approve(transaction<stage::guarded> edits);
  REMIT_DECL void commit(transaction<stage::approved> edits);

  [[nodiscard]] REMIT_DECL run_result result() const;

private:
  std::unique_ptr<root_agent> root_;
};

} // namespace remit::detail

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/agent/impl/engine.ipp>
#endif
