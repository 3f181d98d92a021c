#pragma once

#include "compiler/codegen/compiler.h"
#include "proto/analysis.pb.h"
#include "search/search.h"

namespace tunectl::engine {

/// Throws InputError for a memory that is too small, and for a recipe that cannot be applied.
v1::Analysis analyze(const Compiler& compiler, const search::Target& target,
                     const v1::AnalyzeRequest& request);

/// Estimates from which sizes the GPU wins, given the time of each side at the target's.
v1::Sides weighSides(const Compiler& compiler, const search::Target& target, const v1::Gpu& gpu,
                     v1::Sides sides);

}  // namespace tunectl::engine
