#include "jit/data/reduction.h"

#include <algorithm>
#include <map>

#include "compiler/harness/survey.h"

namespace tunectl::jit {
namespace {

// What a call of the original should take. Fewer steps change little, and so are cut sooner.
constexpr double kStepsSeconds = 0.25;
constexpr double kLengthsSeconds = 1;
/// With this much work on each byte, any good tiling waits little for memory.
constexpr double kAmpleReuse = 32;

/// Enough for tiles in time to show their worth, and for a copy of the data to pay for itself.
constexpr int64_t kFewestSteps = 32;
/// A shorter loop is a filter's width or a count of channels, whose value shapes the best code.
constexpr int64_t kShortestLength = 64;
constexpr double kLargestUsefulShare = 0.7;
/// The effect of a smaller cut cannot be told from noise.
constexpr int64_t kTellingCut = 8;

/// The largest value up to `high` that passes a test which smaller ones pass too; at least `low`.
int64_t largestThat(int64_t low, int64_t high, const std::function<bool(int64_t)>& passes) {
  while (low < high) {
    const int64_t middle = high - (high - low) / 2;
    if (passes(middle)) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

/// The least value from `cap` up that is divisible by the same power of two, and leaves the same
/// partial vectors. Its rows then compete for cache sets as the full ones do.
int64_t alike(int64_t length, int64_t cap) {
  if (length <= cap) return length;
  const int64_t modulus = std::clamp<int64_t>(2 * (length & -length), 32, 512);
  return cap + (length - cap) % modulus;
}

double spanOf(const harness::Survey& found) {
  double elements = 0;
  for (const auto& [name, array] : found.arrays) elements += array.elements;
  return elements;
}

}  // namespace

Reduction::Reduction(const ir::Kernel& kernel, ir::Sizes full,
                     const std::vector<int64_t>& cacheBytes)
    : kernel_(kernel), full_(std::move(full)) {
  const harness::Survey whole = harness::survey(kernel_, full_);
  for (const auto& [name, value] : full_) {
    if (value <= kFewestSteps) continue;
    ir::Sizes halved = full_;
    halved[name] = value / 2;
    const harness::Survey half = harness::survey(kernel_, halved);
    // A source term for each step is data too, but next to nothing.
    const bool hasSameData = half.bytes >= (value > kShortestLength ? 0.95 : 1) * whole.bytes;
    if (half.statements < whole.statements) {
      (hasSameData ? steps_ : lengths_).insert(name);
    } else if (half.statements == whole.statements && spanOf(half) == spanOf(whole)) {
      outerSteps_.insert(name);
    }
  }
  for (const int64_t bytes : cacheBytes) {
    const auto cache = static_cast<double>(bytes);
    leastInLastCache_ = leastBytes_;
    // Other cores and machines take their share of a cache, so half of it may be all there is.
    if (whole.bytes > cache / 2) leastBytes_ = std::max(leastBytes_, cache / 2);
    if (whole.bytes > cache) leastBytes_ = std::min(whole.bytes, 1.5 * cache);
  }
}

double Reduction::workAt(const ir::Sizes& sizes) const {
  double work = std::max(harness::survey(kernel_, sizes).statements, 1.0);
  for (const std::string& name : outerSteps_) work *= static_cast<double>(sizes.at(name));
  return work;
}

double Reduction::shareOf(const ir::Sizes& sizes) const { return workAt(sizes) / workAt(full_); }

ir::Sizes Reduction::withLengthsCapped(ir::Sizes sizes, int64_t cap) const {
  std::multimap<int64_t, std::string> ascending;
  for (const std::string& name : lengths_) ascending.emplace(full_.at(name), name);
  int64_t previous = 0;  // The kernel may rely on one length being at least another.
  for (const auto& [length, name] : ascending) {
    previous = sizes[name] = alike(length, std::max(cap, previous));
  }
  return sizes;
}

ir::Sizes Reduction::reduced(const Goal& goal) const {
  ir::Sizes sizes = full_;
  const auto cut = [&](const std::string& name, int64_t fewest) {
    sizes[name] = largestThat(fewest, full_.at(name), [&](int64_t steps) {
      sizes[name] = steps;
      return shareOf(sizes) <= goal.stepsShare;
    });
  };
  for (const std::string& name : outerSteps_) cut(name, 2);
  for (const std::string& name : steps_) cut(name, goal.fewestSteps);

  int64_t longest = 0;
  for (const std::string& name : lengths_) longest = std::max(longest, full_.at(name));
  return withLengthsCapped(
      sizes, largestThat(kShortestLength, longest, [&](int64_t cap) {
        return shareOf(withLengthsCapped(sizes, cap)) <= goal.lengthsShare ||
               harness::survey(kernel_, withLengthsCapped(sizes, cap - 1)).bytes < goal.leastBytes;
      }));
}

ir::Sizes Reduction::probe(double share) const { return reduced({share, share, 2, 0}); }

bool Reduction::keepIdleSizes(const ir::Sizes& probe,
                              const std::function<bool(const ir::Sizes&)>& takesNoLonger) {
  const auto isIdle = [&](const std::string& name) {
    ir::Sizes restored = probe;
    restored[name] = full_.at(name);
    return restored[name] / kTellingCut >= probe.at(name) && takesNoLonger(restored);
  };
  return std::erase_if(outerSteps_, isIdle) > 0;
}

ir::Sizes Reduction::standIn(double fullSeconds) const {
  const auto withAtLeast = [&](double bytes) {
    return reduced(
        {kStepsSeconds / fullSeconds, kLengthsSeconds / fullSeconds, kFewestSteps, bytes});
  };
  ir::Sizes sizes = withAtLeast(leastBytes_);
  if (const auto found = harness::survey(kernel_, sizes);
      found.statements >= kAmpleReuse * found.bytes)
    sizes = withAtLeast(leastInLastCache_);
  return shareOf(sizes) <= kLargestUsefulShare ? sizes : full_;
}

}  // namespace tunectl::jit
