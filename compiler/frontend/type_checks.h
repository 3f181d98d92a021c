#pragma once

#include "compiler/frontend/reach.h"
#include "compiler/frontend/reliance.h"

namespace tunectl::frontend {

/// Requires the variables, fields and enumerations in the reach to have their present types and
/// layout. Returns the structs that the site cannot name, for which only their text can vouch.
std::vector<const clang::RecordDecl*> checkTypes(BuildChecks& checks, const Reach& reach,
                                                 Reliance& reliance);

}  // namespace tunectl::frontend
