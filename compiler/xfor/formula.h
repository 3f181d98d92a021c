#pragma once

// The expressions of a header. Whatever names no index may be any C, and becomes a parameter.
// Macros without parameters stay symbolic unless their value is needed.

#include "compiler/xfor/cursor.h"
#include "compiler/xfor/syntax.h"

namespace tunectl::xfor {

struct Scope {
  const std::set<std::string>& indices;  ///< Of all nests at all levels.
  std::set<std::string> visible;         ///< Those that this expression may use.
  Parameters& parameters;
  std::string what;  ///< For messages, as in "bound".
};

// Both read to the cursor's end.
ir::Expr readFormula(Cursor cursor, const Scope& scope);
int64_t readConstant(Cursor cursor, const Scope& scope);

}  // namespace tunectl::xfor
