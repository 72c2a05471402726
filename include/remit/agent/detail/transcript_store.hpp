#pragma once

#include <remit/agent/detail/records.hpp>
#include <remit/core/detail/posix.hpp>
#include <remit/transaction/state_folder.hpp>

#include <filesystem>
#include <list>
#include <map>
#include <set>

#include <fcntl.h>

namespace remit::detail {

/// Bounds the memory that idle children's conversations take. The oldest are parked in a file that has no
/// name, and so goes with the process.
class transcript_store {
public:
  /// Notes that the child has ended. It does nothing for a child that was skipped.
  void add_idle(agent_record& child) {
    if (active_.erase(&child) > 0) idle_bytes_ += size_of(idle_.emplace_back(&child)->messages);
  }

  /// Gives the child its messages back, if they were parked.
  void activate(agent_record& child) {
    if (auto const place = parked_.find(&child); place != parked_.end()) {
      ::lseek(file_.get(), place->second.first, SEEK_SET);
      parse_json(read_up_to(file_.get(), place->second.second, what), 2 * max_json_depth)
          .get_to(child.messages);
      parked_.erase(place);
    } else if (child.activations > 0 && idle_.remove(&child) > 0) {
      idle_bytes_ -= size_of(child.messages);
    }
    active_.insert(&child);
  }

  /// Parks conversations in `folder` until the rest take at most `limit` bytes, and returns whose they were.
  /// What the disk will not take stays in memory.
  record_list park(std::size_t limit, std::filesystem::path const& folder) {
    record_list parked;
    for (; idle_bytes_ > limit && write(*idle_.front(), folder); idle_.pop_front()) {
      idle_bytes_ -= size_of(std::exchange(idle_.front()->messages, {}));
      parked.push_back(idle_.front());
    }
    return parked;
  }

private:
  static constexpr char const* what = "a parked conversation";

  bool write(agent_record const& child, std::filesystem::path const& folder) try {
    if (!file_) {
      make_private_folder(folder);
      auto name = (folder / "parked-XXXXXX").native();
      file_ = descriptor(::mkostemp(name.data(), O_CLOEXEC));
      if (file_) ::unlink(name.c_str());
    }
    auto const bytes = dump_json(child.messages);
    auto const offset = ::lseek(file_.get(), 0, SEEK_END);
    write_all(file_.get(), bytes, what);
    parked_[&child] = {offset, bytes.size()};
    return true;
  } catch (error const&) {
    return false;
  }

  std::set<agent_record const*> active_;
  std::list<agent_record*> idle_; ///< The oldest comes first.
  std::size_t idle_bytes_ = 0;
  std::map<agent_record const*, std::pair<off_t, std::size_t>> parked_; ///< Each one's offset and size.
  descriptor file_;
};

} // namespace remit::detail
