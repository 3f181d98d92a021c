#include "jit/reference.h"

#include <fmt/format.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "jit/rounding.h"

namespace tunectl::jit {
namespace {

using harness::Buffer;
using harness::Cell;

constexpr int64_t kChunkBytes = 512;
/// Changed parts are widened to this, which no cell exceeds, so that they hold whole numbers.
constexpr int64_t kCellBytes = 16;

/// The first offset in the window at which two arenas differ, or else its end.
int64_t firstDifference(const char* a, const char* b, Window window) {
  while (window.size() > kChunkBytes &&
         std::memcmp(a + window.low, b + window.low, kChunkBytes) == 0) {
    window.low += kChunkBytes;
  }
  return std::mismatch(a + window.low, a + window.high, b + window.low).first - a;
}

/// From the first byte that differs to just past the last; empty if none does.
Window differences(const char* a, const char* b, Window window) {
  window.low = firstDifference(a, b, window);
  while (window.size() > kChunkBytes &&
         std::memcmp(a + window.high - kChunkBytes, b + window.high - kChunkBytes, kChunkBytes) ==
             0) {
    window.high -= kChunkBytes;
  }
  while (window.size() > 0 && a[window.high - 1] == b[window.high - 1]) --window.high;
  return window;
}

template <typename T>
T load(const char* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

/// In memory of no known type: the top half of the NaN that arithmetic makes, of either sign.
bool looksLikeNan(const char* word) {
  const uint32_t magnitude = load<uint32_t>(word) & 0x7fffffff;
  return magnitude == 0x7fc00000 || magnitude == 0x7ff80000;
}

bool sameNumber(long double a, long double b) {
  return (std::isnan(a) && std::isnan(b)) || (a == b && std::signbit(a) == std::signbit(b));
}

std::string show(const char* address, const Cell& cell) {
  return withType(cell.type,
                  [&](auto zero) { return fmt::format("{}", +load<decltype(zero)>(address)); });
}

RunFailure wrong(const std::string& what) { return {v1::OUTCOME_WRONG_RESULT, what}; }

}  // namespace

Reference::Reference(const Workload& workload)
    : workload_(workload),
      results_(Mapping::shared(workload.layout().bytes)),
      changed_(Mapping::shared(std::ssize(workload.layout().blocks) * int64_t{sizeof(Window)})),
      survivors_(Mapping::shared(sizeof(uint64_t))) {}

void Reference::capture(const Rig& rig) const {
  const std::vector<Block>& blocks = workload_.layout().blocks;
  for (size_t i = 0; i < blocks.size(); ++i) {
    Window part = differences(workload_.arena(), workload_.inputs(), blocks[i].pages);
    if (part.size() > 0) part = {roundDown(part.low, kCellBytes), roundUp(part.high, kCellBytes)};
    std::memcpy(results_.data() + part.low, workload_.arena() + part.low, part.size());
    changed_.as<Window>()[i] = part;
  }
  survivors_.as<uint64_t>().front() = rig.survivors();
}

std::optional<RunFailure> Reference::differenceIn(int index, Window part,
                                                  const char* expected) const {
  const Buffer& buffer = workload_.subject().inputs.buffers[index];
  const Block& block = workload_.layout().blocks[index];
  const char* actual = workload_.arena();
  const auto isAllocated = [&](const char* pointer) {
    return pointer != nullptr && (pointer < actual || pointer >= actual + workload_.layout().bytes);
  };
  while ((part.low = firstDifference(actual, expected, part)) < part.high) {
    const int64_t origin = block.originOf(block.instanceAt(part.low));
    if (!block.window.contains(part.low - origin)) {
      return wrong("writes " + workload_.describePlace(part.low));
    }
    const auto [cell, offset] = occurrenceAt(buffer, part.low - origin);
    const int64_t place = origin + offset;
    const int64_t word = roundDown(part.low, sizeof(uint32_t));
    part.low = std::min(place + (cell ? cell->bytes : 1), part.high);
    if (cell == nullptr) continue;
    if (cell->isNumber()) {
      if (sameNumber(loadNumber(actual + place, cell->type),
                     loadNumber(expected + place, cell->type))) {
        continue;
      }
      return RunFailure(
          workload_.subject().tolerance > 0 ? v1::OUTCOME_INACCURATE : v1::OUTCOME_WRONG_RESULT,
          fmt::format("leaves {} in {}, where the original leaves {}", show(actual + place, *cell),
                      workload_.describePlace(place), show(expected + place, *cell)));
    }
    // Fresh memory has no fixed address. What it holds is compared as the survivors.
    if (cell->kind == Cell::Kind::Pointer && isAllocated(load<char*>(actual + place)) &&
        isAllocated(load<char*>(expected + place))) {
      continue;
    }
    if (buffer.role == Buffer::Role::Heap && looksLikeNan(actual + word) &&
        looksLikeNan(expected + word)) {
      continue;
    }
    return wrong("differs from the original in " + workload_.describePlace(place));
  }
  return std::nullopt;
}

std::array<std::pair<Window, const char*>, 3> Reference::expectedIn(int buffer) const {
  const Window pages = workload_.layout().blocks[buffer].pages;
  const Window part = changed()[buffer];
  return {{{{pages.low, part.low}, workload_.inputs()},
           {part, results_.data()},
           {{part.high, pages.high}, workload_.inputs()}}};
}

double Reference::absorbRounding() const {
  double error = 0;
  for (int i = 0; i < std::ssize(changed()); ++i) {
    for (const auto& [part, expected] : expectedIn(i)) {
      error = std::max(error, jit::absorbRounding(workload_, i, part, expected));
    }
  }
  return error;
}

std::optional<RunFailure> Reference::differenceFrom(const Rig& rig) const {
  for (int i = 0; i < std::ssize(changed()); ++i) {
    for (const auto& [part, expected] : expectedIn(i)) {
      if (auto found = differenceIn(i, part, expected)) return found;
    }
  }
  if (rig.survivors() == survivors_.as<uint64_t>().front()) return std::nullopt;
  return RunFailure(
      workload_.subject().tolerance > 0 ? v1::OUTCOME_INACCURATE : v1::OUTCOME_WRONG_RESULT,
      "differs from the original in memory that it allocates and keeps, or in its own variables");
}

double Reference::distanceFrom(const Rig& rig) const {
  if (!differenceFrom(rig)) return 0;
  double words = 1;
  double differing = 1;
  for (const Window& part : changed()) {
    for (int64_t place = part.low; place < part.high; place += sizeof(uint32_t)) {
      const auto expected = load<uint32_t>(results_.data() + place);
      words += expected != load<uint32_t>(workload_.inputs() + place) ? 1 : 0;
      differing += expected != load<uint32_t>(workload_.arena() + place) ? 1 : 0;
    }
  }
  return differing / words;
}

uint64_t Reference::fingerprint(const Rig& rig) const {
  std::vector<uint64_t> hashes = {rig.survivors()};
  for (const Block& block : workload_.layout().blocks) {
    hashes.push_back(llvm::xxh3_64bits(
        llvm::StringRef(workload_.arena() + block.pages.low, block.pages.size())));
  }
  return llvm::xxh3_64bits(llvm::StringRef(reinterpret_cast<const char*>(hashes.data()),
                                           hashes.size() * sizeof(uint64_t)));
}

Health Reference::health() const {
  Health health;
  const char* before = workload_.inputs();
  const char* after = results_.data();
  for (int i = 0; i < std::ssize(changed()); ++i) {
    const Block& block = workload_.layout().blocks[i];
    const Window part = differences(before, after, changed()[i]);
    if (part.size() == 0) continue;
    health.changedAnything = true;
    for (const int64_t place : {part.low, part.high - 1}) {
      if (!block.window.contains(place - block.originOf(block.instanceAt(place)))) {
        health.outOfBounds = workload_.describePlace(place);
      }
    }
    workload_.forEachFloat(i, changed()[i], [&](auto zero, int64_t place) {
      const auto value = load<decltype(zero)>(after + place);
      if (value == load<decltype(zero)>(before + place)) return;
      ++health.floats;
      health.nonFinite += std::isfinite(value) ? 0 : 1;
      health.subnormal += std::fpclassify(value) == FP_SUBNORMAL ? 1 : 0;
    });
  }
  return health;
}

}  // namespace tunectl::jit
