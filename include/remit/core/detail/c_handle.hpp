#pragma once

#include <utility>

namespace remit::detail {

/// Owns a C library's handle. Each kind of `std::unique_ptr` would cost a header-only build sixty functions.
template <class Handle, auto Free>
class c_handle {
public:
  using pointer = Handle*;

  c_handle() = default;
  explicit c_handle(Handle* raw) : raw_(raw) {}
  c_handle(c_handle&& other) noexcept : raw_(other.release()) {}
  c_handle& operator=(c_handle&& other) noexcept {
    reset(other.release());
    return *this;
  }
  ~c_handle() { reset(nullptr); }

  explicit operator bool() const { return raw_ != nullptr; }
  [[nodiscard]] Handle* get() const { return raw_; }
  auto& operator*() const { return *raw_; }

  Handle* release() { return std::exchange(raw_, nullptr); }

  void reset(Handle* raw) {
    if (raw_ != nullptr) Free(raw_);
    raw_ = raw;
  }

private:
  Handle* raw_ = nullptr;
};

/// Lends a handle to a C function as its out-parameter, as C++23's `std::out_ptr` does. The handle is
/// set at the end of the full expression.
template <class Handle>
class out {
public:
  explicit out(Handle& handle) : handle_(handle) {}
  out(out const&) = delete;
  out& operator=(out const&) = delete;
  ~out() { handle_.reset(raw_); }

  operator typename Handle::pointer *() { return &raw_; }

private:
  Handle& handle_;
  typename Handle::pointer raw_ = nullptr;
};

} // namespace remit::detail
