#pragma once

// What becomes of the variables that a region stores to.

#include "compiler/frontend/translator.h"

namespace tunectl::frontend {

/// Splits each temporary array that has only constant subscripts into scalars.
void splitSmallArrays(Body& body, Families& families);

/// Keeps the stores that the region or the code after it needs, and settles which variables are
/// live afterwards and which are temporaries.
void settleLifetimes(Translation& translation, Pass& pass, Families& families);

/// Bounds the subscripts from data of constant tables and the region's own arrays by their extents.
/// One that each iteration fills before it reads becomes that iteration's own.
void boundLocalSubscripts(Body& body, Families& families);

/// Gives an array that a loop declares one copy for each iteration.
void expandPrivateArrays(Body& body, Families& families);

}  // namespace tunectl::frontend
