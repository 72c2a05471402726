#pragma once

#include <remit/core/cancellation.hpp>
#include <remit/core/detail/c_handle.hpp>
#include <remit/core/error.hpp>
#include <remit/workspace/detail/search/byte_run.hpp>
#include <remit/workspace/detail/search/required_literals.hpp>

#ifndef PCRE2_CODE_UNIT_WIDTH
#define PCRE2_CODE_UNIT_WIDTH 8
#endif
#include <pcre2.h>

#include <ctime>
#include <numeric>
#include <utility>

namespace remit::detail {

inline constexpr std::size_t max_pattern_bytes = 16 * kibibyte;

/// Holds a pattern that is matched against single lines. It is compiled once and shared by threads.
class line_pattern {
public:
  line_pattern(std::string_view pattern, bool literal, bool ignore_case) {
    if (pattern.empty() || pattern.size() > max_pattern_bytes)
      throw error(cat("the pattern must have 1 to ", max_pattern_bytes, " bytes"));
    if (pattern.find('\n') != npos)
      throw error("the pattern has a line break, but lines are searched one at a time");
    ignore_case = (!literal && consume_prefix(pattern, "(?i)")) || ignore_case;
    auto const expression = literal ? escape(pattern) : std::string(pattern);
    std::uint32_t const options = PCRE2_UTF | PCRE2_UCP | PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C |
                                  (ignore_case ? PCRE2_CASELESS : 0U);
    fast_ = compile(expression, options);
    try {
      interruptible_ = compile(expression, options | PCRE2_AUTO_CALLOUT);
    } catch (error const&) {
      throw error("the pattern is too large; split it into several searches");
    }

    auto const [best, second] = literal_extractor::required_by(
        expression, [&](std::string_view set) { return ascii_of(set, options); });
    line_prefilter_ = needles_for(best, options);
    file_prefilter_ = needles_for(second, options);
  }

private:
  friend class line_matcher;
  using code = c_handle<pcre2_code, pcre2_code_free>;

  /// A needle is a compiled literal or, if that is null, a run of bytes. The default needle is any byte that
  /// is not ASCII.
  struct needle {
    code literal{};
    byte_run bytes{};
  };

  static PCRE2_SPTR units(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.data()); }

  static std::string escape(std::string_view text) {
    std::string out;
    for (char const c : text) {
      if (contains(std::string_view("\\^$.|?*+()[]{}"), c)) out += '\\';
      out += c;
    }
    return out;
  }

  static code compile(std::string_view expression, std::uint32_t options) {
    int status = 0;
    PCRE2_SIZE offset = 0;
    code compiled(pcre2_compile(units(expression), expression.size(), options, &status, &offset, nullptr));
    if (!compiled) {
      std::array<PCRE2_UCHAR, 256> message{};
      auto const size = std::max(pcre2_get_error_message(status, message.data(), message.size()), 0);
      throw error(cat(
          "the pattern is not a regular expression: ", std::string(message.begin(), message.begin() + size),
          " at offset ", offset, "; mend it, or set literal"));
    }
    pcre2_jit_compile(compiled.get(), PCRE2_JIT_COMPLETE);
    return compiled;
  }

  static std::string ascii_of(std::string_view set, std::uint32_t options) {
    std::string ascii(128, '\0');
    std::iota(ascii.begin(), ascii.end(), '\0');
    c_handle<pcre2_match_data, pcre2_match_data_free> const data(pcre2_match_data_create(1, nullptr));
    try {
      auto const compiled = compile(set, options);
      std::erase_if(ascii, [&](char c) {
        return pcre2_match(compiled.get(), units({&c, 1}), 1, 0, 0, data.get(), nullptr) ==
               PCRE2_ERROR_NOMATCH;
      });
      return ascii;
    } catch (error const&) {
      return ascii; // The text was not a complete class.
    }
  }

