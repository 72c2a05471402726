#pragma once

#include <remit/agent/impl/record.ipp>
#include <remit/core/event.hpp>
#include <remit/core/posix.hpp>
#include <remit/transaction/state_folder.hpp>

#include <fcntl.h>

namespace remit::detail {

/// Holds the conversations of finished children. The latest stay idle in memory, and the rest are parked in a
/// file that has no name, and so goes with the process. Thread-safe.
class parking_lot {
public:
  parking_lot(std::size_t idle_bytes, std::filesystem::path folder, event_stream& events)
      : most_(idle_bytes), folder_(std::move(folder)), events_(events) {}

  void leave(agent_record& child) {
    std::scoped_lock const lock(mutex_);
    if (child.messages.empty()) return;
    child.ticket = stays_.size();
    stays_.push_back({&child.result.agent, std::exchange(child.messages, {})});
    for (auto const& entry : stays_.back().messages) stays_.back().size += size_of(entry);
    idle_size_ += stays_.back().size;
    while (idle_size_ > most_ && (stays_[oldest_idle_].messages.empty() || park(stays_[oldest_idle_])))
      ++oldest_idle_;
  }

  void fetch(agent_record& child) {
    std::scoped_lock const lock(mutex_);
    if (!child.ticket) return;
    auto& stay = stays_[*child.ticket];
    if (stay.messages.empty()) {
      ::lseek(file_.get(), stay.offset, SEEK_SET);
      for (auto const& stored :
           parse_json(read_up_to(file_.get(), stay.size, "a parked conversation"), 2 * max_json_depth))
        from_json(stored, child.messages.emplace_back());
    } else {
      child.messages = std::exchange(stay.messages, {});
      idle_size_ -= stay.size;
    }
    child.ticket.reset();
  }

private:
  struct stay_state {
    agent_identity const* who;
    std::vector<message> messages; ///< Empty once it is parked, or fetched.
    std::size_t size = 0;
    off_t offset = 0;
  };

  /// What the disk will not take stays in memory.
  bool park(stay_state& stay) try {
    if (!file_) {
      make_private_folder(folder_);
      auto name = (folder_ / "parked-XXXXXX").native();
      file_ = descriptor(::mkostemp(name.data(), O_CLOEXEC));
      if (file_) ::unlink(name.c_str());
    }
    json stored;
    for (auto const& entry : stay.messages) stored.push_back(entry);
    auto const bytes = dump_json(stored);
    stay.offset = ::lseek(file_.get(), 0, SEEK_END);
    write_all(file_.get(), bytes, "a parked conversation");
    idle_size_ -= std::exchange(stay.size, bytes.size());
    stay.messages = std::vector<message>();
    events_.emit(*stay.who, "agent_parked", json::object());
    return true;
  } catch (error const&) {
    return false;
  }

  std::size_t most_;
  std::filesystem::path folder_;
  event_stream& events_;
  std::mutex mutex_;
  std::vector<stay_state> stays_;
  std::size_t oldest_idle_ = 0;
  std::size_t idle_size_ = 0;
  descriptor file_;
};

} // namespace remit::detail
