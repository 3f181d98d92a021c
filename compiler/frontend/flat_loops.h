#pragma once

#include "compiler/frontend/body.h"
#include "compiler/frontend/symbols.h"

namespace tunectl::frontend {

/// Makes a nest of each loop that runs over all the elements of an array that other loops visit by
/// rows: `for (k = 0; k < n * m; k++) a[k]` beside `a[i * m + j]`.
void nestFlatLoops(Body& body, Symbols& symbols);

}  // namespace tunectl::frontend
