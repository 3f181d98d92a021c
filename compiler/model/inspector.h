#pragma once

#include "compiler/model/scop.h"

namespace tunectl::model {

/// How many leading subscripts go through tables of pointers.
inline int pointerLevels(const Array& array) {
  return static_cast<int>(std::ranges::count(array.strides, nullptr));
}

/// Whether the sizes alone bound the elements that the access reaches.
bool hasKnownExtent(const Access& access);

/// The arrays whose extent in memory the guard works out.
NameSet testedArrays(const Scop& scop);

/// Whether the guard must look at the data to learn which elements the access reaches.
bool needsInspection(const Scop& scop, const Access& access);

/// The variables in which an inspector gathers the range of one subscript.
Expr lowestSeen(const std::string& array, size_t subscript);
Expr highestSeen(const std::string& array, size_t subscript);

/// The parts of a statement that find the range of its subscripts that depend on data, for the
/// arrays that are tested for overlap.
struct Inspector {
  Block before;
  std::map<Names, Block> passes;  ///< By the iterators whose loops each needs. There may be none.
  Block after;
  /// Takes ranges that hold those, with no pass, where the statement's own tests bound them all.
  std::optional<Block> bounds;
};

/// Throws InputError if the region itself changes that data before it reads them.
Inspector inspectorOf(const Scop& scop, const Statement& statement);

}  // namespace tunectl::model
