#pragma once

// The user's compiler decides what a passage computes, and how fast. But a procedure cannot be
// called apart from its program, so the passage is written again as a module that needs no other.
// Statements, expressions and the forms of arrays are as the user has them; only names change.

#include <map>
#include <string>

#include "compiler/fortran/passages/signature.h"

namespace tunectl::fortran {

struct Reference {
  std::string text;
  std::string entry;  ///< It takes the address of each of the signature's parameters.
  std::map<int, std::pair<int, int>> lines;  ///< The first and last of each statement.
};

Reference referenceFor(const Tree& tree, const Translator& translator, const Signature& signature,
                       Statements run);

/// The variable there or, for an array, its first element.
std::string firstElementInReference(const Variable& variable, const Signature& signature);

}  // namespace tunectl::fortran
