#pragma once

// Vectors of array elements, and the shuffles between them.

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

/// The function that tells whether any lane of a mask is set.
inline constexpr const char* kAnyLane = "TUNECTL_ANY_LANE";

/// The value of an assignment to an element, as a call on the new value and the one that was
/// loaded. Nothing is stored where the two have the same bits.
inline constexpr const char* kIfChanged = "TUNECTL_IF_CHANGED";
inline bool isChange(const Expr& value) {
  return value && value->op == Op::Call && value->name == kIfChanged;
}
/// That, spelt out for one element.
Stmt storeIfChanged(const Expr& element, const Expr& now, const Expr& before);

/// One element for each lane; a single one for a scalar.
using Lanes = std::vector<Expr>;

struct LanesLess {
  bool operator()(const Lanes& a, const Lanes& b) const {
    return std::ranges::lexicographical_compare(a, b, ir::ExprLess());
  }
};
using LanesSet = std::set<Lanes, LanesLess>;

/// Takes the multiples of a divisor out of its dividend: floor((8x + 3) / 2) is 4x + 1.
Expr withMultiplesOut(const Expr& node);

/// The expression at `width` consecutive values of the counter `lane`, from `first`.
Lanes inEachLane(const Expr& expr, const std::string& lane, const Expr& first, int width);

/// Whether its last subscript counts elements of memory.
bool hasDenseRows(const Expr& element, const Storage& storage);

/// Whether lanes lie next to each other in memory, upwards (1) or downwards (-1); else 0.
int directionOf(const Lanes& lanes, const Storage& storage);

/// The constants by which two elements' subscripts differ, if that is all they differ by.
std::optional<std::vector<int64_t>> offsetBetween(const Expr& from, const Expr& to);

/// Whether two elements that are written differently could be the same one.
bool mayCoincide(const Expr& a, const Expr& b);

/// The vector that starts `offset` elements of memory after this one.
Expr vectorAt(const Expr& element, int lanes, int offset = 0);

/// The same lanes, each `count` elements further along its row.
Lanes furtherAlong(const Lanes& lanes, int64_t count);

/// An element with no constant in its last subscript, and the constant that it had.
std::pair<Expr, int64_t> placeInRow(const Expr& element);

/// Whether the subscript has a multiple of the counter as a term, and no other use of it.
bool movesWith(const Expr& subscript, const std::string& counter);

/// As many columns as they have lanes, each one element further along the rows than the last. They
/// can be loaded or stored as whole rows, and transposed. There are fewer where they just fill the
/// gaps between the lanes, and can be interleaved.
using Square = std::vector<Lanes>;

/// Disjoint squares among accesses, each under every one of its columns.
std::map<Lanes, Square, LanesLess> squaresAmong(const LanesSet& accesses, const Storage& storage);

/// Loads may also leave gaps. Such a square goes from the first of its columns to the last, and
/// stands under those that are loaded.
void addPartialSquares(const LanesSet& loads, const Storage& storage,
                       std::map<Lanes, Square, LanesLess>& squares);

Lanes rowOf(const Square& square, size_t lane);

/// These two leave a scalar as it is.
Expr laneOf(const Expr& vector, int lane);
Expr compose(const Lanes& lanes);
Expr broadcast(const Expr& scalar, int lanes);
/// Picks lanes from the concatenation of two vectors.
Expr permutation(const Expr& a, const Expr& b, const std::vector<int>& picks);

/// Lane `l` of result `v` is lane `v` of vector `l`. `bind` gives each step a variable.
std::vector<Expr> transposed(std::vector<Expr> vectors,
                             const std::function<Expr(const Expr&)>& bind);

}  // namespace tunectl::codegen
