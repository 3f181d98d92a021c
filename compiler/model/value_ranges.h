#pragma once

// What a statement's own tests and clamps say of the values that it computes from data.

#include "compiler/model/scop.h"

namespace tunectl::model {

/// Index expressions over the region's symbols; null where nothing is known. For a floating-point
/// value that is no NaN, they bound its floor.
struct Range {
  Expr low;
  Expr high;
};

/// Of `value`, wherever the code reaches `element`.
Range rangeAt(const Scop& scop, const Block& code, const Expr& element, const Expr& value);

}  // namespace tunectl::model
