#pragma once

// Where a buffer's cells lie. Offsets are in bytes from where a pointer to the buffer points.

#include <cstdint>
#include <functional>

#include "compiler/harness/inputs.h"

namespace tunectl::jit {

/// The offsets from `low` up to, but without, `high`.
struct Window {
  int64_t low = 0;
  int64_t high = 0;

  int64_t size() const { return high - low; }
  bool contains(int64_t offset) const { return offset >= low && offset < high; }
};

/// Evenly spaced occurrences of a cell.
struct Run {
  int64_t offset;
  int64_t stride;
  int64_t count;
};

/// Visits the occurrences of the cell that lie wholly in the window, in order.
void forEachRun(const harness::Buffer& buffer, const harness::Cell& cell, Window window,
                const std::function<void(Run)>& visitor);

struct Occurrence {
  const harness::Cell* cell;  ///< Null for padding.
  int64_t offset;
};

/// The first cell that covers a byte.
Occurrence occurrenceAt(const harness::Buffer& buffer, int64_t offset);

long double loadNumber(const char* address, ir::Scalar type);
void storeNumber(char* address, ir::Scalar type, long double value);

/// Calls `function` with a zero of the C++ type that stands for a number cell's type.
template <typename Function>
auto withType(ir::Scalar type, Function function) {
  if (type == ir::Scalar::Float) return function(0.0F);
  if (type == ir::Scalar::Double) return function(0.0);
  if (type == ir::Scalar::LongDouble) return function(0.0L);
  const bool isUnsigned = ir::isUnsigned(type);
  switch (ir::sizeOf(type)) {
    case 1: return isUnsigned ? function(uint8_t{}) : function(int8_t{});
    case 2: return isUnsigned ? function(uint16_t{}) : function(int16_t{});
    case 4: return isUnsigned ? function(uint32_t{}) : function(int32_t{});
    default: return isUnsigned ? function(uint64_t{}) : function(int64_t{});
  }
}

}  // namespace tunectl::jit
