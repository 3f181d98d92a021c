#pragma once

#include "compiler/analysis/formula.h"

namespace tunectl::analysis {

/// The number of points, as a polynomial in the parameters. It is exact at `values`, and wherever
/// the sizes compare with each other, and divide, as those do. Throws isl::exception where the set
/// is unbounded or too intricate.
Polynomial count(const isl::set& set, const Sizes& values);
Polynomial count(const isl::union_set& set, const Sizes& values);

/// Far quicker, and only about right.
double roughCount(const isl::union_set& set, const Sizes& values);

bool isEmptyAt(const isl::union_set& set, const Sizes& values);

}  // namespace tunectl::analysis
