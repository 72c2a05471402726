#pragma once

#include <array>
#include <string_view>

/// States what the matrix expects. It is written from docs/policies.md and with no use of the library. An
/// authority is a string of letters: Read, Draft, Modify, eXecute, Network, diSpatch and sHell.
namespace expected {

inline constexpr std::string_view letters = "rdmxnsh";

struct row {
  std::string_view name;
  std::string_view as_root;  ///< The most that a root may hold, or "-" if it is not allowed at all.
  std::string_view as_child; ///< The same for a child.
};

// clang-format off
inline constexpr std::array roles{
    row{"scout",        "rh",      "rh"},
    row{"analyst",      "rh",      "rh"},
    row{"reviewer",     "rh",      "rh"},
    row{"editor",       "rdxh",    "rdxh"},
    row{"lead",         "rdmxnsh", "rdmxnsh"}};

inline constexpr std::array isolations{
    row{"snapshot",     "rns",     "rns"},
    row{"draft",        "rdns",    "rdns"},
    row{"worktree",     "rdxnsh",  "rdxnsh"},
    row{"checkout",     "rdmxnsh", "-"}};

inline constexpr std::array approvals{
    row{"deny",         "rdmxnsh", "rdmxnsh"},
    row{"ask",          "rdmxnsh", "-"},
    row{"allow_checks", "rdmxnsh", "rdmxnsh"},
    row{"allow_all",    "rdmxnsh", "-"}};

/// Says whether a parent with the row's approval may have a child with the column's. They are in the order
/// above, and then `allow<cap::shell>`.
inline constexpr std::array<std::string_view, 5> approval_handed_down{
    "y----",
    "y-y-y",
    "y-y--",
    "y-y-y",
    "y---y"};
// clang-format on

constexpr bool fits(std::string_view held, std::string_view most) {
  return most != "-" && held.find_first_not_of(most) == std::string_view::npos;
}

/// Returns the phrase of the first rule that is broken, or nothing.
constexpr std::string_view first_broken(bool is_child, row const& role, std::string_view held,
                                        row const& isolation, row const& approval) {
  auto const most = is_child ? &row::as_child : &row::as_root;
  if (is_child && held.find('m') != std::string_view::npos) return "a child cannot modify";
  if (!fits(held, approval.*most)) return "a child cannot approve";
  if (!fits(held, role.*most)) return "exceeds its role";
  if (!fits(held, isolation.*most)) return "isolation does not fit";
  // Whatever comes from the network can then order a write, or carry the user's files out.
  if (approval.name == "allow_all" && held.find('n') != std::string_view::npos &&
      held.find_first_of("rmxh") != std::string_view::npos)
    return "could leak";
  return {};
}

} // namespace expected
