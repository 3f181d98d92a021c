#pragma once

// Makes a statement's code straight where its branches are no reason for lanes to part.

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

/// The elements that a statement reaches only in a branch, but that are sure to exist.
struct Presence {
  /// Those of temporaries, and those that the region reaches for certain elsewhere.
  std::vector<Expr> harmless;
  /// Other fields of a struct that the statement is sure to reach. They may hold anything, and
  /// another thread may be writing them.
  std::vector<Expr> strays;
};
Presence presenceIn(const Scop& scop, int statement);

/// A branch of any size, with a choice in each of its assignments. Every element that it names must
/// be safe to load. Nothing if it has a loop or a fold, or if two of its elements could be one.
std::optional<Block> predicated(const Stmt& branch, int& locals);

}  // namespace tunectl::codegen
