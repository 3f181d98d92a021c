#pragma once

// The expressions of random nests. Every iterator lies between 0 and the largest size plus 2, which
// keeps subscripts in bounds; signed values are kept small enough never to overflow.

#include <string>
#include <vector>

#include "tests/random/dice.h"
#include "tests/random/nest.h"

namespace tunectl::random {

/// A scalar variable or an element, as C text.
struct Operand {
  std::string text;
  std::string type;

  bool isFloating() const { return type == "float" || type == "double"; }
};

using Iterators = std::vector<std::string>;

Operand elementAt(const Nest::Array& array, const std::vector<std::string>& subscripts);

/// The array at these iterators, each moved by up to `reach`.
Operand neighbour(Dice& dice, const Nest::Array& array, const Iterators& iterators, int reach);

/// Mostly the innermost iterators in order; sometimes others, sums, strides or reflections.
Operand randomElement(Dice& dice, const Nest::Array& array, const Iterators& iterators);

/// An assignment or update of `target` from `operands`, with its semicolon. With
/// `dividesExactly`, every floating-point divisor is a power of two.
std::string randomAssignment(Dice& dice, const Operand& target, std::vector<Operand> operands,
                             bool isUpdate, bool dividesExactly);

std::string affineCondition(Dice& dice, const Iterators& iterators);

}  // namespace tunectl::random
