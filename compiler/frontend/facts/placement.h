#pragma once

// Where text can be added to the main file.

#include <set>
#include <string>

#include "compiler/frontend/facts/program.h"

namespace tunectl::frontend {

/// Just past a statement's last token, its semicolon included.
unsigned endOf(Program& program, const clang::Stmt& stmt);

/// A place at file scope, before the function with its comment, that every build which compiles the
/// function also compiles.
unsigned placeForHelpers(Program& program, const FunctionDecl& function);

/// The names that added code must not declare.
std::set<std::string> reservedNamesOf(Program& program);

}  // namespace tunectl::frontend
