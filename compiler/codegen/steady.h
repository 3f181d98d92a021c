#pragma once

// The steady state of an innermost loop: the iterations in which some pieces run whole register
// tiles and the others do not run at all. It needs no tests, and is where the time goes. The rest
// of the loop is its edge.

#include "compiler/codegen/nest.h"

namespace tunectl::codegen {

/// Lets partial register tiles take the steady path too. Their missing points compute on the
/// padding of packs, into a scratch tile of which only the real points are copied back.
struct Padding {
  std::vector<const Nest*> loops;  ///< Those of the tile that the written element depends on.
  isl::set real;                   ///< The real points, over the piece's counters.
  isl::set whole;                  ///< Where all points are real, over the outer counters.
};

struct Steady {
  std::vector<Descent> members;
  isl::basic_set where;  ///< Over the counters down to the loop's own.
  std::optional<Padding> padding;
};

/// The lowest and highest value that a piece gives one of its register tile's counters.
std::pair<int64_t, int64_t> spanOf(const Piece& piece, const Nest& loop, int position);

/// Where the set holds the piece's whole register tile; nothing if floors hide that.
std::optional<isl::set> wholeTiles(const isl::basic_set& set, const Descent& descent);

/// One accumulation into an element that the loop leaves alone, harmless on any values.
bool isAccumulation(const ir::Block& code, const std::string& counter);

/// The loops of its register tile that an accumulation's target depends on, if each of their points
/// has an element of its own.
std::optional<std::vector<const Nest*>> loopsOfTarget(const Descent& descent);

/// The part of a piece that may be padded, if it has one, and the constraints that remain.
std::optional<std::pair<Padding, isl::set>> paddingOf(const Descent& descent,
                                                      const Storage& storage);

/// `known` holds in the loop's body. The results are disjoint.
std::vector<Steady> findSteadyStates(const Nest& loop, const isl::set& known,
                                     const Storage& storage);

}  // namespace tunectl::codegen
