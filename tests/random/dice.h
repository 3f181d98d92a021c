#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <utility>
#include <vector>

namespace tunectl::random {

/// Random choices that a seed fixes on every platform, which the standard distributions do not.
class Dice {
 public:
  explicit Dice(uint64_t seed) : bits_(seed) {}

  /// Inclusive.
  int between(int low, int high) { return low + static_cast<int>(bits_() % (high - low + 1)); }
  bool percent(int chance) { return between(0, 99) < chance; }

  template <typename T>
  const T& pick(const std::vector<T>& choices) {
    return choices[bits_() % choices.size()];
  }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[bits_() % choices.size()];
  }
  template <typename T>
  std::vector<T> shuffled(std::vector<T> items) {
    for (size_t k = items.size(); k > 1; --k) std::swap(items[k - 1], items[bits_() % k]);
    return items;
  }

 private:
  std::mt19937_64 bits_;
};

}  // namespace tunectl::random
