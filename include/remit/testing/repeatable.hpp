#pragma once

#include <remit/agent/options.hpp>

#include <chrono>
#include <cstdint>
#include <numeric>
#include <random>
#include <string>
#include <vector>

namespace remit::testing {

/// Returns settings under which one seed gives identical events. A wave's children run one at a time on the
/// caller's thread, in an order drawn from the seed, and the clock starts at the epoch and ticks a
/// millisecond for each event. Each run takes its own copy, so the same options can be run again.
inline run_determinism repeatable(std::uint32_t seed) {
  auto scheduler = [engine = std::mt19937(seed)](std::size_t count,
                                                 std::function<void(std::size_t)> const& start) mutable {
    std::vector<std::size_t> order(count);
    std::iota(order.begin(), order.end(), std::size_t{0});
    // std::shuffle is not used, since its result differs between standard libraries.
    for (auto left = count; left > 1; --left) std::swap(order[left - 1], order[engine() % left]);
    for (auto const at : order) start(at);
  };
  auto clock = [now = std::chrono::system_clock::time_point()]() mutable {
    return now += std::chrono::milliseconds(1);
  };
  return {scheduler, clock, "seed" + std::to_string(seed)};
}

} // namespace remit::testing
