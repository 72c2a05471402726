#pragma once

#include <remit/core/capacity.hpp>
#include <remit/core/detail/share.hpp>
#include <remit/workspace/detail/files/file_table.hpp>

#include <sys/mman.h>

namespace remit::detail {

/// Takes `bytes` and charges them to `budget` for as long as they live. If there is no room, returns null
/// and leaves them alone.
inline shared_bytes charge(std::shared_ptr<quota> const& budget, std::string& bytes) {
  struct charged {
    std::shared_ptr<quota> budget;
    quota::loan loan;
    std::string bytes;
  };
  auto loan = budget->try_borrow(bytes.size());
  if (!loan) return nullptr;
  auto const kept = share<charged>(charged{budget, std::move(loan), std::move(bytes)});
  return {kept, &kept->bytes};
}

/// Allocates memory for the contents of files that can be read again. The memory comes in slabs, since most
/// of the cost of a first search would otherwise be page faults. A slab is charged to the budget until its
/// last file has gone.
///
/// Nothing is evicted to make room: searches read files in order, so the file that was used least recently is
/// the one that is needed next. The class is thread-safe.
class content_cache {
public:
  explicit content_cache(std::shared_ptr<quota> budget) : budget_(std::move(budget)) {}

  [[nodiscard]] std::shared_ptr<quota> const& budget() const { return budget_; }

  /// Allocates `size` bytes, or returns null if there is no room.
  std::shared_ptr<char> take(std::size_t size) {
    if (size > slab_size / 4) return make_slab(size, size >= slab_size);
    std::scoped_lock const lock(mutex_);
    if (!latest_ || size > slab_size - used_) {
      // A huge page is all paid for at once, which a small repository would not repay.
      latest_ = make_slab(slab_size, ++slabs_ > 4);
      used_ = 0;
    }
    return latest_ ? std::shared_ptr<char>(latest_, latest_.get() + std::exchange(used_, used_ + size))
                   : nullptr;
  }

private:
  static constexpr std::size_t slab_size = 2 * mebibyte;

  /// Unmaps a slab, and holds its share of the budget until then.
  struct slab_deleter {
    std::shared_ptr<quota> budget;
    quota::loan loan;
    void* start;
    std::size_t size;

    void operator()(char* /*aligned*/) const { ::munmap(start, size); }
  };

  [[nodiscard]] std::shared_ptr<char> make_slab(std::size_t size, bool is_huge) const {
    auto loan = budget_->try_borrow(size);
    if (!loan) return nullptr;
    auto room = size + slab_size; // The extra is for alignment. Pages that are never touched cost nothing.
    auto* start = ::mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return nullptr;
    slab_deleter deleter{budget_, std::move(loan), start, room};
    std::align(slab_size, size, start, room);
    if (is_huge) ::madvise(start, size, MADV_HUGEPAGE);
    return {static_cast<char*>(start), std::move(deleter)};
  }

  std::shared_ptr<quota> budget_;
  std::mutex mutex_;
  std::shared_ptr<char> latest_;
  std::size_t used_ = 0;
  std::size_t slabs_ = 0;
};

/// Holds the memory in which file contents are kept.
struct content_memory {
  content_cache cache;
  std::shared_ptr<quota> pins; ///< The budget for bytes that only the disk has, and may lose.
};

} // namespace remit::detail
