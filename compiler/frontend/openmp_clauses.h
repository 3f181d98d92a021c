#pragma once

// What the clauses of OpenMP mean for a region, which runs its loops in an order of its own.

#include "compiler/frontend/reach.h"

namespace tunectl::frontend {

/// Throws Refusal where a loop under `omp parallel for` or `omp simd` may compute something else
/// than it does without the pragma.
void requireSequentialMeaning(Program& program, const Reach& reach);

/// Throws Refusal where a construct around the site has its own copy of a global that a helper
/// uses.
void requireUncopiedGlobals(Program& program, const Site& site, const Reach& reach);

/// C text that names the variable just before the site. A construct around the site may forbid the
/// plain name of a global that only helpers use.
std::string textOfVariable(Program& program, const Site& site, const clang::VarDecl& variable);

}  // namespace tunectl::frontend
