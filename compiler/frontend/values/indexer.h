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
  Indexer(Symbols& symbols, const Nest& nest, Lessons& lessons, bool signedWraps)
      : symbols_(symbols), nest_(nest), lessons_(lessons), signedWraps_(signedWraps) {}

  Expr valueOf(const Expr& typed);
  /// Equal to the value, modulo two to the width of its type.
  Expr residueOf(const Expr& typed);
  /// The value as an offset from a pointer, for which 64 bits may wrap around.
  Expr offsetOf(const Expr& typed);
  /// 0 or 1, for an expression of any arithmetic type.
  Expr truthOf(const Expr& typed);
  /// The same, but null unless it is quasi-affine and its assumptions are likely to hold: a branch
  /// often exists to catch the very values that wrap around.
  Expr branchConditionOf(const Expr& typed);

  /// Pins the macros that keep an Index expression from being quasi-affine.
  void pinCoefficients(const Expr& index);

 private:
  Expr arithmetic(const Expr& typed, bool modular);
  Expr bitwise(const Expr& typed);
  Expr division(const Expr& typed);
  Expr periodic(const Expr& dividend, const Expr& period) const;
  Expr choice(const Expr& typed);
  Expr narrowed(const Expr& typed, const Expr& residue) const;
  bool mayBeNegative(const Expr& index) const;

  Symbols& symbols_;
  const Nest& nest_;
  Lessons& lessons_;
  const bool signedWraps_;
  bool expectsOverflow_ = false;  ///< Of signed arithmetic, in the condition at hand.
};

}  // namespace tunectl::frontend
