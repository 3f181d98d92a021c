#pragma once

// The code of one whole register tile.

#include "compiler/codegen/vectors/registers.h"

namespace tunectl::codegen {

/// The code of a piece that runs, and the lowest and highest value of each counter of its tile.
struct Member {
  Block code;
  std::map<std::string, std::pair<int64_t, int64_t>> spans;
  bool straight;
};
using Members = std::map<const Piece*, Member>;

Member memberOf(const Descent& descent, Block code);
Members membersOf(const std::vector<Descent>& descents);

/// A member's code at one value of each jammed loop.
struct TileCopy {
  Block code;
  const Nest* lanes;  ///< Null for scalars.
  bool straight;
};

/// In the order in which they run.
std::vector<TileCopy> copiesIn(const Nest& loop, const Members& members);

void emitTile(const std::vector<TileCopy>& copies, Registers& registers);

}  // namespace tunectl::codegen
