#pragma once

#include "compiler/codegen/vectors/registers.h"
#include "compiler/codegen/vectors/selects.h"

namespace tunectl::codegen {

/// Whether an assignment folds the terms of several lanes into one element.
bool foldsLanes(const Stmt& stmt, const std::string& lane);

/// Whether straight code gives the same in vectors as lane by lane.
bool suitsLanes(const Block& code, const std::string& lane);

/// Whether each element is either the same in all lanes or next to its neighbour's.
bool isContiguous(const Block& code, const std::string& lane, const Storage& storage);

/// Emits straight code for `width` consecutive values of the counter `lane`, from `first`.
/// A width of 1 gives scalar code.
void emitLanes(const Block& code, const std::string& lane, const Expr& first, int width,
               Registers& registers);

/// The same for just the first `count` of those, under a mask. Nothing where that is not cheap.
std::optional<Block> inFirstLanes(const Block& code, const std::string& lane, int width,
                                  const Expr& count, const Storage& storage);

/// Code that is not straight, for all lanes of a tile: in vectors as far as it has paths.
Block inDivergentLanes(const Block& code, const Nest& lanes, const Storage& storage);

}  // namespace tunectl::codegen
