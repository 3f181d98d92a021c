#pragma once

#include "compiler/frontend/facts/site.h"
#include "compiler/frontend/unit.h"

namespace tunectl::frontend {

struct BoundRegion {
  ir::Region region;
  host::CallSite site;
  llvm::SetVector<const FunctionDecl*> helpers;  ///< That it takes in, directly or not.
};

/// Throws Refusal.
BoundRegion regionOf(const Site& site);

/// The part of a function from a `#pragma scop` to its `#pragma endscop`, and the former's place.
using MarkedPart = std::pair<Span, SourceLocation>;
/// Throws InputError where the markers do not pair up.
std::vector<MarkedPart> markedPartsOf(Program& program, const FunctionDecl& function);

struct Findings {
  std::vector<BoundRegion> regions;
  std::vector<Diagnostic> notes;  ///< Why the other loops are left, outermost first.
  std::vector<LeftLoop> leftLoops;
};

/// Makes a region of each longest run of nests that translates. Where a nest does not, it looks
/// inside. If the function has markers, it looks only between them.
Findings findRegions(Program& program, const FunctionDecl& function);

}  // namespace tunectl::frontend
