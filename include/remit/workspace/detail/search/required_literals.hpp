#pragma once

#include <remit/core/detail/number.hpp>
#include <remit/core/text.hpp>
#include <remit/core/words.hpp>

#include <array>
#include <functional>
#include <utility>

namespace remit::detail {

/// Describes something that a match must contain, and that is quick to find. It is a literal or, if `run` is
/// set, a class that matches `run` times in a row.
struct required_literal {
  std::string text{};
  std::size_t run = 0;
  std::string_view before{}; ///< A class that matches just before the literal, if one is known.
  std::string_view after{};

  /// Stands for any character that is not ASCII. It counts as four bytes, since most source code has none.
  static constexpr std::string_view not_ascii = "\xFF\xFF\xFF\xFF";

  /// A higher score makes a better prefilter: longer text is rarer, and any literal is quicker to find than
  /// any run.
  using score = std::pair<std::size_t, std::size_t>;
  [[nodiscard]] score selectivity() const { return {run == 0 ? text.size() : 0, run}; }
};

/// Extracts a set of literals from a regular expression, such that every match contains at least one of them.
/// Looking for the literals first is many times faster than running the expression, and cannot backtrack. The
/// extractor gives up on any syntax that it does not know.
class literal_extractor {
public:
  /// An empty set means that nothing is known to be required.
  using literal_set = std::vector<required_literal>;

  /// A class reader returns the ASCII characters of a class, such as `[a-z]` or `\p{Greek}`.
  using class_reader = std::function<std::string(std::string_view)>;

  /// Returns the best set and the second best. `pattern` has compiled, so its brackets balance and do not
  /// nest deeply.
  static std::array<literal_set, 2> required_by(std::string_view pattern, class_reader const& ascii_of) {
    if (has_any_of(pattern, {"\\Q", "\\c", "\\E"})) return {};
    literal_extractor extractor(pattern, ascii_of);
    auto found = extractor.alternatives();
    if (extractor.unsupported_) return {};
    return {std::move(found), std::move(extractor.second_best_)};
  }

private:
  literal_extractor(std::string_view pattern, class_reader const& ascii_of)
      : rest_(pattern), ascii_of_(ascii_of) {}

  /// Shorter runs are too common to be worth looking for.
  static constexpr std::size_t shortest_run = 3;

  /// A class with no more ASCII characters than this is looked for one character at a time.
  static constexpr std::size_t largest_listed_class = 3;

  struct repeat {
    std::size_t least = 1;
    bool is_once = false;
  };

  /// An atom is a single character, a class, or a group. Every match of it contains one of `inner`.
  struct atom {
    std::string_view character{};
    std::string_view set{};
    literal_set inner{};
  };

  literal_set alternatives() {
    auto all = sequence();
    bool complete = !all.empty();
    while (consume_prefix(rest_, "|")) {
      auto const more = sequence();
      complete = complete && !more.empty();
      all.insert(all.end(), more.begin(), more.end());
      second_best_.clear();
    }
    return complete ? all : literal_set{};
  }

  literal_set sequence() {
    literal_set best;
    literal_set second;
    required_literal word;
    auto const consider = [&](literal_set found) {
      if (weakest(found) > weakest(best)) best.swap(found);
      if (weakest(found) > weakest(second)) second = std::move(found);
    };
    while (!unsupported_ && !rest_.empty() && rest_[0] != '|' && rest_[0] != ')') {
      auto next = take_atom();
      auto const times = take_repeat();
      // A class with no ASCII characters already has a better literal than its run.
      if (times.least >= shortest_run && !next.set.empty() && next.inner.size() != 1)
        next.inner = {{std::string(next.set), times.least}};
      if (times.least > 0) {
        word.text += next.character;
        consider(std::move(next.inner));
      }
      if (times.is_once && !next.character.empty()) continue;
      word.after = times.least > 0 ? next.set : "";
      consider({std::exchange(word, {.before = word.after})});
    }
    consider({word});
    second_best_ = weakest(second).first >= 3 ? std::move(second) : literal_set{};
    return best;
  }

