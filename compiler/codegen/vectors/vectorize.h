#pragma once

#include "compiler/codegen/vectors/registers.h"

namespace tunectl::codegen {

/// What the code evaluates whichever way its branches go.
std::set<ir::Expr, ir::ExprLess> certainIn(const ir::Block& code);

/// Whether code can go through Registers: assignments only, with affine subscripts, and nothing
/// under a condition that would be unsafe without it.
bool isStraight(const ir::Block& code);

/// Whether straight code has only types that vectors come in.
bool hasVectorTypes(const ir::Block& code);

/// Whether an assignment folds the terms of several lanes into one element.
bool foldsLanes(const ir::Stmt& stmt, const std::string& lane);

/// Whether straight code gives the same in vectors as lane by lane.
bool suitsLanes(const ir::Block& code, const std::string& lane);

/// Whether each element is either the same in all lanes or next to its neighbour's.
bool isContiguous(const ir::Block& code, const std::string& lane, const Storage& storage);

/// Emits straight code for `width` consecutive values of the counter `lane`, from `first`.
/// A width of 1 gives scalar code.
void emitLanes(const ir::Block& code, const std::string& lane, const ir::Expr& first, int width,
               Registers& registers);

}  // namespace tunectl::codegen
