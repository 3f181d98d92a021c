#pragma once

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

/// Whether the code may use those of the prelude to advise compilers.
enum class Macros { Prelude, None };

/// The loops that visit the points of a nest's pieces in order, where `known` holds of the sizes.
///
/// Each loop is generated once, over the hull of its pieces, and what that leaves open is tested at
/// the piece. Only innermost loops are split, into steady states and an edge. So the code grows in
/// proportion to the recipe, and is free of tests where the time goes.
Block scan(const Nest& nest, const isl::set& known, Storage& storage,
           Macros macros = Macros::Prelude);

/// Declares, before the code, those stack buffers that it uses and that are not declared within it.
Block withStackBuffers(Block code, const Storage& storage, bool perThreadOnly);

}  // namespace tunectl::codegen
