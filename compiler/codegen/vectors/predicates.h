#pragma once

// Makes a statement's code straight where its branches are no reason for lanes to part.

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

struct HarmlessReads {
  Block code;
  bool mayHoldAnything = false;  ///< A signalling NaN too, in a lane whose branch does not read it.
};

/// Reads, into variables that nothing uses, the elements that the statement reaches only in a
/// branch but that are sure to exist: those of temporaries, those that the region reaches for
/// certain elsewhere, and the other fields of a struct that the statement is sure to reach. Code
/// that follows these may load them in all lanes.
HarmlessReads harmlessReadsOf(const Scop& scop, int statement);

/// A branch of any size, with a choice in each of its assignments. Every element that it names must
/// be safe to load. Nothing if it has a loop or a fold, or if two of its elements could be one.
std::optional<Block> predicated(const Stmt& branch, int& locals);

}  // namespace tunectl::codegen
