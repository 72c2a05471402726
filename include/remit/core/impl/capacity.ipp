#pragma once

#include <remit/core/capacity.hpp>

#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

namespace remit {

REMIT_DECL void quota::releaser::operator()(quota* owner) const {
  std::scoped_lock const lock(owner->mutex_);
  owner->lent_ -= amount;
  owner->released_.notify_all();
}

REMIT_DECL void quota::resize(std::size_t total) {
  std::scoped_lock const lock(mutex_);
  total_ = total;
  released_.notify_all();
}

REMIT_DECL quota::loan quota::try_borrow(std::size_t amount) {
  std::scoped_lock const lock(mutex_);
  if (lent_ > total_ || total_ - lent_ < amount) return {};
  lent_ += amount;
  return {this, releaser{amount}};
}

REMIT_DECL quota::loan quota::borrow(cancellation const& cancel) {
  std::unique_lock lock(mutex_);
  cancel.wait(released_, lock, [this] { return lent_ < total_; });
  ++lent_;
  return {this, releaser{1}};
}

namespace detail {

REMIT_DECL std::size_t core_count() {
  static std::size_t const count = std::clamp(std::thread::hardware_concurrency(), 1U, 12U);
  return count;
}

REMIT_DECL void parallel_for(quota& threads, std::size_t width, std::size_t count,
                             std::function<void(std::size_t)> const& job) {
  std::atomic<std::size_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  auto const work = [&] {
    try {
      for (auto index = next++; index < count; index = next++) job(index);
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  };

  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < std::min(width, count) && next < count) {
    auto loan = threads.try_borrow();
    if (!loan) break;
    try {
      helpers.emplace_back([&work, held = std::move(loan)] { work(); });
    } catch (std::system_error const&) {
      break; // The system has no more threads; those that started do the work.
    }
  }
  work();
  helpers.clear();
  if (failure) std::rethrow_exception(failure);
}

} // namespace detail
} // namespace remit
