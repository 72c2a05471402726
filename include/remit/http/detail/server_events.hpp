#pragma once

#include <remit/core/detail/strings.hpp>
#include <remit/core/text.hpp>

#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace remit::detail {

/// Parses `text/event-stream` from pieces of any size, and gives the data of each complete event. Comments
/// and other fields are dropped, except `error`, which counts as data.
class server_events {
public:
  explicit server_events(std::function<void(std::string_view)> on_data) : on_data_(std::move(on_data)) {}

  /// Calls `on_data` for each event that `piece` completes.
  void feed(std::string_view piece) {
    while (!piece.empty()) {
      if (std::exchange(after_return_, false) && consume_prefix(piece, "\n")) continue;
      auto const end = static_cast<std::size_t>(
          std::ranges::find_if(piece, [](char c) { return c == '\n' || c == '\r'; }) - piece.begin());
      line_ += piece.substr(0, end);
      if (end == piece.size()) return;
      after_return_ = piece[end] == '\r';
      piece.remove_prefix(end + 1);
      end_line();
    }
  }

  /// Ends the stream. This completes the last event if the server left out its blank line.
  void finish() { feed("\n\n\n"); }

private:
  void end_line() {
    auto const whole = std::exchange(line_, {});
    std::string_view line = whole;
    consume_prefix(line, byte_order_mark);
    if (line.empty()) {
      if (auto const data = std::exchange(data_, {}); data.size() > 1)
        on_data_(std::string_view(data).substr(0, data.size() - 1));
    } else if (auto const field = take_until(line, ':'); field == "error") {
      data_ = cat(R"({"error":)", line, "}\n"); // Older llama.cpp reports an error this way.
    } else if (field == "data") {
      consume_prefix(line, " ");
      data_.append(line).append("\n");
    }
  }

  std::function<void(std::string_view)> on_data_;
  std::string line_;
  std::string data_;
  bool after_return_ = false;
};

} // namespace remit::detail
