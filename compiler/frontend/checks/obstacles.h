#pragma once

// What keeps statements from being a region, though they translate.

#include "compiler/frontend/facts/refusal.h"
#include "compiler/frontend/facts/site.h"
#include "compiler/ir/kernel.h"

namespace tunectl::frontend {

// Attributes and pragmas that change what code means, and that tuned code would not carry.

/// Throws Refusal where one applies to the site's function or to anything in the reach.
void requireOrdinaryAttributes(const Site& site, const Reach& reach);

/// Whether the pragma, once in force, may change what the code in the reach computes.
bool changesMeaning(const Directive& pragma, const Reach& reach);

// The clauses of OpenMP, since a region runs its loops in an order of its own.

/// Throws Refusal where a loop under `omp parallel for` or `omp simd` may compute something else
/// than it does without the pragma.
void requireSequentialMeaning(Program& program, const Reach& reach);

/// Throws Refusal where a construct around the site has its own copy of a global that a helper
/// uses.
void requireUncopiedGlobals(const Site& site, const Reach& reach);

/// C text that names the variable just before the site. A construct around the site may forbid the
/// plain name of a global that only helpers use.
std::string textOfVariable(const Site& site, const VarDecl& variable);

// What else C lets a program notice of that order.

/// Where the site's function or one that it calls uses `errno`, throws Refusal unless the region's
/// calls of libm leave the same value there in any order.
void requireSameErrno(const Site& site, const ir::Region& region);

}  // namespace tunectl::frontend
