#pragma once

#include <array>

#include "tests/gpu/stand_in/ptx.h"

namespace tunectl::stand_in {

/// A register's bits as a number of that type, extended to 64 bits.
inline uint64_t extended(uint64_t bits, Type type) {
  const int unused = 64 - type.bits;
  return type.kind == 's' ? static_cast<int64_t>(bits << unused) >> unused
                          : bits << unused >> unused;
}

/// The result of an instruction that only computes, from the bits of its sources.
uint64_t compute(const Instruction& instruction, const std::array<uint64_t, 4>& sources);

}  // namespace tunectl::stand_in
