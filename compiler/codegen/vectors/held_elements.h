#pragma once

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

/// Has each loop on data keep in variables the elements that all its iterations use. Lanes then
/// load and store them under their mask just once.
Block withElementsHeld(const Block& code);

}  // namespace tunectl::codegen
