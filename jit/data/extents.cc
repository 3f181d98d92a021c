#include "jit/data/extents.h"

#include <algorithm>
#include <bit>
#include <mutex>
#include <set>

#include <cmath>
#include "compiler/harness/survey.h"
#include "jit/child/mapping.h"
#include "jit/data/initialise.h"
#include "jit/data/layout.h"
#include "jit/runtime/allocator.h"
#include "jit/runtime/libraries.h"

namespace tunectl::jit {
namespace {

using harness::Buffer;

constexpr int64_t kExactBytes = 16 << 10;
/// More are an array, of which a page too many does no harm.
constexpr int64_t kExactStructs = 4;
/// A run that must start again goes on for this long, so that one start serves many buffers.
constexpr double kLookAheadSeconds = 0.003;
constexpr double kTrimmedBytes = 1 << 18;

/// How closely an extent must be found.
enum class Need : uint8_t {
  Nothing,  // It is declared.
  Pages,    // The run goes on after each fault.
  // Rows, tables and structs, where a page too many is multiplied or changes the layout. One edge
  // lies against an unmapped page, and while the buffer is small a fault starts the run again.
  Elements,
};

bool holdsPointers(const Buffer& buffer) {
  return std::ranges::any_of(buffer.cells, [](const auto& cell) { return cell.target >= 0; });
}

bool isOneOfMany(const Buffer& buffer, const harness::Inputs& inputs) {
  if (buffer.parent < 0) return false;
  const Buffer& parent = inputs.buffers[buffer.parent];
  return !parent.extents.empty() || std::ranges::any_of(parent.cells, [](const auto& cell) {
    return cell.target >= 0 && !cell.dimensions.empty();
  });
}

/// Each buffer has one instance here, in a slot of addresses of its own, and all the pointers of a
/// table lead to it. So the widest use of any row is found, in the memory of one.
class Discovery {
 public:
  Discovery(const Filler& filler, std::vector<Need> needs, const std::vector<Window>& first)
      : filler_(filler),
        subject_(filler.subject()),
        needs_(std::move(needs)),
        slotBytes_(
            static_cast<int64_t>(std::min(2 * std::bit_ceil<uint64_t>(subject_.limits.memoryBytes),
                                          std::bit_floor((uint64_t{1} << 45) / needs_.size())))),
        slots_(Mapping::reserved(slotBytes_ * std::ssize(needs_))),
        sharedWindows_(Mapping::shared(static_cast<int64_t>(first.size() * sizeof(Window)))),
        sharedRestart_(Mapping::shared(sizeof(bool))),
        windows_(sharedWindows_.as<Window>()),
        restart_(sharedRestart_.as<bool>().front()) {
    std::ranges::copy(first, windows_.begin());
  }

  /// Runs until nothing faults at the upper edges, or at the lower ones.
  void watch(bool upperEdges, double cutOffSeconds) {
    do {
      restart_ = false;
      place(upperEdges);
      try {
        runInChild(subject_.limits, [&] { return run(cutOffSeconds); });
      } catch (const RunFailure& failure) {
        if (!restart_) explain(failure);
      }
    } while (restart_);
  }

  std::vector<Window> windows() const { return {windows_.begin(), windows_.end()}; }

 private:
  const Buffer& bufferOf(int slot) const { return subject_.inputs.buffers[slot]; }
  char* originOf(int slot) const { return static_cast<char*>(origins_[slot]); }

  int slotAt(const char* address) const {
    const int64_t offset = address - slots_.data();
    return offset >= 0 && offset < slots_.size() ? static_cast<int>(offset / slotBytes_) : -1;
  }

