#pragma once

// Lets partial register tiles take the steady path too. Their missing points compute on the padding
// of packs, into a scratch tile of which only the real points are copied back.

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

struct Padding {
  std::vector<const Nest*> loops;  ///< Those of the tile that the written element depends on.
  isl::set real;                   ///< The real points, over the piece's counters.
  isl::set whole;                  ///< Where all points are real, over the outer counters.
};

/// One accumulation into an element that the loop leaves alone, harmless on any values.
bool isAccumulation(const Block& code, const std::string& counter);

/// The part of a piece that may be padded, if it has one, and the constraints that remain.
std::optional<std::pair<Padding, isl::set>> paddingOf(const Descent& descent,
                                                      const Storage& storage);

/// Sets all of each register tile that `fill` fills only in part, where the pack's user may compute
/// on that. `loops` are those around the user.
std::optional<Nest> paddingNest(const Nest& fill, const Piece& user,
                                const std::vector<const Schedule*>& loops);

}  // namespace tunectl::codegen
