#pragma once

#include "compiler/codegen/registers.h"

namespace tunectl::codegen {

/// Whether code can go through Registers: assignments only, with affine subscripts, and nothing
/// under a condition that would be unsafe without it.
bool isStraight(const ir::Block& code);

/// Whether straight code has only types that vectors come in.
bool hasVectorTypes(const ir::Block& code);

/// Whether each element is either the same in all lanes or next to its neighbour's.
bool isContiguous(const ir::Block& code, const std::string& lane, const Storage& storage);

/// Emits straight code for `width` consecutive values of the counter `lane`, from `first`.
/// A width of 1 gives scalar code.
void emitLanes(const ir::Block& code, const std::string& lane, const ir::Expr& first, int width,
               Registers& registers);

}  // namespace tunectl::codegen
