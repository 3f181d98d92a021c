#pragma once

#include "compiler/frontend/values/symbols.h"

namespace tunectl::frontend {

/// Restates C's integer expressions over the mathematical integers. Where C would wrap around or
/// narrow, the result assumes that it does not. What has no such form stays a Cast to Index.
///
/// A Cast from Index is taken to keep its value, so whoever makes one must see to that.
class Indexer {
 public:
  /// `signedWraps` is for -fwrapv.
  Indexer(Symbols& symbols, const Nest& nest, bool signedWraps)
      : symbols_(symbols), nest_(nest), signedWraps_(signedWraps) {}

  ir::Expr valueOf(const ir::Expr& typed);
  /// Equal to the value, modulo two to the width of its type.
  ir::Expr residueOf(const ir::Expr& typed);
  /// The value as an offset from a pointer, for which 64 bits may wrap around.
  ir::Expr offsetOf(const ir::Expr& typed);
  /// 0 or 1, for an expression of any arithmetic type.
  ir::Expr truthOf(const ir::Expr& typed);
  /// The same, but null unless it is quasi-affine and its assumptions are likely to hold: a branch
  /// often exists to catch the very values that wrap around.
  ir::Expr branchConditionOf(const ir::Expr& typed);

  /// Pins the macros that keep an Index expression from being quasi-affine.
  void pinCoefficients(const ir::Expr& index);

 private:
  ir::Expr arithmetic(const ir::Expr& typed, bool modular);
  ir::Expr bitwise(const ir::Expr& typed);
  ir::Expr division(const ir::Expr& typed);
  ir::Expr periodic(const ir::Expr& dividend, const ir::Expr& period) const;
  ir::Expr choice(const ir::Expr& typed);
  ir::Expr narrowed(const ir::Expr& typed, const ir::Expr& residue) const;
  bool mayBeNegative(const ir::Expr& index) const;

  Symbols& symbols_;
  const Nest& nest_;
  const bool signedWraps_;
  bool expectsOverflow_ = false;  ///< Of signed arithmetic, in the condition at hand.
};

}  // namespace tunectl::frontend
