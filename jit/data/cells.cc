#include "jit/data/cells.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "jit/child/mapping.h"

namespace tunectl::jit {
namespace {

using harness::Dimension;

/// `starts` is where an occurrence may start. Each dimension's stride spans all those inside it.
void visitDimensions(int64_t offset, int64_t first, int64_t end, int64_t stride,
                     std::span<const Dimension> inner, Window starts,
                     const std::function<void(Run)>& visitor) {
  const int64_t below = starts.low - offset;
  first =
      std::max(first, (inner.empty() ? roundUp(below, stride) : roundDown(below, stride)) / stride);
  end = std::min(end, roundUp(starts.high - offset, stride) / stride);
  if (first >= end) return;
  if (inner.empty()) return visitor({offset + first * stride, stride, end - first});
  for (int64_t i = first; i < end; ++i) {
    visitDimensions(offset + i * stride, 0, inner.front().count, inner.front().stride,
                    inner.subspan(1), starts, visitor);
  }
}

}  // namespace

void forEachRun(const harness::Buffer& buffer, const harness::Cell& cell, Window window,
                const std::function<void(Run)>& visitor) {
  visitDimensions(cell.offset, INT64_MIN, INT64_MAX, buffer.elementBytes, cell.dimensions,
                  {window.low, window.high - cell.bytes + 1}, visitor);
}

Occurrence occurrenceAt(const harness::Buffer& buffer, int64_t offset) {
  for (const harness::Cell& cell : buffer.cells) {
    int64_t rest = offset - roundDown(offset, buffer.elementBytes) - cell.offset;
    for (const Dimension& dimension : cell.dimensions) {
      rest = rest >= 0 && rest / dimension.stride < dimension.count ? rest % dimension.stride : -1;
    }
    if (rest >= 0 && rest < cell.bytes) return {&cell, offset - rest};
  }
  return {nullptr, offset};
}

long double loadNumber(const char* address, ir::Scalar type) {
  return withType(type, [&](auto number) {
    std::memcpy(&number, address, sizeof number);
    return static_cast<long double>(number);
  });
}

void storeNumber(char* address, ir::Scalar type, long double value) {
  withType(type, [&](auto number) {
    number = static_cast<decltype(number)>(value);
    std::memcpy(address, &number, sizeof number);
  });
}

}  // namespace tunectl::jit
