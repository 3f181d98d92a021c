#pragma once

#include <algorithm>
#include <list>
#include <string>
#include <utility>

namespace tunectl {

/// A few values by name. When it is full, the one that was used longest ago goes.
template <typename Value>
class Recent {
 public:
  explicit Recent(size_t capacity) : capacity_(capacity) {}

  /// Null if it is not there. Valid until the value goes.
  const Value* find(const std::string& key) {
    const auto found = std::ranges::find(entries_, key, &Entry::first);
    if (found == entries_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found);
    return &found->second;
  }

  const Value& add(std::string key, Value value) {
    if (entries_.size() == capacity_) entries_.pop_back();
    return entries_.emplace_front(std::move(key), std::move(value)).second;
  }

 private:
  using Entry = std::pair<std::string, Value>;

  size_t capacity_;
  std::list<Entry> entries_;
};

}  // namespace tunectl
