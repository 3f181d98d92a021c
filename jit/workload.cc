#include "jit/workload.h"

#include <fmt/format.h>

#include "jit/allocator.h"
#include "jit/initialise.h"
#include "jit/libraries.h"

namespace tunectl::jit {

Workload::Workload(const Subject& subject, const ir::Sizes& sizes, Fill fill,
                   const ExtentOptions& options)
    : filler_(subject, sizes, fill),
      layout_(subject, findExtents(filler_, options)),
      arena_(Mapping::reserved(layout_.bytes)),
      image_(Mapping::shared(layout_.bytes)) {
  for (const Block& block : layout_.blocks) origins_.push_back(arena() + block.origin);
  inChild([&] {
    buildInputs(options.cutOffSeconds);
    return "";
  });
  image_.makeReadOnly();
}

void Workload::buildInputs(double cutOffSeconds) const {
  // In this child the image stands in the arena, where the pointers in it lead.
  for (const Block& block : layout_.blocks) {
    movePages(image_.data() + block.pages.low, block.pages.size(), arena() + block.pages.low);
  }
  const EveryInstance everyInstance = [&](const auto& visitor) {
    for (int buffer = 0; buffer < std::ssize(layout_.blocks); ++buffer) {
      const Block& block = layout_.blocks[buffer];
      for (int64_t i = 0; i < block.instances; ++i) {
        visitor({buffer, i, arena() + block.originOf(i), block.window});
      }
    }
  };
  std::vector<int64_t> handedOut(layout_.blocks.size());
  const auto nextInstance = [&](int target) {
    return arena() + layout_.blocks[target].originOf(handedOut[target]++);
  };
  everyInstance([&](const Instance& instance) {
    // Margins hold data too, so that no stray write can leave them as they were.
    const Block& block = layout_.blocks[instance.buffer];
    const int64_t origin = block.originOf(instance.number);
    Window withMargins = {block.window.low, block.window.low + block.pitch};
    if (instance.number == 0) withMargins.low = block.pages.low - origin;
    if (instance.number == block.instances - 1) withMargins.high = block.pages.high - origin;
    filler_.fillNumbers(instance, withMargins);
    filler_.fillPointers(instance, block.window, nextInstance);
  });
  allocator::setInputs(arena_.as<char>());
  limitThreads(1);
  restartClock();
  cutOffAfter(cutOffSeconds);
  initialise(filler_, origins_, everyInstance);
}

std::string Workload::describePlace(int64_t place) const {
  const int buffer = layout_.blockAt(place);
  const Block& block = layout_.blocks[buffer];
  const int64_t instance = block.instanceAt(place);
  const std::string where = jit::describePlace(subject().inputs.buffers[buffer], sizes(),
                                               block.window, place - block.originOf(instance));
  return block.instances > 1 ? fmt::format("{} (row {})", where, instance) : where;
}

void Workload::forEachFloatRun(int index, Window part,
                               const std::function<void(ir::Scalar, Run)>& visitor) const {
  const harness::Buffer& buffer = subject().inputs.buffers[index];
  const Block& block = layout_.blocks[index];
  if (part.size() == 0 || block.instances == 0) return;
  for (int64_t n = block.instanceAt(part.low); n <= block.instanceAt(part.high - 1); ++n) {
    const int64_t origin = block.originOf(n);
    const Window own = {std::max(part.low - origin, block.window.low),
                        std::min(part.high - origin, block.window.high)};
    for (const harness::Cell& cell : buffer.cells) {
      if (cell.kind != harness::Cell::Kind::Floating) continue;
      forEachRun(buffer, cell, own, [&](Run run) {
        visitor(cell.type, {origin + run.offset, run.stride, run.count});
      });
    }
  }
}

std::string Workload::inChild(const std::function<std::string()>& work) const {
  try {
    return runInChild(subject().limits, work);
  } catch (const RunFailure& failure) {
    if (failure.address() < arena() || failure.address() >= arena() + layout_.bytes) throw;
    throw RunFailure(failure.outcome(), "touches " + describePlace(failure.address() - arena()));
  }
}

}  // namespace tunectl::jit
