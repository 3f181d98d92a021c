#pragma once

#include "compiler/splice/tokens.h"
#include "compiler/xfor/cursor.h"
#include "compiler/xfor/syntax.h"

namespace tunectl::xfor {

/// The outermost xfor statements among a file's preprocessed tokens. `raw` has its directives.
/// Throws InputError.
std::vector<Xfor> parse(Tokens tokens, const std::vector<splice::Token>& raw,
                        const Locator& locator);

// The parts of the parser.

/// Whether the cursor is at an xfor statement, and not at some other use of the word.
bool atXfor(Cursor cursor);

/// Moves past one statement of a body, and notes in the body what it holds. `readXfor` must move
/// past the xfor statement that it is called at.
void readStatement(Cursor& cursor, Body& body, const std::function<void(Cursor&)>& readXfor,
                   int& depth);

/// Throws InputError where the tokens assign to the index, unless they have declared their own.
void requireUnwritten(const std::string& index, Tokens tokens, const Cursor& cursor);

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