  /// Returns an expression that matches `text`. PCRE2 stops wherever it sees two of the expression's bytes,
  /// however common they are, so all but the rarest pair go into assertions.
  static std::string by_rarest_pair(std::string_view text, bool folds) {
    if (text.size() < 3 || text.size() > 200 ||
        std::ranges::any_of(text, [](char c) { return (c & 0x80) != 0; }))
      return escape(text);
    constexpr std::string_view commonest_first = " etaosrni_lpc,dmu:f>h<yTbg()SOE/vA.PIRN;CLD*x=BM";
    auto const rarity = [&](std::size_t at) -> std::size_t {
      if (folds && to_lower(text[at]) == 'k') return 0; // K has a third case, the Kelvin sign.
      return std::min(commonest_first.find(text[at]), commonest_first.size());
    };
    std::size_t best = 0;
    for (std::size_t at = 1; at + 1 < text.size(); ++at)
      if (rarity(at) + rarity(at + 1) > rarity(best) + rarity(best + 1)) best = at;
    if (rarity(best) + rarity(best + 1) < commonest_first.size() / 2)
      return escape(text); // No pair is rare enough to help.
    return cat(escape(text.substr(best, 2)), "(?<=", escape(text.substr(0, best + 2)),
               ")(?=", escape(text.substr(best + 2)), ')');
  }

  /// Builds a prefilter. Each needle costs a pass over the text, so a few needles are quicker than one
  /// expression, and many are slower.
  static std::vector<needle> needles_for(literal_extractor::literal_set const& literals,
                                         std::uint32_t options) {
    constexpr std::size_t few = 6;
    std::vector<needle> needles;
    std::vector<std::string> escaped;
    bool const folds = (options & PCRE2_CASELESS) != 0;
    bool is_bytewise = !folds;
    for (auto const& [text, run, before, after] : literals) {
      if (run > 0) {
        needles.push_back({.bytes = byte_run(ascii_of(text, options), run)});
      } else if (text.size() < 3 && !(before.empty() && after.empty())) {
        // So short a literal is on many lines, and its neighbours rule most of them out.
        escaped.push_back(cat(escape(text), "(?<=", before, escape(text), ")(?=", after, ')'));
        is_bytewise = false;
      } else if (text != required_literal::not_ascii) {
        escaped.push_back(by_rarest_pair(text, folds));
      }
    }
    if (needles.size() > few) return {};
    if (needles.size() + escaped.size() < literals.size()) needles.push_back({});
    if (escaped.size() > few) escaped = {join(escaped, "|")};
    for (auto const& text : escaped) needles.push_back({compile(text, is_bytewise ? 0 : options)});
    return needles;
  }

  std::vector<needle> line_prefilter_; ///< Finds candidate lines. If it is empty, every line is one.
  std::vector<needle> file_prefilter_; ///< Rules out files, since the best literal may be a common word.
  code fast_;
  code interruptible_; ///< A slower form, whose callouts let it be stopped.
};

/// Runs a pattern on one thread. The matcher has a fixed budget of processor time, plus some for each byte
/// that it is given, so a search takes time in proportion to the files, or fails. Very long lines, on which
/// even a reasonable pattern is slow, have a budget of their own, and are skipped when they overrun it.
class line_matcher {
public:
  line_matcher(line_pattern const& pattern, cancellation const& cancel) : pattern_(pattern), cancel_(cancel) {
    pcre2_set_match_limit(fast_.get(), fast_match_limit);
    pcre2_set_heap_limit(interruptible_.get(), 16 * kibibyte);
    pcre2_set_callout(interruptible_.get(), &line_matcher::on_callout, this);
  }

  /// Calls `found(line, offset of the match in it)` for each matching line, until it returns false. Returns
  /// whether no long line had to be skipped.
  bool scan(std::string_view text, auto found) {
    cancel_.check();
    deadline_ += time_for(text);
    next_hits_.assign(pattern_.line_prefilter_.size(), npos);
    bool is_whole = true;
    for (bool first = true; !text.empty(); first = false) {
      auto const at = next_candidate(text);
      if (at == text.size()) break;
      text.remove_prefix(text.substr(0, at).rfind('\n') + 1);
      auto const& others = pattern_.file_prefilter_;
      if (first && !others.empty() &&
          std::ranges::all_of(others, [&](auto const& needle) { return find(needle, text) == text.size(); }))
        break;
      auto line = take_until(text, '\n');
      consume_suffix(line, "\r");
      bool const is_match =
          line.size() <= long_line_bytes ? matches(line) : is_whole && matches_long(line, is_whole);
      if (is_match && !found(line, match_start())) break;
    }
    return is_whole;
  }

  bool matches(std::string_view line) {
    if (must_stop(line.size() + 1)) fail();
    int const status = match(line);
    if (status < PCRE2_ERROR_NOMATCH) fail();
    return status >= 0;
  }

private:
  using duration = std::chrono::nanoseconds;

  static constexpr std::size_t fast_line_bytes = 512;
  static constexpr std::size_t long_line_bytes = 1000;
  static constexpr std::uint32_t fast_match_limit = 4000;
  static constexpr duration time_budget = std::chrono::seconds(1);

