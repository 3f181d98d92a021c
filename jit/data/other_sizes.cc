#include "jit/data/other_sizes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

namespace tunectl::jit {
namespace {

/// The smallest value becomes `first`, and each larger one `step` more, unless it was less.
ir::Sizes ranked(ir::Sizes sizes, int64_t first, int64_t step) {
  std::set<int64_t> values;
  for (const auto& [name, value] : sizes) values.insert(value);
  for (auto& [name, value] : sizes) {
    value = std::min(value, first + step * std::distance(values.begin(), values.find(value)));
  }
  return sizes;
}

/// Makes even equal sizes differ, so that taking one for another shows.
ir::Sizes staggered(ir::Sizes sizes, int64_t first, int64_t step) {
  int64_t position = 0;
  for (auto& [name, value] : sizes) value = std::min(value, first + step * (position++ % 4));
  return sizes;
}

}  // namespace

ir::Sizes smallSizes(const ir::Sizes& tuned) { return ranked(tuned, 48, 4); }

std::vector<ir::Sizes> awkwardSizes(const ir::Sizes& tuned) {
  constexpr int kMostEmptied = 6;
  std::vector<ir::Sizes> all;
  const auto add = [&](const ir::Sizes& sizes) {
    if (sizes != tuned && std::ranges::find(all, sizes) == all.end()) all.push_back(sizes);
  };
  for (const int64_t value : {0, 1, 2, 3}) add(ranked(tuned, value, 0));
  int emptied = 0;
  for (const auto& [name, value] : tuned) {
    ir::Sizes sizes = ranked(tuned, 5, 1);
    sizes[name] = std::min<int64_t>(value, 0);
    if (emptied++ < kMostEmptied) add(sizes);
  }
  add(staggered(tuned, 4, 3));
  add(staggered(tuned, 13, -4));
  add(ranked(tuned, 7, 2));
  add(ranked(tuned, 16, 0));
  add(ranked(tuned, 33, 4));
  add(staggered(tuned, 70, -17));
  add(ranked(tuned, 131, 6));
  return all;
}

std::vector<ir::Sizes> surveySizes(const ir::Sizes& tuned) {
  constexpr size_t kMostLengthened = 6;
  if (tuned.empty()) return {};
  std::vector<ir::Sizes> all;
  const auto add = [&](const ir::Sizes& sizes) {
    if (std::ranges::find(all, sizes) == all.end()) all.push_back(sizes);
  };
  // After one time step, a wrong choice has not yet spread to all results.
  for (const auto& [name, value] : tuned | std::views::take(kMostLengthened)) {
    ir::Sizes sizes = ranked(tuned, 11, 0);
    sizes[name] = std::min<int64_t>(value, 1);
    add(sizes);
  }
  for (const int64_t value : {4, 7, 15, 25}) add(ranked(tuned, value, 0));
  // Each of the low bits is set in one of these, even less a halo of up to 4.
  constexpr std::array<int64_t, 3> kLengths = {41, 52, 63};
  for (const auto& [name, value] : tuned | std::views::take(kMostLengthened)) {
    for (const int64_t length : kLengths) {
      ir::Sizes sizes = ranked(tuned, length / 8, 0);
      sizes[name] = std::min(value - length % 3, length);
      if (sizes[name] > 0) add(sizes);
    }
  }
  for (const int64_t length : kLengths) add(ranked(tuned, length, 0));
  return all;
}

std::string toString(const ir::Sizes& sizes) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : sizes) parts.push_back(fmt::format("{}={}", name, value));
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace tunectl::jit
