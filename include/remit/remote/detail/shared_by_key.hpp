#pragma once

#include <map>
#include <memory>
#include <mutex>

namespace remit::detail {

/// Keeps one value for each key, for as long as anyone holds it. It is thread-safe.
template <class Key, class Value>
class shared_by_key {
public:
  /// Returns the key's value, which is made from `arguments` if there is none.
  template <class... Arguments>
  std::shared_ptr<Value> at(Key const& key, Arguments const&... arguments) {
    std::scoped_lock const lock(mutex_);
    std::erase_if(made_, [](auto const& each) { return each.second.expired(); });
    auto& place = made_[key];
    auto found = place.lock();
    if (!found) place = found = std::make_shared<Value>(arguments...);
    return found;
  }

private:
  std::mutex mutex_;
  std::map<Key, std::weak_ptr<Value>> made_;
};

} // namespace remit::detail
