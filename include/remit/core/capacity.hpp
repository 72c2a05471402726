#pragma once

#include <remit/core/cancellation.hpp>
#include <remit/core/config.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>

namespace remit {

/// Counts a limited resource, and lends it out in amounts that return themselves.
class quota {
  struct releaser {
    std::size_t amount;
    REMIT_DECL void operator()(quota* owner) const;
  };

public:
  /// A loan returns its amount when it is destroyed, and is null if nothing was lent. It must not outlive the
  /// quota.
  using loan = std::unique_ptr<quota, releaser>;

  explicit quota(std::size_t total) : total_(total) {}

  /// Changes the total, even for callers that are already waiting. Existing loans are not recalled.
  REMIT_DECL void resize(std::size_t total);

  [[nodiscard]] REMIT_DECL loan try_borrow(std::size_t amount = 1);

  /// Waits for one unit, or throws `stopped_error`.
  [[nodiscard]] REMIT_DECL loan borrow(cancellation const& cancel);

private:
  std::mutex mutex_;
  std::condition_variable_any released_;
  std::size_t total_;
  std::size_t lent_ = 0;
};

struct capacity_limits {
  std::size_t threads = 1024;                        ///< Threads that remit starts, beside its callers' own.
  std::size_t requests = 1024;                       ///< Model requests in flight.
  std::size_t cache_bytes = std::size_t{256} << 20U; ///< File contents kept in memory to be read again.
};

/// Bounds what a run may take from its process. Runs that are given the same object share the bounds.
struct capacity {
  explicit capacity(capacity_limits limits = {})
      : threads(limits.threads), requests(std::max<std::size_t>(limits.requests, 1)),
        cache(limits.cache_bytes) {}

  quota threads;
  quota requests;
  quota cache;
};

namespace detail {

REMIT_DECL std::size_t core_count();

/// Calls `job` with each index below `count`, starting them in order, up to `width` at a time. The caller
/// works too and helpers are only borrowed if free, so nested calls cannot deadlock. After a job throws no
/// more start, and the exception is rethrown.
REMIT_DECL void parallel_for(quota& threads, std::size_t width, std::size_t count,
                             std::function<void(std::size_t)> const& job);

} // namespace detail
} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/core/impl/capacity.ipp>
#endif
