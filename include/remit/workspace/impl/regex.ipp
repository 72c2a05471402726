#pragma once

#include <remit/core/cancellation.hpp>
#include <remit/core/error.hpp>
#include <remit/core/posix.hpp>
#include <remit/workspace/impl/literals.ipp>

#ifndef PCRE2_CODE_UNIT_WIDTH
#define PCRE2_CODE_UNIT_WIDTH 8
#endif
#include <pcre2.h>

#include <ctime>
#include <optional>

namespace remit::detail {

inline constexpr std::size_t max_pattern_bytes = 16 * kibibyte;

/// A pattern that is matched against single lines, compiled once and shared by threads.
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
    quick_ = compile(expression, options);
    try {
      watched_ = compile(expression, options | PCRE2_AUTO_CALLOUT);
    } catch (error const&) {
      throw error("the pattern is too large; split it into several searches");
    }

    auto sets = literal_finder::required_by(expression);
    for (std::size_t at = 0; at < sets.size(); ++at) {
      for (auto& text : sets.at(at)) text = escape(text);
      if (!sets.at(at).empty())
        (at == 0 ? required_ : also_required_) = compile(join(sets.at(at), "|"), ignore_case ? options : 0);
    }
  }

private:
  friend class line_matcher;
  using code = c_handle<pcre2_code, pcre2_code_free>;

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

  code required_;      ///< Finds the lines that are worth trying; null if every line is.
  code also_required_; ///< Rules out files, since the longest literal may be a common word.
  code quick_;
  code watched_; ///< Slower, but calls back at every step, so that it can be stopped.
};

/// One thread's use of a pattern. It may spend a fixed allowance of processor time, and more for each byte
/// that it is given, so a search takes time in proportion to the files, or fails.
class line_matcher {
public:
  line_matcher(line_pattern const& pattern, cancellation const& cancel) : pattern_(pattern), cancel_(cancel) {
    pcre2_set_match_limit(quick_.get(), quick_steps);
    pcre2_set_heap_limit(watched_.get(), 16 * kibibyte);
    pcre2_set_callout(watched_.get(), &line_matcher::on_step, this);
  }

  /// Calls `found(line, offset of the match in it)` for each matching line, until it returns false. The
  /// expression runs only once `permitted()` has said yes: even its failure would tell something of the text.
  template <class Permitted, class Found>
  void scan(std::string_view text, Permitted permitted, Found found) {
    cancel_.check();
    allowed_ += time_per_byte * static_cast<long>(text.size());
    for (bool first = true; !text.empty(); first = false) {
      if (pattern_.required_) {
        int const status = run(pattern_.required_, text, nullptr);
        if (status == PCRE2_ERROR_NOMATCH) return;
        if (status >= 0) text.remove_prefix(text.substr(0, match_start()).rfind('\n') + 1);
      }
      if (first && pattern_.also_required_ &&
          run(pattern_.also_required_, text, nullptr) == PCRE2_ERROR_NOMATCH)
        return;
      if (first && !permitted()) return;
      auto line = take_until(text, '\n');
      consume_suffix(line, "\r");
      if (matches(line) && !found(line, match_start())) return;
    }
  }

  bool matches(std::string_view line) {
    if (must_stop(line.size() + 1)) give_up();
    int status =
        line.size() <= quick_line_bytes ? run(pattern_.quick_, line, quick_.get()) : PCRE2_ERROR_MATCHLIMIT;
    if (status < PCRE2_ERROR_NOMATCH) {
      if (!stack_) stack_.reset(pcre2_jit_stack_create(32 * kibibyte, 16 * mebibyte, nullptr));
      pcre2_jit_stack_assign(watched_.get(), nullptr, stack_.get());
      status = run(pattern_.watched_, line, watched_.get());
    }
    if (status < PCRE2_ERROR_NOMATCH) give_up();
    return status >= 0;
  }

private:
  static constexpr std::size_t quick_line_bytes = 512;
  static constexpr std::uint32_t quick_steps = 4000;
  static constexpr std::chrono::nanoseconds time_per_byte{200};

  int run(line_pattern::code const& code, std::string_view text, pcre2_match_context* limits) {
    return pcre2_match(code.get(), line_pattern::units(text), text.size(), 0, 0, data_.get(), limits);
  }

  [[nodiscard]] std::size_t match_start() const { return *pcre2_get_ovector_pointer(data_.get()); }

  static int on_step(pcre2_callout_block* step, void* self) {
    // One step can cross the whole line.
    return static_cast<line_matcher*>(self)->must_stop(1 + (step->subject_length / 1024))
               ? PCRE2_ERROR_CALLOUT
               : 0;
  }

  /// Reads the clock only after so much work, because that is a system call.
  bool must_stop(std::size_t work) {
    unchecked_ += work;
    if (unchecked_ < 4096) return false;
    unchecked_ = 0;
    std::timespec time{};
    ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    auto const now = std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
    if (!started_) started_ = now;
    return now - *started_ > allowed_ || cancel_.token.stop_requested();
  }

  [[noreturn]] void give_up() const {
    cancel_.check();
    throw error(
        "the pattern backtracks too much; remove nested or adjacent repeats, or add a fixed word to it");
  }

  using context = c_handle<pcre2_match_context, pcre2_match_context_free>;

  line_pattern const& pattern_;
  cancellation const& cancel_;
  c_handle<pcre2_match_data, pcre2_match_data_free> data_{pcre2_match_data_create(1, nullptr)};
  context quick_{pcre2_match_context_create(nullptr)};
  context watched_{pcre2_match_context_create(nullptr)};
  c_handle<pcre2_jit_stack, pcre2_jit_stack_free> stack_;
  std::size_t unchecked_ = 0;
  std::optional<std::chrono::nanoseconds> started_;
  std::chrono::nanoseconds allowed_ = std::chrono::seconds(1);
};

} // namespace remit::detail