  static duration time_for(std::string_view text) { return duration(200) * std::ssize(text); }

  static duration thread_time() {
    std::timespec time{};
    ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + duration(time.tv_nsec);
  }

  /// Returns PCRE2's status.
  int match(std::string_view line) {
    int const status =
        line.size() <= fast_line_bytes ? run(pattern_.fast_, line, fast_.get()) : PCRE2_ERROR_MATCHLIMIT;
    if (status >= PCRE2_ERROR_NOMATCH) return status;
    if (!stack_) stack_.reset(pcre2_jit_stack_create(32 * kibibyte, 16 * mebibyte, nullptr));
    pcre2_jit_stack_assign(interruptible_.get(), nullptr, stack_.get());
    return run(pattern_.interruptible_, line, interruptible_.get());
  }

  /// Matches a long line with a part of the budget for such lines. Clears `has_finished` if that part runs
  /// out.
  bool matches_long(std::string_view line, bool& has_finished) {
    auto const start = thread_time();
    auto const usual = std::exchange(deadline_, start + time_for(line) + (long_line_budget_ / 4));
    int const status = match(line);
    cancel_.check();
    auto const spent = thread_time() - start;
    long_line_budget_ -= std::clamp(spent - time_for(line), duration(0), long_line_budget_);
    deadline_ = usual + spent;
    has_finished = status >= PCRE2_ERROR_NOMATCH;
    return status >= 0;
  }

  int run(line_pattern::code const& code, std::string_view text, pcre2_match_context* limits) {
    auto const with = [&](auto* function) {
      return function(code.get(), line_pattern::units(text), text.size(), 0, 0, data_.get(), limits);
    };
    int const status = with(pcre2_jit_match); // This skips checks that cost as much as a short line.
    return status == PCRE2_ERROR_JIT_BADOPTION ? with(pcre2_match) : status;
  }

  /// Returns the needle's first position, or the text's size if it is not there.
  std::size_t find(line_pattern::needle const& needle, std::string_view text) {
    if (!needle.literal) return needle.bytes.find_in(text);
    int const status = run(needle.literal, text, nullptr);
    if (status == PCRE2_ERROR_NOMATCH) return text.size();
    return status >= 0 ? match_start() : 0;
  }

  /// Returns the first hit of the line prefilter in `rest`, which is the end of the text that is being
  /// scanned.
  std::size_t next_candidate(std::string_view rest) {
    auto nearest = next_hits_.empty() ? rest.size() : 0;
    for (std::size_t at = 0; at < next_hits_.size(); ++at) {
      if (next_hits_[at] > rest.size())
        next_hits_[at] = rest.size() - find(pattern_.line_prefilter_[at], rest);
      nearest = std::max(nearest, next_hits_[at]);
    }
    return rest.size() - nearest;
  }

  [[nodiscard]] std::size_t match_start() const { return *pcre2_get_ovector_pointer(data_.get()); }

  static int on_callout(pcre2_callout_block* callout, void* self) {
    // The work between two callouts can cross the whole line.
    return static_cast<line_matcher*>(self)->must_stop(1 + (callout->subject_length / 1024))
               ? PCRE2_ERROR_CALLOUT
               : 0;
  }

  /// Returns whether the match is out of time or cancelled. The clock is read only now and then, because that
  /// is a system call.
  bool must_stop(std::size_t work) {
    unchecked_ += work;
    if (unchecked_ < 4096) return false;
    unchecked_ = 0;
    return thread_time() > deadline_ || cancel_.token.stop_requested();
  }

  [[noreturn]] void fail() const {
    cancel_.check();
    throw error(
        "the pattern backtracks too much; remove nested or adjacent repeats, or add a fixed word to it");
  }

  using context = c_handle<pcre2_match_context, pcre2_match_context_free>;

  line_pattern const& pattern_;
  cancellation const& cancel_;
  c_handle<pcre2_match_data, pcre2_match_data_free> data_{pcre2_match_data_create(1, nullptr)};
  context fast_{pcre2_match_context_create(nullptr)};
  context interruptible_{pcre2_match_context_create(nullptr)};
  c_handle<pcre2_jit_stack, pcre2_jit_stack_free> stack_;
  std::vector<std::size_t> next_hits_; ///< Each needle's next hit, counted from the text's end.
  std::size_t unchecked_ = 0;
  duration deadline_ = thread_time() + time_budget;
  duration long_line_budget_ = time_budget;
};

} // namespace remit::detail
