#pragma once

#include <remit/agent/detail/spec.hpp>
#include <remit/agent/manifest.hpp>
#include <remit/agent/session.hpp>
#include <remit/core/detail/share.hpp>
#include <remit/policy/outline.hpp>
#include <remit/policy/rules.hpp>
#include <remit/tool/editing.hpp>
#include <remit/tool/history.hpp>
#include <remit/tool/reading.hpp>
#include <remit/tool/shell.hpp>
#include <remit/tool/tool.hpp>
#include <remit/transaction/publish.hpp> // A program that has a team may call `undo`.

#include <utility>

namespace remit {
class run_history;

namespace detail {

struct assembler;

/// Tells whether a part needs no resource beyond those of `Bound`.
template <class Part, class... Bound>
inline constexpr bool is_supplied = true;

template <class Cap, class... Bound>
inline constexpr bool is_bound = !has_resource<Cap> || std::disjunction_v<std::is_same<Cap, Bound>...>;

template <class... Caps, class... Bound>
inline constexpr bool is_supplied<outline::uses<Caps...>, Bound...> = (is_bound<Caps, Bound...> && ...);

template <class Policy, class... Parts, class... Bound>
inline constexpr bool is_supplied<outline::member<Policy, Parts...>, Bound...> =
    (is_supplied<Parts, Bound...> && ...);

} // namespace detail

namespace rule {

template <class Team, class... Bound>
concept resources_provided =
    detail::is_supplied<Team, Bound...> ||
    because<"a tool's resource is not provided: pass provide<Cap>(resource) after the options">();

} // namespace rule

/// Describes a kind of child that a parent may start, any number of times.
template <agent_policy Policy, class... Parts>
class subagent {
public:
  using outline = remit::outline::member<Policy, Parts...>;

private:
  friend struct detail::assembler;

  explicit subagent(detail::spec_ptr spec) : spec_(std::move(spec)) {}

  detail::spec_ptr spec_;
};

/// A team is a root and everything below it, known to obey the rules. It is immutable and cheap to copy, and
/// any number of threads may run it at once.
template <agent_policy Policy, class... Parts>
class team {
public:
  using outline = remit::outline::member<Policy, Parts...>;

  /// Lets `model` drive the root, and its children, until the root ends. It prints nothing, and reports
  /// every failure in the result.
  template <chat_model Model, class... Bound>
    requires rule::resources_provided<outline, Bound...>
  run_result run(Model&& model, run_options options, provided<Bound>... resources) const {
    return detail::engine::run(spec_, model, std::move(options), {{typeid(Bound), resources.resource}...});
  }

  /// Goes on with a run that was killed, stopped or has ended, under the same id and with a fresh budget.
  /// `options.instruction`, if there is one, is a follow-up. Its repository, revision, base and allowed paths
  /// stay unless the options give others; hooks, checks and the rest are as the options say.
  template <chat_model Model, class... Bound>
    requires rule::resources_provided<outline, Bound...>
  run_result resume(Model&& model, std::same_as<run_history> auto history, run_options options,
                    provided<Bound>... resources) const {
    return std::move(history).resume(spec_, model, std::move(options),
                                     {{typeid(Bound), resources.resource}...});
  }

  /// Opens the repository for a program that acts as the root itself. Throws `error` if it cannot.
  template <class... Bound>
    requires rule::resources_provided<outline, Bound...>
  [[nodiscard]] session<Policy, Parts...> open(run_options options, provided<Bound>... resources) const {
    return session<Policy, Parts...>({spec_, std::move(options), {{typeid(Bound), resources.resource}...}});
  }

  /// Returns this team with more roles for the root to dispatch. Its type, its rules and its manifest stay
  /// the same.
  [[nodiscard]] team with_roles(std::span<role_variant const> variants) const {
    auto wider = *this;
    wider.spec_ = detail::with_variants(*spec_, variants);
    return wider;
  }

  /// Returns who may do what, with which tools. docs/teams.md has the layout, and `to_mermaid` draws it.
  [[nodiscard]] json manifest() const {
    return detail::manifest_of(*compiled_, roster_of<outline>, worst_case<outline>,
                               detail::sentences_of(detail::rules_in<outline>{}));
  }

private:
  friend struct detail::assembler;