  void place(bool upperEdges) {
    origins_.clear();
    mapped_.clear();
    for (int slot = 0; slot < std::ssize(needs_); ++slot) {
      const Window window = windows_[slot];
      int64_t shift = needs_[slot] != Need::Elements ? 0 : upperEdges ? window.high : window.low;
      const Buffer& buffer = bufferOf(slot);
      if (subject_.original.traits.needsAlignment)
        shift = roundUp(shift, subject_.alignmentOf(buffer));
      origins_.push_back(slots_.data() + slot * slotBytes_ + slotBytes_ / 2 - shift);
      mapped_.push_back({roundDown(window.low - shift, pageBytes()) + shift,
                         roundUp(window.high - shift, pageBytes()) + shift});
    }
  }

  [[noreturn]] void explain(const RunFailure& failure) const {
    const int slot = slotAt(failure.address());
    if (slot < 0) throw failure;
    throw RunFailure(failure.outcome(),
                     "touches " + describePlace(bufferOf(slot), filler_.sizes(), windows_[slot],
                                                failure.address() - originOf(slot)));
  }

  std::string run(double cutOffSeconds) {
    for (int slot = 0; slot < std::ssize(needs_); ++slot) provide(slot, mapped_[slot]);
    handleFaults([this](char* address) { return grow(address); });
    allocator::setInputs(slots_.as<char>());
    limitThreads(subject_.threads);
    cutOffAfter(cutOffSeconds * subject_.threads);
    initialise(filler_, origins_, [&](const auto& visitor) {
      for (int slot = 0; slot < std::ssize(needs_); ++slot) {
        visitor({slot, 0, originOf(slot), windows_[slot]});
      }
    });
    restartClock();
    link(subject_.original, subject_.inputs, origins_).entry()(origins_.data());
    return "";
  }

  void provide(int slot, Window part) {
    if (part.size() == 0) return;
    providedBytes_ += static_cast<double>(part.size());
    requireMemory(providedBytes_, subject_.limits);
    char* pages = mapTouchedPages(nullptr, part.size());
    const Instance instance = {slot, 0, pages - part.low, windows_[slot]};
    filler_.fillNumbers(instance, part);
    filler_.fillPointers(
        instance, part, [&](const harness::Cell& /*cell*/, int target) { return originOf(target); },
        [&](int target) { return windows_[target]; });
    movePages(pages, part.size(), originOf(slot) + part.low);
  }

  /// A likely count of elements that is at least `needed`. Good guesses save runs.
  int64_t guessCount(int64_t needed) const {
    if (needed <= 4) return needed;
    int64_t guess = needed <= 32 ? 2 * needed : INT64_MAX;
    for (const auto& [name, size] : filler_.sizes()) {
      for (const int64_t halo : {0, 2, 8}) {
        if (size + halo >= needed) guess = std::min(guess, size + halo);
      }
    }
    return guess == INT64_MAX ? needed + needed / 4 : guess;
  }

  /// Runs in the signal handler, on whichever thread has faulted.
  bool grow(char* address) try {
    const int slot = slotAt(address);
    if (slot < 0 || needs_[slot] == Need::Nothing) return false;
    const std::lock_guard lock(mutex_);
    const int64_t offset = address - originOf(slot);
    Window& mapped = mapped_[slot];
    // The run's first miss decides a new guess, so the extents do not depend on where it is cut
    // off.
    Window ignored;
    Window& window = guessedAnew_.contains(slot) ? ignored : windows_[slot];
    if (mapped.contains(offset)) return true;  // Another thread was first.

    const int64_t unit = bufferOf(slot).elementBytes;
    const bool isMultiplied =
        holdsPointers(bufferOf(slot)) || isOneOfMany(bufferOf(slot), subject_.inputs);
    const int64_t exactBytes =
        std::min(kExactBytes, isMultiplied ? kExactBytes : kExactStructs * unit);
    const bool isExact = needs_[slot] == Need::Elements && std::abs(offset) < exactBytes;
    const int64_t spare = mapped.size() / 16;
    if (offset >= mapped.high) {
      const int64_t high =
          mapped.high + roundUp(std::max(offset + 1 - mapped.high, spare), pageBytes());
      window.high = isExact ? guessCount(offset / unit + 1) * unit : high;
      provide(slot, {std::exchange(mapped.high, high), high});
    } else {
      const int64_t low = mapped.low - roundUp(std::max(mapped.low - offset, spare), pageBytes());
      window.low = isExact ? roundDown(offset + offset / 4, unit) : low;
      provide(slot, {low, std::exchange(mapped.low, low)});
    }
    if (isExact) guessedAnew_.insert(slot);
    if (isExact && !std::exchange(restart_, true)) cutOffAfter(kLookAheadSeconds);
    return true;
  } catch (const RunFailure& failure) {
    failChild(failure.outcome(), failure.what());
  } catch (const std::bad_alloc&) {
    failChild(v1::OUTCOME_OUT_OF_MEMORY, "runs out of memory");
  }

