#pragma once

#include "compiler/frontend/facts/program.h"

namespace tunectl::frontend {

/// Whether every way to the site has already read `*pointer` or a field of it, as `n = grid->n`
/// does, so that the object is there whatever the site's loops do.
bool isReadBefore(Program& program, const Site& site, const clang::VarDecl& pointer);

/// Whether the file, as it was parsed, neither stores to the variable nor takes an address in it.
bool isOnlyRead(const clang::VarDecl& variable);

}  // namespace tunectl::frontend
