#pragma once

#include <span>
#include <vector>

#include "jit/child/mapping.h"

namespace tunectl::jit {

/// Copies of a call's buffers, which take turns at the buffers' own addresses. So pointers in the
/// data hold, while each call meets other pages, unknown to every cache and to the TLB.
class Rotation {
 public:
  /// Each buffer is whole private pages, and is copied as it is now. Large data get fewer copies,
  /// or none: they overflow the TLB anyway.
  explicit Rotation(const std::vector<std::span<char>>& buffers);

  /// Flushes the buffers, and exchanges them for the copies that have waited longest. No other
  /// thread may map memory meanwhile.
  void turn();

 private:
  struct Ring {
    std::span<char> buffer;
    std::vector<Mapping> spares;
  };

  std::vector<Ring> rings_;
  size_t turns_ = 0;
};

}  // namespace tunectl::jit
