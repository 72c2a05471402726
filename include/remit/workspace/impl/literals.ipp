#pragma once

#include <remit/core/strings.hpp>
#include <remit/core/text.hpp>

#include <array>
#include <functional>
#include <utility>

namespace remit::detail {

/// Finds texts of which every match of a regular expression contains at least one. Looking for those first
/// is many times faster than running the expression, and cannot backtrack. Whatever syntax this does not
/// know, it gives up on.
class literal_finder {
public:
  /// Empty if there is no such set.
  using literals = std::vector<std::string>;

  /// Whether a class, such as `[a-z]` or `\p{Greek}`, has an ASCII character in it.
  using class_test = std::function<bool(std::string_view)>;

  /// Stands for any character that is not ASCII. It counts as four bytes, since most source code has none.
  static constexpr std::string_view not_ascii = "\xFF\xFF\xFF\xFF";

  /// The best such set, and the next best. `pattern` has compiled, so its brackets balance and do not nest
  /// deeply.
  static std::array<literals, 2> required_by(std::string_view pattern, class_test const& has_ascii) {
    if (pattern.find("\\Q") != npos || pattern.find("\\c") != npos || pattern.find("\\E") != npos) return {};
    literal_finder finder(pattern, has_ascii);
    auto found = finder.alternatives();
    if (finder.lost_) return {};
    return {std::move(found), std::move(finder.runner_up_)};
  }

private:
  literal_finder(std::string_view pattern, class_test const& has_ascii)
      : rest_(pattern), has_ascii_(has_ascii) {}

  enum class repeat { once, at_least_once, maybe };

  /// A single character, or something else that requires `inner`.
  struct atom {
    std::string_view character{};
    literals inner{};
  };

  literals alternatives() {
    auto all = sequence();
    bool complete = !all.empty();
    while (consume_prefix(rest_, "|")) {
      auto const more = sequence();
      complete = complete && !more.empty();
      all.insert(all.end(), more.begin(), more.end());
      runner_up_.clear();
    }
    return complete ? all : literals{};
  }

  literals sequence() {
    literals best;
    literals second;
    std::string run;
    auto const offer = [&](literals found) {
      if (shortest(found) > shortest(best)) best.swap(found);
      if (shortest(found) > shortest(second)) second = std::move(found);
    };
    while (!lost_ && !rest_.empty() && rest_[0] != '|' && rest_[0] != ')') {
      auto next = take_atom();
      auto const times = take_repeat();
      if (times != repeat::maybe) {
        run += next.character;
        offer(std::move(next.inner));
      }
      if (times != repeat::once || next.character.empty()) offer({std::exchange(run, {})});
    }
    offer({run});
    runner_up_ = shortest(second) >= 3 ? std::move(second) : literals{};
    return best;
  }

  atom take_atom() {
    auto const start = rest_;
    auto const first = take_character(rest_).bytes;
    if (first == "(") return {.inner = take_group()};
    if (first == "[") skip_class();
    auto taken = first == "\\" ? take_escape() : atom{first.find_first_of("[.^${") == npos ? first : ""};
    auto const text = start.substr(0, start.size() - rest_.size());
    if (!lost_ && (first == "[" || text.ends_with('}')) && taken.character.empty() && !has_ascii_(text))
      taken.inner = {std::string(not_ascii)};
    return taken;
  }

  literals take_group() {
    bool const looks_around = std::ranges::any_of(
        std::array{"?=", "?!", "?<=", "?<!"}, [&](char const* mark) { return consume_prefix(rest_, mark); });
    if (!looks_around && !consume_prefix(rest_, "?:") && (rest_.starts_with('?') || rest_.starts_with('*')))
      lost_ = true;
    auto inner = alternatives();
    consume_prefix(rest_, ")");
    return looks_around ? literals{} : inner;
  }

  atom take_escape() {
    auto const next = take_character(rest_).bytes;
    if (!is_alphanumeric(next[0])) return {next};
    if ((next == "p" || next == "P" || next == "x") && rest_.starts_with('{'))
      take_until(rest_, '}');
    else if (next.find_first_of("bBdDsSwWhHAzZtnrf") == npos)
      lost_ = true;
    return {};
  }

  void skip_class() {
    consume_prefix(rest_, "^");
    consume_prefix(rest_, "]");
    while (!rest_.empty() && !consume_prefix(rest_, "]")) {
      if (rest_.starts_with("[:")) lost_ = true;
      rest_.remove_prefix(std::min<std::size_t>(rest_[0] == '\\' ? 2 : 1, rest_.size()));
    }
  }

  repeat take_repeat() {
    auto times = repeat::maybe;
    auto const counted = rest_.starts_with('{') ? rest_.find_first_not_of("0123456789, \t", 1) : npos;
    if (consume_prefix(rest_, "+"))
      times = repeat::at_least_once;
    else if (counted != npos && rest_[counted] == '}')
      rest_.remove_prefix(counted + 1);
    else if (!consume_prefix(rest_, "*") && !consume_prefix(rest_, "?"))
      return repeat::once;
    if (!consume_prefix(rest_, "?")) consume_prefix(rest_, "+");
    // Braces that are not a count are characters, which a second repeat would apply to.
    if (rest_.substr(0, 1).find_first_of("*+?{") != npos) lost_ = true;
    return times;
  }

  static std::size_t shortest(literals const& texts) {
    return texts.empty() ? 0 : std::ranges::min_element(texts, {}, &std::string::size)->size();
  }

  std::string_view rest_;
  class_test const& has_ascii_;
  literals runner_up_; ///< Of the sequence that ended last, which is the outermost.
  bool lost_ = false;
};

} // namespace remit::detail
