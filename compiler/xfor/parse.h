#pragma once

#include "compiler/splice/tokens.h"
#include "compiler/xfor/cursor.h"
#include "compiler/xfor/syntax.h"

namespace tunectl::xfor {

/// The outermost xfor statements among a file's preprocessed tokens. `raw` has its directives.
/// Throws InputError.
std::vector<Xfor> parse(Tokens tokens, const std::vector<splice::Token>& raw,
                        const Locator& locator);

/// What a formula in a header may name.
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
