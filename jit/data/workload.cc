#include "jit/data/workload.h"

#include <fmt/format.h>

#include "jit/data/initialise.h"
#include "jit/runtime/allocator.h"
#include "jit/runtime/libraries.h"

namespace tunectl::jit {

Workload::Workload(const Subject& subject, const ir::Sizes& sizes, Fill fill,
                   const ExtentOptions& options, const CapturedCall* captured)
    : filler_(subject, captured ? sizes : harness::fitted(subject.kernel, subject.shapes, sizes),
              fill),
      captured_(captured),
      layout_(captured ? captured->layout() : layOut(subject, findExtents(filler_, options))),
      arena_(Mapping::reserved(layout_.bytes)),
      image_(Mapping::shared(layout_.bytes)) {
  for (const Window variable : layout_.variables) origins_.push_back(arena() + variable.low);
  if (captured) {
    captured->fill(image_.data(), arena(), sizes);
    // A candidate may read what the call could have read, but did not.
    arena_.makeReadOnly();
  } else {
    inChild([&] {
      seedInputs(options.cutOffSeconds);
      return "";
    });
  }
  image_.makeReadOnly();
}

void Workload::seedInputs(double cutOffSeconds) const {
  // In this child the image stands in the arena, where the pointers in it lead.
  for (const Window run : layout_.runs) {
    movePages(image_.data() + run.low, run.size(), arena() + run.low);
  }
  const EveryInstance everyInstance = [&](const auto& visitor) {
    for (int buffer = 0; buffer < std::ssize(layout_.blocks); ++buffer) {
      const Block& block = layout_.blocks[buffer];
      for (int64_t i = 0; i < block.instances; ++i) {
        visitor({buffer, i, arena() + block.originOf(i), block.window});
      }
    }
  };
  std::map<const harness::Cell*, int64_t> handedOut;
  const auto nextInstance = [&](const harness::Cell& cell, int target) {
    return arena() + layout_.blocks[target].originOf(handedOut[&cell]++);
  };
  everyInstance([&](const Instance& instance) {
    // Margins hold data too, so that no stray write can leave them as they were.
    const Block& block = layout_.blocks[instance.buffer];
    const Window pages = layout_.runs[instance.buffer];
    const int64_t origin = block.originOf(instance.number);
    Window withMargins = {block.window.low, block.window.low + block.pitch};
    if (instance.number == 0) withMargins.low = pages.low - origin;
    if (instance.number == block.instances - 1) withMargins.high = pages.high - origin;
    filler_.fillNumbers(instance, withMargins);
    filler_.fillPointers(instance, block.window, nextInstance,
                         [&](int target) { return layout_.blocks[target].window; });
  });
  allocator::setInputs(arena_.as<char>());
  limitThreads(1);
  restartClock();
  cutOffAfter(cutOffSeconds);
  initialise(filler_, origins_, everyInstance);
}

const harness::Buffer& Workload::bufferOf(const Block& block) const {
  static const harness::Buffer untyped = {.role = harness::Buffer::Role::Heap,
                                          .name = "the program's memory",
                                          .cells = {{harness::Cell::Kind::Opaque}}};
  return block.buffer == kUntyped ? untyped : subject().inputs.buffers[block.buffer];
}

std::string Workload::describePlace(int64_t place) const {
  const Block& block = layout_.blockAt(place);
  const int64_t instance = block.instanceAt(place);
  const std::string where =
      jit::describePlace(bufferOf(block), sizes(), block.window, place - block.originOf(instance));
  return block.instances > 1 ? fmt::format("{} (row {})", where, instance) : where;
}

void Workload::forEachFloatRun(Window part, const FloatVisitor& visitor) const {
  if (part.size() == 0) return;
  for (const Block& block :
       std::span(&layout_.blockAt(part.low), &layout_.blockAt(part.high - 1) + 1)) {
    if (block.instances > 0) forEachFloatRun(block, part, visitor);
  }
}

void Workload::forEachFloatRun(const Block& block, Window part, const FloatVisitor& visitor) const {
  const harness::Buffer& buffer = bufferOf(block);
  for (int64_t n = block.instanceAt(part.low); n <= block.instanceAt(part.high - 1); ++n) {
    const int64_t origin = block.originOf(n);
    const Window own = {std::max(part.low - origin, block.window.low),
                        std::min(part.high - origin, block.window.high)};
    for (const harness::Cell& cell : buffer.cells) {
      if (cell.kind != harness::Cell::Kind::Floating) continue;
      forEachRun(buffer, cell, own, [&](Run run) {
        visitor(cell.type, {origin + run.offset, run.stride, run.count}, block.buffer);
      });
    }
  }
}

std::string Workload::inChild(const std::function<std::string()>& work) const {
  try {
    return runInChild(subject().limits, work);
  } catch (const RunFailure& failure) {
    if (failure.address() >= arena() && failure.address() < arena() + layout_.bytes) {
      throw RunFailure(failure.outcome(), "touches " + describePlace(failure.address() - arena()));
    }
    if (captured_ == nullptr) throw;
    throw failure.withoutItsWords();
  }
}

}  // namespace tunectl::jit
