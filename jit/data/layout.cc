#include "jit/data/layout.h"

#include <fmt/format.h>

#include <algorithm>

#include "jit/child/mapping.h"

namespace tunectl::jit {
namespace {

using harness::Buffer;

constexpr int64_t kGapBytes = 1 << 20;
constexpr int64_t kMarginBytes = 256;
/// What malloc keeps before each block. It also keeps a large block off the start of a cache line.
constexpr int64_t kHeaderBytes = 16;
/// Each buffer starts this much further into its page: an odd number of cache lines.
constexpr int64_t kStaggerBytes = int64_t{11} * 64;

int64_t pointersTo(int target, const Buffer& parent, Window window) {
  int64_t count = 0;
  for (const harness::Cell& cell : parent.cells) {
    if (cell.target == target)
      forEachRun(parent, cell, window, [&](Run run) { count += run.count; });
  }
  return count;
}

}  // namespace

void requireMemory(double dataBytes, const Limits& limits) {
  const auto limit = static_cast<double>(limits.memoryBytes);
  if (kCopies * dataBytes <= limit) return;
  throw RunFailure(
      v1::OUTCOME_OUT_OF_MEMORY,
      fmt::format("needs at least {} of memory ({} copies of {} of data), and the worker has {}",
                  formatBytes(kCopies * dataBytes), kCopies, formatBytes(dataBytes),
                  formatBytes(limit)));
}

std::optional<double> declaredBytes(const Buffer& buffer, const ir::Sizes& sizes) {
  if (buffer.elementBytes == harness::kOpenEnded) return std::nullopt;
  auto bytes = static_cast<double>(buffer.elementBytes);
  for (const ir::Expr& extent : buffer.extents) {
    const auto count = extent ? ir::evaluate(extent, sizes) : std::nullopt;
    if (!count) return std::nullopt;
    bytes *= static_cast<double>(std::max<int64_t>(*count, 0));
  }
  return bytes;
}

int64_t bytesOfVariable(const Buffer& buffer) {
  return static_cast<int64_t>(declaredBytes(buffer, {}).value());
}

std::string describePlace(const Buffer& buffer, const ir::Sizes& sizes, Window window,
                          int64_t offset) {
  if (offset < window.low) {
    return fmt::format("{} bytes before the start of '{}'", window.low - offset, buffer.name);
  }
  if (offset >= window.high) {
    return fmt::format("{} bytes past the end of '{}'", offset - window.high, buffer.name);
  }
  std::string path;
  int64_t element = roundDown(offset, buffer.elementBytes) / buffer.elementBytes;
  for (size_t i = buffer.extents.size(); i-- > 0;) {
    const auto count = i > 0 && buffer.extents[i] ? ir::evaluate(buffer.extents[i], sizes) : 0;
    path.insert(0, fmt::format("[{}]", count > 0 ? element % *count : element));
    if (count <= 0) break;
    element /= *count;
  }
  const harness::Cell* cell = occurrenceAt(buffer, offset).cell;
  if (buffer.ofStructs && cell != nullptr) path += "." + cell->names.back();
  return buffer.name + path;
}

int64_t Block::instanceAt(int64_t place) const {
  return std::clamp<int64_t>((place - origin - window.low) / pitch, 0,
                             std::max<int64_t>(instances - 1, 0));
}

Layout layOut(const Subject& subject, const std::vector<Window>& windows) {
  Layout layout;
  auto& [blocks, runs, variables, bytes] = layout;
  const std::vector<Buffer>& buffers = subject.inputs.buffers;
  double dataBytes = 0;
  for (size_t i = 0; i < buffers.size(); ++i) {
    const Buffer& buffer = buffers[i];
    const int64_t alignment =
        buffer.role == Buffer::Role::Heap ? pageBytes() : subject.alignmentOf(buffer);
    Block block{.buffer = static_cast<int>(i),
                .start = i == 0 ? 0 : bytes + kGapBytes / 2,
                .instances = 1,
                .window = windows[i]};
    if (buffer.parent >= 0) {
      block.instances = blocks[buffer.parent].instances *
                        pointersTo(block.buffer, buffers[buffer.parent], windows[buffer.parent]);
    }
    block.pitch = roundUp(block.window.size() + kHeaderBytes, alignment);
    dataBytes += static_cast<double>(block.pitch) * static_cast<double>(block.instances);
    requireMemory(dataBytes, subject.limits);

    const int64_t low = bytes + kGapBytes;
    const int64_t stagger = static_cast<int64_t>(i) * kStaggerBytes % pageBytes();
    const int64_t before = roundUp(kMarginBytes - block.window.low, 64) + stagger + kHeaderBytes;
    block.origin = roundUp(low + before, alignment);
    const int64_t end = block.originOf(block.instances) + block.window.low;
    bytes = roundUp(end + kMarginBytes, pageBytes());
    blocks.push_back(block);
    runs.push_back({low, bytes});
    variables.push_back({block.origin, block.origin + block.window.high});
  }
  bytes += kGapBytes;
  return layout;
}

const Block& Layout::blockAt(int64_t place) const {
  return *std::prev(std::ranges::upper_bound(blocks, place, {}, &Block::start));
}

}  // namespace tunectl::jit
