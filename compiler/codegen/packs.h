#pragma once

#include "compiler/codegen/nest.h"

namespace tunectl::codegen {

struct Packed {
  /// The statement: reading the packs, and as it was wherever the loops inside a pack's place
  /// write what it would copy.
  std::vector<std::shared_ptr<Piece>> pieces;
  /// The nests that fill the packs, each with the number of loops around it.
  std::vector<std::pair<size_t, Nest>> copies;
};

/// The values of a statement's counters at which nothing overwrites what its packs have copied.
/// Throws InputError where a pack would be stale everywhere.
isl::set freshPoints(const model::Plan& plan, int statement);

/// A pack is indexed by the very counters that its read depends on, so that the loops walk through
/// it in order, whatever the array's own layout. `restate` puts an expression of the statement in
/// those counters.
Packed applyPacks(const model::Plan& plan, int statement, const Piece& whole,
                  const std::function<ir::Expr(const ir::Expr&)>& restate, Storage& storage);

}  // namespace tunectl::codegen
