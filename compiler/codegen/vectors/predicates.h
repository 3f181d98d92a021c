#pragma once

// Makes a statement's code straight where its branches are no reason for lanes to part.

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

/// Reads, into variables that nothing uses, the elements that the statement reaches only in a
/// branch but that are sure to exist: those of temporaries, and those that the region reaches for
/// certain elsewhere. Code that follows these may load them in all lanes.
Block harmlessReadsOf(const Scop& scop, int statement);

/// A branch of any size, with a choice in each of its assignments. Every element that it names must
/// be safe to load. Nothing if it has a loop or a fold, or if two of its elements could be one.
std::optional<Block> predicated(const Stmt& branch, int& locals);

}  // namespace tunectl::codegen
