#pragma once

#include <remit/core/capacity.hpp>
#include <remit/core/config.hpp>
#include <remit/plan/waves.hpp>

#include <functional>

namespace remit {

/// Says when the children of a plan start.
enum class schedule {
  waves, ///< Each wave once the one before it has ended.
  eager, ///< Each child as soon as its own dependencies have ended.
};

namespace detail {

/// Runs each node of a plan once: first `admit`, which may wait for a slot and is called for one node at a
/// time, and then `work`. The caller works too, and helpers are only borrowed if free, so nested plans cannot
/// deadlock. The first exception is rethrown at the end.
REMIT_DECL void run_plan(wave_plan const& plan, schedule when, quota& threads,
                         std::function<quota::loan(std::size_t)> const& admit,
                         std::function<void(std::size_t, quota::loan)> const& work);

} // namespace detail
} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/plan/impl/schedule.ipp>
#endif
