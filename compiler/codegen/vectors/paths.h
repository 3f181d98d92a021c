#pragma once

// Lanes for code that is not straight. A branch that cannot become a choice between values is
// followed where all lanes go the same way, so nothing is read, stored or raised that the source
// would not. What lanes do to one element, they do in turn.

#include "compiler/codegen/vectors/selects.h"

namespace tunectl::codegen {

/// The arrays of which several lanes may store to one element.
NameSet arraysSharedByLanes(const Block& code, const std::string& lane);

/// The code as a tree of straight runs, each of which may end in an If. Nothing is stored before
/// the last If of a path, so lanes that part can start again one by one. A Scope holds what they do
/// in turn. Nothing where there are too many paths, or a loop.
std::optional<Block> pathsOf(const Block& code, const std::string& lane);

/// A branch of those paths without the arms that have no effect, if just one way through it has
/// any, and that goes in turn. Under masks, its lanes then still act in their order.
std::optional<Stmt> asFilter(const Stmt& branch, const std::string& lane);

}  // namespace tunectl::codegen
