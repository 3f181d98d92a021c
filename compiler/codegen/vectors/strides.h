#pragma once

// Lanes that lie a few elements apart, as the fields of small structs and every other pixel do.
// They are moved in whole vectors, and shuffled.

#include "compiler/codegen/vectors/lanes.h"

namespace tunectl::codegen {

/// Whether that many vectors and their shuffles cost less than single lanes.
/// Columns that fill all their gaps share their vectors, so they need but half the lanes, and may
/// lie twice as far apart.
inline bool suitsShuffles(int64_t stride, int64_t lanes, bool fillsGaps) {
  const int64_t longestStride = fillsGaps ? 8 : 4;
  constexpr int64_t kFewestLanes = 8;
  return stride >= 2 && stride <= longestStride && stride < lanes &&
         lanes >= (fillsGaps ? kFewestLanes / 2 : kFewestLanes);
}

/// With so many out of a stride, columns gain from sharing their loads.
inline int64_t fewestColumnsOf(int64_t stride) { return stride <= 4 ? 2 : stride - 3; }

/// By how many elements of memory each lane follows the one before; 0 unless that suits shuffles.
int strideOf(const Lanes& lanes, const Storage& storage, bool fillsGaps = false);

/// Gives a value a variable.
using Binder = std::function<Expr(const Expr&)>;

struct Pick {
  int vector;
  int lane;
};

/// A pick for each lane. It takes in one vector after another.
Expr picked(const std::vector<Expr>& vectors, const std::vector<Pick>& picks, const Binder& bind);

/// Reads nothing before the first lane, or after the last.
Expr loadStrided(const Lanes& lanes, int stride, const Binder& bind);

/// Under masks, so that it writes nothing between the lanes, and touches nothing beyond them.
Block storeStrided(const Lanes& lanes, int stride, const Expr& value, const Binder& bind);

/// Lanes that read each element of a row twice, as in sampling up. Null for any others.
Expr loadDoubled(const Lanes& lanes, const Storage& storage, const Binder& bind);

}  // namespace tunectl::codegen
