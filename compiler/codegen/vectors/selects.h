#pragma once

// Straight code, which has choices between values in place of branches.

#include "compiler/codegen/nest/nest.h"
#include "compiler/ir/certainty.h"

namespace tunectl::codegen {

using ir::alwaysAssigns, ir::certainIn;

/// Whether code can go through Registers: assignments only, with affine subscripts, and nothing
/// under a condition that would be unsafe without it.
bool isStraight(const Block& code);

/// Whether straight code has only types that vectors come in.
bool hasVectorTypes(const Block& code);

/// A call that is its operand: an element that may exist only where its branch is taken. It is
/// read under that branch's mask.
inline constexpr const char* kIfReached = "TUNECTL_IF_REACHED";
inline bool isGuardedRead(const Expr& node) {
  return node->op == Op::Call && node->name == kIfReached;
}

/// The code with its branches on data turned into choices between values, if that makes it
/// straight but for gathers outside them; otherwise the code as it is. Only an element that is
/// accessed whichever way a branch goes is ever stored back unchanged. Guarded reads are only for
/// constant elements that one of the counters leaves in place: to skip any other load is worth a
/// branch.
Block straightened(const Block& code, const Names& counters, const Scop& scop);

/// The arrays into which `straightened` may store an unchanged element where the source stores
/// nothing: because it has lost the branches of `code`, or a fold has taken the place of one.
NameSet arraysWithIdleStores(const Block& code, const Block& straightened);

/// One If as choices between values, whether or not it is safe to compute them all.
std::optional<Block> asChoices(const Stmt& branch, int& locals);

bool mayTrap(const Expr& node);
/// Whether it is a part of a subscript that has data for an operand.
bool readsData(const Expr& node);

/// A choice as a Min or a Max, if it is one. Of floating point, each is its second operand unless
/// the first is less, or greater. Null for any other expression.
Expr asExtreme(const Expr& choice);

}  // namespace tunectl::codegen
