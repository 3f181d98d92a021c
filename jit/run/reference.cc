#include "jit/run/reference.h"

#include <fmt/format.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <cmath>
#include <cstring>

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
      changed_(Mapping::shared(std::ssize(workload.layout().runs) * int64_t{sizeof(Window)})),
      survivors_(Mapping::shared(sizeof(uint64_t))) {}

void Reference::capture(const Rig& rig) const {
  const std::vector<Window>& runs = workload_.layout().runs;
  for (size_t i = 0; i < runs.size(); ++i) {
    Window part = differences(workload_.arena(), workload_.inputs(), runs[i]);
    if (part.size() > 0) part = {roundDown(part.low, kCellBytes), roundUp(part.high, kCellBytes)};
    std::memcpy(results_.data() + part.low, workload_.arena() + part.low, part.size());
    changed_.as<Window>()[i] = part;
  }
  survivors_.as<uint64_t>().front() = rig.survivors();
}

std::optional<RunFailure> Reference::differenceIn(Window part, const char* expected) const {
  const char* actual = workload_.arena();
  const auto isAllocated = [&](const char* pointer) {
    return pointer != nullptr && (pointer < actual || pointer >= actual + workload_.layout().bytes);
  };
  while ((part.low = firstDifference(actual, expected, part)) < part.high) {
    const Block& block = workload_.layout().blockAt(part.low);
    const Buffer& buffer = workload_.bufferOf(block);
    const int64_t origin = block.originOf(block.instanceAt(part.low));
    if (!block.window.contains(part.low - origin)) {
      return wrong("writes " + workload_.describePlace(part.low));
    }
    const auto [cell, offset] = occurrenceAt(buffer, part.low - origin);
    const int64_t place = origin + offset;
    const int64_t word = roundDown(part.low, sizeof(uint32_t));
    part.low = std::min(place + (cell ? cell->bytes : 1), part.high);
    if (cell == nullptr) {
      // The types of captured memory are a guess, so what looks like padding may be data.
      if (!workload_.captured()) continue;
      return wrong("differs from the original in " + workload_.describePlace(place));
    }
    if (cell->isNumber()) {
      if (sameNumber(loadNumber(actual + place, cell->type),
                     loadNumber(expected + place, cell->type))) {
        continue;
      }
      const std::string where = workload_.describePlace(place);
      return RunFailure(
          workload_.subject().tolerance > 0 ? v1::OUTCOME_INACCURATE : v1::OUTCOME_WRONG_RESULT,
          workload_.captured()
              ? "differs from the original in " + where
              : fmt::format("leaves {} in {}, where the original leaves {}",
                            show(actual + place, *cell), where, show(expected + place, *cell)));
    }
    // Fresh memory has no fixed address. What it holds is compared as the survivors.
    if ((cell->kind == Cell::Kind::Pointer || cell->kind == Cell::Kind::End) &&
        isAllocated(load<char*>(actual + place)) && isAllocated(load<char*>(expected + place))) {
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

std::array<std::pair<Window, const char*>, 3> Reference::expectedIn(int run) const {
  const Window pages = workload_.layout().runs[run];
  const Window part = changed()[run];
  return {{{{pages.low, part.low}, workload_.inputs()},
           {part, results_.data()},
           {{part.high, pages.high}, workload_.inputs()}}};
}

double Reference::absorbRoundingIn(Window part, const char* expected) const {
  char* actual = workload_.arena();
  if (std::memcmp(actual + part.low, expected + part.low, part.size()) == 0) return 0;

  std::vector<std::pair<double, double>> sumsAndCounts(workload_.subject().inputs.buffers.size());
  workload_.forEachFloat(part, [&](auto zero, int64_t place, int buffer) {
    const auto number = load<decltype(zero)>(expected + place);
    if (!std::isfinite(number)) return;
    sumsAndCounts[buffer].first += std::abs(static_cast<double>(number));
    ++sumsAndCounts[buffer].second;
  });

  double largest = 0;
  workload_.forEachFloat(part, [&](auto zero, int64_t place, int buffer) {
    const auto wanted = load<decltype(zero)>(expected + place);
    const auto found = load<decltype(zero)>(actual + place);
    const auto [sum, count] = sumsAndCounts[buffer];
    const double size = std::max(std::abs(static_cast<double>(wanted)), sum / std::max(count, 1.0));
    const double error = found == wanted ? 0 : std::abs(static_cast<double>(found - wanted)) / size;
    if (!(error <= workload_.subject().tolerance)) return;
    largest = std::max(largest, error);
    std::memcpy(actual + place, expected + place, sizeof wanted);
  });
  return largest;
}

double Reference::absorbRounding() const {
  double error = 0;
  for (int i = 0; i < std::ssize(changed()); ++i) {
    for (const auto& [part, expected] : expectedIn(i)) {
      error = std::max(error, absorbRoundingIn(part, expected));
    }
  }
  return error;
}

std::optional<RunFailure> Reference::differenceFrom(const Rig& rig) const {
  for (int i = 0; i < std::ssize(changed()); ++i) {
    for (const auto& [part, expected] : expectedIn(i)) {
      if (auto found = differenceIn(part, expected)) return found;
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
  for (const Window run : workload_.layout().runs) {
    hashes.push_back(llvm::xxh3_64bits(llvm::StringRef(workload_.arena() + run.low, run.size())));
  }
  return llvm::xxh3_64bits(llvm::StringRef(reinterpret_cast<const char*>(hashes.data()),
                                           hashes.size() * sizeof(uint64_t)));
}

Health Reference::health() const {
  Health health;
  const char* before = workload_.inputs();
  const char* after = results_.data();
  for (const Window widened : changed()) {
    const Window part = differences(before, after, widened);
    if (part.size() == 0) continue;
    health.changedAnything = true;
    for (const int64_t place : {part.low, part.high - 1}) {
      const Block& block = workload_.layout().blockAt(place);
      if (!block.window.contains(place - block.originOf(block.instanceAt(place)))) {
        health.outOfBounds = workload_.describePlace(place);
      }
    }
    workload_.forEachFloat(widened, [&](auto zero, int64_t place, int /*buffer*/) {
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
