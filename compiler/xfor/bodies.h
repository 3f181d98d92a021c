#pragma once

// Bodies may be any C, also C that does not compile, so they are read as tokens alone.

#include "compiler/xfor/cursor.h"
#include "compiler/xfor/syntax.h"

namespace tunectl::xfor {

/// Whether the cursor is at an xfor statement, and not at some other use of the word.
bool atXfor(Cursor cursor);

/// Moves past one statement of a body, and notes in the body what it holds. `readXfor` must move
/// past the xfor statement that it is called at.
void readStatement(Cursor& cursor, Body& body, const std::function<void(Cursor&)>& readXfor,
                   int& depth);

/// Throws InputError where the tokens assign to the index, unless they have declared their own.
void requireUnwritten(const std::string& index, Tokens tokens, const Cursor& cursor);

}  // namespace tunectl::xfor
