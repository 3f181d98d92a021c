#pragma once

#include "compiler/frontend/facts/program.h"
#include "compiler/frontend/region.h"
#include "compiler/frontend/unit.h"

namespace tunectl::frontend {

/// The parts of a function between `#pragma scop` and `#pragma endscop`, with the place of each
/// opening marker. Throws InputError where the markers do not pair up.
std::vector<std::pair<Span, clang::SourceLocation>> markedPartsOf(
    Program& program, const clang::FunctionDecl& function);

struct Findings {
  std::vector<BoundRegion> regions;
  std::vector<Diagnostic> notes;  ///< Why the other loops are left, outermost first.
  std::vector<LeftLoop> leftLoops;
};

/// Makes a region of each longest run of nests that translates. Where a nest does not, it looks
/// inside. If the function has markers, it looks only between them.
Findings findRegions(Program& program, const clang::FunctionDecl& function);

}  // namespace tunectl::frontend