  atom take_atom() {
    auto const start = rest_;
    auto const first = take_character(rest_).bytes;
    if (first == "(") return {.inner = take_group()};
    if (first == "[") skip_class();
    auto taken = first == "\\" ? take_escape() : atom{first.find_first_of("[.^${") == npos ? first : ""};
    auto const text = start.substr(0, start.size() - rest_.size());
    bool const is_class = first == "[" || first == "." ||
                          (first == "\\" && text.substr(1, 1).find_first_of("dDsSwWhHpPx") != npos);
    if (unsupported_ || !is_class) return taken;
    taken.set = text;
    if (auto const members = ascii_of_(text); members.size() <= largest_listed_class) {
      taken.inner = {{std::string(required_literal::not_ascii)}};
      for (char const c : members) taken.inner.push_back({std::string(1, c)});
    }
    return taken;
  }

  literal_set take_group() {
    bool const looks_around = std::ranges::any_of(
        std::array{"?=", "?!", "?<=", "?<!"}, [&](char const* mark) { return consume_prefix(rest_, mark); });
    if (!looks_around && (consume_prefix(rest_, "?<") || consume_prefix(rest_, "?P<")))
      unsupported_ = unsupported_ || !is_plain_name(take_until(rest_, '>'));
    else if (!looks_around && !consume_prefix(rest_, "?:") && starts_with_any(rest_, {"?", "*"}))
      unsupported_ = true;
    auto inner = alternatives();
    consume_prefix(rest_, ")");
    return looks_around ? literal_set{} : inner;
  }

  atom take_escape() {
    auto const next = take_character(rest_).bytes;
    if (!is_alphanumeric(next[0])) return {next};
    if (next == "t") return {"\t"};
    if ((next == "p" || next == "P" || next == "x") && rest_.starts_with('{'))
      take_until(rest_, '}');
    else if (next.find_first_of("bBdDsSwWhHAzZnrf") == npos)
      unsupported_ = true;
    return {};
  }

  void skip_class() {
    consume_prefix(rest_, "^");
    consume_prefix(rest_, "]");
    while (!rest_.empty() && !consume_prefix(rest_, "]")) {
      if (consume_prefix(rest_, "[:")) {
        unsupported_ = unsupported_ || !is_plain_name(take_until(rest_, ':')) || !consume_prefix(rest_, "]");
        continue;
      }
      rest_.remove_prefix(std::min<std::size_t>(rest_[0] == '\\' ? 2 : 1, rest_.size()));
    }
  }

  repeat take_repeat() {
    repeat times{.least = 0};
    auto const counted = rest_.starts_with('{') ? rest_.find_first_not_of("0123456789, \t", 1) : npos;
    if (consume_prefix(rest_, "+")) {
      times.least = 1;
    } else if (counted != npos && rest_[counted] == '}') {
      // PCRE2's versions differ on whether `{,2}` and `{2, 3}` are counts.
      auto bounds = take_until(rest_, '}').substr(1);
      if (bounds.find_first_of(" \t") == npos && std::ranges::count(bounds, ',') < 2)
        times.least = parse_number<std::size_t>(take_until(bounds, ',')).value_or(0);
    } else if (!consume_prefix(rest_, "*") && !consume_prefix(rest_, "?")) {
      return {.is_once = true};
    }
    if (!consume_prefix(rest_, "?")) consume_prefix(rest_, "+");
    // Braces that are not a count are characters, which a second repeat would apply to.
    if (rest_.substr(0, 1).find_first_of("*+?{") != npos) unsupported_ = true;
    return times;
  }

  static required_literal::score weakest(literal_set const& all) {
    return all.empty() ? required_literal::score{}
                       : std::ranges::min_element(all, {}, &required_literal::selectivity)->selectivity();
  }

  std::string_view rest_;
  class_reader const& ascii_of_;
  literal_set second_best_; ///< From the outermost sequence, which ends last.
  bool unsupported_ = false;
};

} // namespace remit::detail
