#pragma once

// Where a compiler rounds a product and a sum as one. C leaves that to the compiler, so the same
// bits take the same choice at each *multiply-add*: a sum of floats or doubles with a product on
// either side. It has a choice for each seat; see compiler/ir/seats.h.

#include <array>

#include "compiler/ir/seats.h"
#include "compiler/model/scop.h"

namespace tunectl::model {

enum class Fuses : uint8_t { None, Left, Right };

using Fusing = std::array<Fuses, ir::kSeats>;

struct Product {
  Expr first;
  Expr second;
  bool isNegated = false;
  std::string local;    ///< The variable that it passed through, if any.
  bool isCall = false;  ///< It is written `pow(x, 2)`.
  /// A branch chooses it. In an arm that gives no product, the factors are its value and 1.
  bool isChosen = false;
  NameSet joined;  ///< The variables that took it out of the arms of an `if`.
};

struct MultiplyAdd {
  Expr sum;  ///< An Add or a Subtract.
  std::optional<Product> left;
  std::optional<Product> right;

  const std::optional<Product>& product(Fuses side) const {
    return side == Fuses::Left ? left : right;
  }
  /// As withFusings recorded it; nothing is fused in a sum that has no record.
  Fusing fusing() const;
  /// What Clang does: it fuses within an expression, and prefers the left.
  Fusing withinExpression() const;
};

/// In the order of evaluation.
std::vector<MultiplyAdd> multiplyAddsIn(const Block& code);

/// Replaces each multiply-add, inner ones first. The factors of a product that passes through a
/// variable get variables too, so that they can be used where the sum stands.
Block mapMultiplyAdds(const Block& code, const std::function<Expr(const MultiplyAdd&)>& replace);

/// The code with a choice recorded in each multiply-add, which no later rewrite loses.
Block withFusings(const Block& code, const std::vector<Fusing>& fusings);

/// Of the statement's loop at this depth, in the original order.
Lap lapOf(const Scop& scop, int statement, int depth);
/// An Index comparison that holds at this level and above.
Expr isInWholeGroup(const Lap& lap, int level);
/// How many of the loop's iterations groups of 8 leave over, and the place of this one in its
/// group.
Expr leftOver(const Lap& lap);
Expr placeInGroup(const Lap& lap);

/// The seats of a level, sorted by what `sidesAt` says of them. The largest party comes first.
std::vector<std::vector<int>> partiesAt(int level,
                                        const std::function<std::vector<Fuses>(int)>& sidesAt);

}  // namespace tunectl::model
