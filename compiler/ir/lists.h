#pragma once

// What passes keep asking of lists, and C++20 has no word for.

#include <algorithm>
#include <functional>
#include <numeric>
#include <vector>

namespace tunectl {

/// The length of the range where it has no such item.
template <typename Projection = std::identity>
int indexOf(const auto& range, const auto& value, Projection projection = {}) {
  return static_cast<int>(std::ranges::find(range, value, projection) - range.begin());
}

template <typename Projection = std::identity>
bool contains(const auto& range, const auto& value, Projection projection = {}) {
  return std::ranges::find(range, value, projection) != range.end();
}

auto mapped(const auto& range, const auto& function) {
  std::vector<std::decay_t<decltype(std::invoke(function, *range.begin()))>> results;
  for (const auto& item : range) results.push_back(std::invoke(function, item));
  return results;
}

template <typename Item>
std::vector<Item> filtered(std::vector<Item> items, const auto& isKept) {
  std::erase_if(items, std::not_fn(isKept));
  return items;
}

template <typename Item>
void extend(std::vector<Item>& items, const auto& more) {
  items.insert(items.end(), more.begin(), more.end());
}

/// 0 to `count - 1`.
template <typename Number = int>
std::vector<Number> indices(size_t count) {
  std::vector<Number> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace tunectl
