#pragma once

#include <remit/core/config.hpp>
#include <remit/model/model.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace remit::testing {

struct unruly_settings {
  std::uint32_t seed = 0;
  /// Paths and pieces of text from the repository make the model's calls valid more often.
  std::vector<std::string> paths{};
  std::vector<std::string> words{};
  /// The model also calls these tools, beside each agent's own tools and the built-in ones that it was not
  /// given.
  std::vector<std::string> tools{};
};

/// This model calls any tool with any arguments: ones that fit the schema, paths that lead out, wrong types
/// and broken JSON. Each reply depends only on the seed, the agent's id and the conversation so far.
///
/// Its calls of `shell` come from a fixed list of file and git commands. They follow no link and touch
/// nothing outside the folder that they run in, whether or not a sandbox confines them.
class unruly_model {
public:
  explicit unruly_model(unruly_settings settings) : settings_(std::move(settings)) {}

  REMIT_DECL model_reply complete(model_request const& request);

  /// Returns how many tool calls it has made.
  [[nodiscard]] std::size_t calls() const { return calls_; }

private:
  unruly_settings settings_;
  std::atomic<std::size_t> calls_ = 0;
};

} // namespace remit::testing

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/testing/impl/unruly_model.ipp>
#endif