  const Filler& filler_;
  const Subject& subject_;
  std::vector<Need> needs_;
  int64_t slotBytes_;
  Mapping slots_;
  Mapping sharedWindows_;
  Mapping sharedRestart_;
  std::span<Window> windows_;
  bool& restart_;
  std::vector<void*> origins_;
  std::vector<Window> mapped_;
  std::set<int> guessedAnew_;  ///< In a child.
  double providedBytes_ = 0;
  std::mutex mutex_;
};

}  // namespace

std::vector<Window> findExtents(const Filler& filler, const ExtentOptions& options) {
  const Subject& subject = filler.subject();
  std::vector<Need> needs;
  std::vector<Window> windows;
  std::optional<harness::Survey> surveyed;
  double total = 0;
  for (const Buffer& buffer : subject.inputs.buffers) {
    auto bytes = declaredBytes(buffer, filler.sizes());
    if (options.trim && buffer.role == Buffer::Role::Pointee && buffer.length.empty() &&
        bytes > kTrimmedBytes)
      bytes.reset();
    const bool isExact =
        buffer.elementBytes != harness::kOpenEnded &&
        (buffer.ofStructs || holdsPointers(buffer) || isOneOfMany(buffer, subject.inputs));
    needs.push_back(bytes ? Need::Nothing : isExact ? Need::Elements : Need::Pages);
    double least = isExact ? static_cast<double>(buffer.elementBytes) : 0;
    if (!bytes && !buffer.length.empty()) {
      if (!surveyed) surveyed = harness::survey(subject.kernel, filler.sizes());
      least = std::max(least, harness::likelyLength(*surveyed, subject.inputs, buffer) *
                                  static_cast<double>(buffer.elementBytes));
      if (!isExact)
        least =
            std::ceil(least / static_cast<double>(pageBytes())) * static_cast<double>(pageBytes());
    }
    const double known = bytes.value_or(least);
    total += known;
    windows.push_back({0, static_cast<int64_t>(std::min(known, 0x1p62))});
    if (needs.back() == Need::Elements && !options.least.empty()) {
      const Window given = options.least.at(windows.size() - 1);
      windows.back() = {given.low, std::max(given.high, windows.back().high)};
    }
  }
  requireMemory(total, subject.limits);
  if (std::ranges::count(needs, Need::Nothing) == std::ssize(needs)) return windows;

  Discovery discovery(filler, needs, windows);
  discovery.watch(/*upperEdges=*/true, options.cutOffSeconds);
  windows = discovery.windows();
  // Just below a short row or table there was no fault to see, and ghost cells may lie there.
  for (size_t i = 0; i < needs.size(); ++i) {
    const Buffer& buffer = subject.inputs.buffers[i];
    if (needs[i] == Need::Elements && holdsPointers(buffer) &&
        windows[i].size() > buffer.elementBytes) {
      discovery.watch(/*upperEdges=*/false, options.cutOffSeconds);
      break;
    }
  }
  return discovery.windows();
}

}  // namespace tunectl::jit
