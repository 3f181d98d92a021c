#pragma once

#include "compiler/model/affine.h"

namespace tunectl::model {

/// Where data choose among a few affine subscripts, as in an upwind scheme, lets them choose among
/// the elements instead: `k = u < 0 ? i + 1 : i; y = x[k]` reads `u < 0 ? x[i + 1] : x[i]`. Those
/// have known dependences and extents, and lie side by side in lanes. Empty where there is no such
/// subscript.
Block withChosenElements(const Block& code, const std::vector<Array>& arrays);

}  // namespace tunectl::model
