#pragma once

#include <remit/policy/authority.hpp>
#include <remit/policy/capabilities.hpp>

#include <concepts>
#include <string_view>

namespace remit {

/// This is the report type of a role whose `yield` may carry any JSON as `data`, or none.
struct free_report {};

/// A role says what an agent is for. It is a type with
///
/// - `name`, by which a parent's model asks for it;
/// - `prompt`, the start of its system prompt;
/// - `ceiling`, the most authority that it may be given;
/// - `report`, the Hana struct that it must yield as `data`, or `free_report`;
/// - optionally `reviews`, true if it is shown a dispatch's proposal and must give a verdict;
/// - optionally `lifts`, the `labels` that its report does not carry. Its `report` must have no free text,
///   and other agents are then told nothing else that it wrote.
///
/// Law: a role grants nothing. It only bounds the authority that a policy states.
template <class T>
concept role_policy = detail::named<T> && authority_bound<typename T::ceiling> && requires {
  { T::prompt } -> std::convertible_to<std::string_view>;
  typename T::report;
};

namespace role {

struct scout {
  static constexpr std::string_view name = "scout";
  static constexpr std::string_view prompt =
      "You are a scout. Find the code that bears on your instruction, and report paths, line numbers and "
      "short quotations. Say what you looked for and did not find.";
  using ceiling = authority<cap::read, cap::shell>;
  using report = free_report;
};

struct analyst {
  static constexpr std::string_view name = "analyst";
  static constexpr std::string_view prompt =
      "You are an analyst. Work out how the code behaves and why, and report a conclusion with its evidence. "
      "Keep what you confirmed apart from what you infer.";
  using ceiling = authority<cap::read, cap::shell>;
  using report = free_report;
};

struct reviewer {
  static constexpr std::string_view name = "reviewer";
  static constexpr std::string_view prompt =
      "You are a reviewer. Check the change or the claim before you against the code itself. Reject it if it "
      "is wrong, unsafe or incomplete, and say exactly what must change.";
  static constexpr bool reviews = true;
  using ceiling = authority<cap::read, cap::shell>;
  using report = free_report;
};

struct editor {
  static constexpr std::string_view name = "editor";
  static constexpr std::string_view prompt =
      "You are an editor. Make the change that you are asked for, and no other, in the style of the code "
      "around it. Report what you changed and what you could not.";
  using ceiling = authority<cap::read, cap::draft, cap::execute, cap::shell>;
  using report = free_report;
};

struct lead {
  static constexpr std::string_view name = "lead";
  static constexpr std::string_view prompt =
      "You lead a task in a git repository. Look at the code before you conclude or change anything, do what "
      "was asked and no more, and say plainly what you did and what you left undone.";
  using ceiling = any_authority;
  using report = free_report;
};

/// Adds `Caps` to the ceiling of `Role`.
template <role_policy Role, capability... Caps>
  requires authority_policy<typename Role::ceiling>
struct extended : Role {
  using ceiling = detail::united<typename Role::ceiling, authority<Caps...>>;
};

} // namespace role
} // namespace remit
