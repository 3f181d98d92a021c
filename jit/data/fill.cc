#include "jit/data/fill.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>

#include "jit/child/mapping.h"
#include "jit/runtime/hooks.h"

namespace tunectl::jit {
namespace {

using harness::Buffer;
using harness::Cell;

/// SplitMix64's output function, which needs no state: any part of a buffer can be filled alone.
uint64_t mix(uint64_t x) {
  x *= 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

struct Distribution {
  double low;
  double high;              // Never reached.
  bool oftenSmall = false;  // A quarter of the values are among the lowest four.

  double draw(uint64_t bits) const {
    const double width = oftenSmall && bits % 4 == 0 ? std::min(high - low, 4.0) : high - low;
    return low + width * static_cast<double>(static_cast<int64_t>(bits >> 11)) * 0x1p-53;
  }
};

bool isDominant(Fill fill) { return fill == Fill::Dominant || fill == Fill::BarelyDominant; }

Distribution floatsFor(Fill fill, bool isScalar, int64_t order) {
  if (fill == Fill::NearOne) return {0.99, 1.01};
  if (isScalar) return {0.1, 0.24};  // Below the limit of stability of explicit time steps.
  if (fill == Fill::Dominant)
    return {0.05 / static_cast<double>(order), 0.5 / static_cast<double>(order)};
  if (fill == Fill::BarelyDominant) {
    const double reach = 0.6 / std::sqrt(static_cast<double>(order));
    return {-reach, reach};
  }
  return {fill == Fill::Signed ? -1 : 0.1, 1};
}

Distribution integersFor(Fill fill, ir::Scalar type, int64_t limit) {
  if (type == ir::Scalar::Bool || fill == Fill::NearOne) return {0, 2};
  const auto high = static_cast<double>(ir::sizeOf(type) > 1   ? limit
                                        : ir::isUnsigned(type) ? 256
                                                               : 128);
  if (isDominant(fill)) return {1, std::max(high, 2.0)};
  return {fill == Fill::Signed && !ir::isUnsigned(type) ? -high : 0, high, fill == Fill::Positive};
}

std::vector<std::optional<int64_t>> extentsOf(const Buffer& buffer, const ir::Sizes& sizes) {
  std::vector<std::optional<int64_t>> extents;
  for (const ir::Expr& extent : buffer.extents) {
    extents.push_back(extent ? ir::evaluate(extent, sizes) : std::nullopt);
  }
  return extents;
}

}  // namespace

std::string_view nameOf(Fill fill) {
  switch (fill) {
    case Fill::Positive: return "positive";
    case Fill::Signed: return "signed";
    case Fill::BarelyDominant:
    case Fill::Dominant: return "diagonally dominant";
    case Fill::NearOne: return "near-one";
  }
  throw InternalError("unknown fill");
}

Filler::Filler(const Subject& subject, ir::Sizes sizes, Fill fill)
    : subject_(subject), sizes_(std::move(sizes)), fill_(fill) {
  for (const auto& [name, value] : sizes_) {
    if (const auto selector = harness::Selector::parse(name)) {
      sizeAssignments_.push_back({*selector, static_cast<long double>(value)});
    }
    largestSize_ = std::max(largestSize_, value);
  }
  for (const Buffer& buffer : subject_.inputs.buffers) {
    for (const ir::Expr& extent : buffer.extents) {
      const auto count = extent ? ir::evaluate(extent, sizes_) : std::nullopt;
      if (!count) continue;
      largestSize_ = std::max(largestSize_, buffer.extents.size() > 1 ? *count : 1);
      // An integer may be a subscript. A short constant extent is more often a pair or a point.
      const bool isShortConstant = extent->op == ir::Op::Integer && *count < 10;
      if (!isShortConstant) integerLimit_ = std::clamp<int64_t>(*count, 1, integerLimit_);
    }
  }
}

/// Tells from an offset whether it is on the diagonal, for a buffer that may be a matrix.
std::function<bool(int64_t)> Filler::diagonalOf(const Instance& instance, const Cell& cell) const {
  const Buffer& buffer = subject_.inputs.buffers[instance.buffer];
  const int64_t unit =
      cell.dimensions.empty() ? buffer.elementBytes : cell.dimensions.back().stride;
  const int64_t first = cell.offset;
  if (buffer.parent >= 0 && !subject_.inputs.buffers[buffer.parent].extents.empty() &&
      !subject_.inputs.buffers[buffer.parent].ofStructs) {
    return [=, row = instance.number](int64_t offset) { return (offset - first) / unit == row; };
  }
  int64_t columns = largestSize_;  // A guess, for a flat array.
  if (cell.dimensions.size() > 1) {
    columns = cell.dimensions.back().count;
  } else if (buffer.extents.size() > 1) {
    columns = std::max<int64_t>(extentsOf(buffer, sizes_).back().value_or(columns), 1);
  }
  return [=](int64_t offset) {
    const int64_t index = (offset - first) / unit;
    return index / columns % columns == index % columns;
  };
}

void Filler::seed(const Instance& instance, const Cell& cell, Window part) const {
  const Buffer& buffer = subject_.inputs.buffers[instance.buffer];
  const bool isScalar = cell.dimensions.empty() && instance.window.size() == buffer.elementBytes &&
                        (buffer.extents.empty() || buffer.ofStructs);
  const bool isFloating = cell.kind == Cell::Kind::Floating;
  Distribution values = isFloating ? floatsFor(fill_, isScalar, largestSize_)
                                   : integersFor(fill_, cell.type, integerLimit_);
  if ((isScalar || buffer.ofSwitches) && !isFloating) {
    // A switch or a step. A global first gets the zero that C gives it.
    const double usual = buffer.role == Buffer::Role::Global ? 0 : 1;
    const double value = fill_ == Fill::Positive ? usual : fill_ == Fill::NearOne ? 0 : 1;
    values = {value, value};
  }
  std::function<bool(int64_t)> onDiagonal;
  if (isDominant(fill_) && isFloating && !isScalar) onDiagonal = diagonalOf(instance, cell);

  const uint64_t stream = mix(mix(instance.buffer + 1) + instance.number);
  withType(cell.type, [&](auto number) {
    forEachRun(buffer, cell, part, [&](Run run) {
      for (int64_t i = 0, offset = run.offset; i < run.count; ++i, offset += run.stride) {
        const double lift = onDiagonal && onDiagonal(offset) ? 1 : 0;
        number = static_cast<decltype(number)>(lift + values.draw(mix(stream + offset)));
        std::memcpy(instance.origin + offset, &number, sizeof number);
      }
    });
  });
}

void Filler::assign(const Instance& instance, Window part,
                    const harness::Assignment& assignment) const {
  const Buffer& buffer = subject_.inputs.buffers[instance.buffer];
  for (const Cell& cell : buffer.cells) {
    if (!assignment.selector.selects(buffer, cell)) continue;
    // The subscripts of the cell's own arrays come last, and any before them choose an element.
    std::vector<int64_t> subscripts = assignment.selector.subscripts;
    Cell chosen = cell;
    for (; !subscripts.empty() && !chosen.dimensions.empty(); subscripts.pop_back()) {
      chosen.offset += subscripts.back() * chosen.dimensions.back().stride;
      chosen.dimensions.pop_back();
    }
    Window where = part;
    if (!subscripts.empty()) {
      const auto extents = extentsOf(buffer, sizes_);
      int64_t element = 0;
      for (size_t i = 0; i < subscripts.size(); ++i) {
        element = element * extents[i].value_or(0) + subscripts[i];
      }
      where = {std::max(part.low, element * buffer.elementBytes),
               std::min(part.high, (element + 1) * buffer.elementBytes)};
    }
    forEachRun(buffer, chosen, where, [&](Run run) {
      for (int64_t i = 0; i < run.count; ++i) {
        storeNumber(instance.origin + run.offset + i * run.stride, cell.type, assignment.value);
      }
    });
  }
}

void Filler::assignSizes(const Instance& instance, Window part) const {
  for (const harness::Assignment& size : sizeAssignments_) assign(instance, part, size);
}

void Filler::shortenVectors(const Instance& instance, Window part) const {
  const std::vector<Buffer>& buffers = subject_.inputs.buffers;
  for (const Cell& cell : buffers[instance.buffer].cells) {
    const auto length = cell.target < 0 ? sizes_.end() : sizes_.find(buffers[cell.target].length);
    if (length == sizes_.end()) continue;
    forEachRun(buffers[instance.buffer], cell, {part.low, part.high - cell.bytes}, [&](Run run) {
      for (int64_t i = 0; i < run.count; ++i) {
        auto* ends = reinterpret_cast<uint64_t*>(instance.origin + run.offset + i * run.stride);
        ends[1] = std::min(ends[1], ends[0] + length->second * buffers[cell.target].elementBytes);
      }
    });
  }
}

void Filler::assignSettings(const Instance& instance, Window part) const {
  for (const harness::Assignment& setting : subject_.settings) assign(instance, part, setting);
}

void Filler::fillNumbers(const Instance& instance, Window part) const {
  const Buffer& buffer = subject_.inputs.buffers[instance.buffer];
  for (const Cell& cell : buffer.cells) {
    if (cell.isNumber() && !buffer.initialised) seed(instance, cell, part);
  }
  assignSizes(instance, part);
  assignSettings(instance, part);
}

void Filler::fillPointers(const Instance& instance, Window part,
                          const std::function<char*(const Cell&, int)>& next,
                          const std::function<Window(int)>& windowOf) const {
  const Buffer& buffer = subject_.inputs.buffers[instance.buffer];
  if (buffer.initialised) return;
  for (const Cell& cell : buffer.cells) {
    if (cell.target < 0 && cell.endOf < 0 && cell.kind != Cell::Kind::Function &&
        cell.kind != Cell::Kind::Stream) {
      continue;
    }
    forEachRun(buffer, cell, part, [&](Run run) {
      for (int64_t i = 0; i < run.count; ++i) {
        void* value = stdout;  // Which leads nowhere in a child.
        if (cell.kind == Cell::Kind::Function) value = reinterpret_cast<void*>(missingCallback);
        if (cell.kind == Cell::Kind::Pointer) value = next(cell, cell.target);
        if (cell.kind == Cell::Kind::End) {
          value =
              next(cell, cell.endOf) + roundDown(windowOf(cell.endOf).high,
                                                 subject_.inputs.buffers[cell.endOf].elementBytes);
        }
        std::memcpy(instance.origin + run.offset + i * run.stride, &value, sizeof value);
      }
    });
  }
}

}  // namespace tunectl::jit
