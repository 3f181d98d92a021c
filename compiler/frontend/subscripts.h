#pragma once

#include "compiler/frontend/body.h"
#include "compiler/frontend/storage.h"

namespace tunectl::frontend {

/// Gives every array one subscript for each stride that its accesses show, and sets its strides.
/// In an array that is written, distinct subscripts must mean distinct elements: the assumptions
/// that this takes are wrapped around them. Throws Refusal where those are bound to fail.
void settleSubscripts(Body& body, Families& families, Symbols& symbols);

}  // namespace tunectl::frontend