  explicit team(detail::spec_ptr spec) : compiled_(spec), spec_(std::move(spec)) {}

  detail::spec_ptr compiled_; ///< The team as the compiler checked it.
  detail::spec_ptr spec_;     ///< The team that runs, with any roles from `with_roles`.
};

namespace detail {

/// Erases checked parts into a spec.
struct assembler final {
  template <class Made, class Policy, class... Parts>
  static Made assemble(Parts const&... parts) {
    auto spec = spec_of<Policy>();
    (add_part<Policy>(spec, parts), ...);
    return Made(detail::share<agent_spec const>(std::move(spec)));
  }

  template <class Policy, class... Parts>
  static spec_ptr const& compiled(team<Policy, Parts...> const& made) {
    return made.compiled_;
  }

  /// The shell is the one part whose meaning depends on its agent's authority.
  template <class Policy, class Part>
  static void add_part(agent_spec& spec, Part const& part) {
    if constexpr (std::derived_from<Part, tools::shell_t>)
      spec.add(shell_tools(may<Policy, cap::draft>));
    else
      add(spec, part);
  }

  static void add(agent_spec& spec, tools::reading_t /*unused*/) { spec.add(reading_tools()); }

  static void add(agent_spec& spec, tools::history_t /*unused*/) { spec.add(history_tools()); }

  static void add(agent_spec& spec, tools::editing_t /*unused*/) {
    spec.add(reading_tools());
    spec.add(editing_tools());
  }

  template <class... Caps>
  static void add(agent_spec& spec, toolset<Caps...> const& tools) {
    spec.add(tool_access::list(tools));
  }

  template <class Policy, class... Parts>
  static void add(agent_spec& spec, subagent<Policy, Parts...> const& child) {
    spec.add(child.spec_);
  }

  template <class... Rules>
  static void add(agent_spec& /*spec*/, outline::enforces<Rules...> /*unused*/) {}
};

/// These overloads match those of `assembler::add`, so that a class derived from a part cannot claim a
/// smaller outline than it has.
template <class... Caps>
outline::uses<Caps...> outline_from(toolset<Caps...> const&);
template <class Policy, class... Parts>
outline::member<Policy, Parts...> outline_from(subagent<Policy, Parts...> const&);
tools::reading_t::outline outline_from(tools::reading_t);
tools::editing_t::outline outline_from(tools::editing_t);
tools::shell_t::outline outline_from(tools::shell_t);
tools::history_t::outline outline_from(tools::history_t);
template <class... Rules>
outline::enforces<Rules...> outline_from(outline::enforces<Rules...>);
struct not_a_part;
not_a_part* outline_from(...);

} // namespace detail

/// Names the `outline` type by which the rules see an argument of `agent` or `child`.
template <class Part>
using outline_of = decltype(detail::outline_from(std::declval<Part const&>()));

/// Tells whether `agent` and `child` can be made of these.
template <class... Parts>
concept agent_parts = (!std::same_as<outline_of<Parts>, detail::not_a_part*> && ...) ||
                      because<"an agent is made of tools, child<Policy>(...) and enforce<Rule>">();

/// Declares a child with these tools and children of its own.
template <agent_policy Policy, class... Parts>
  requires agent_parts<Parts...> && legal_child<Policy, outline_of<Parts>...> &&
           has_report_form<role_of<Policy>>
subagent<Policy, outline_of<Parts>...> child(Parts const&... parts) {
  return detail::assembler::assemble<subagent<Policy, outline_of<Parts>...>, Policy>(parts...);
}

/// Declares the root with these tools and children. A team that breaks a rule does not compile.
template <agent_policy Policy, class... Parts>
  requires agent_parts<Parts...> && legal_root<Policy, outline_of<Parts>...>
team<Policy, outline_of<Parts>...> agent(Parts const&... parts) {
  return detail::assembler::assemble<team<Policy, outline_of<Parts>...>, Policy>(parts...);
}

} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/agent/impl/team.ipp>
#endif
