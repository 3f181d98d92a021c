#pragma once

#include "compiler/model/scop.h"

namespace tunectl::search {

struct Filling {
  std::vector<int64_t> values;  ///< For the region's holes.
  bool isLegal = false;
  int64_t widening = 0;  ///< How far its offsets lie from the tightest, in all.
};

/// With each offset the least that its dependences allow. Where no legal values are found, it gives
/// the nearest miss. Throws InputError as `Offsets::orderWith` does.
Filling tightestFilling(const model::Scop& scop);

}  // namespace tunectl::search
