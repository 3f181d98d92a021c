#pragma once

#include "compiler/codegen/compiler.h"
#include "proto/analysis.pb.h"
#include "search/search.h"

namespace tunectl::engine {

/// Throws InputError for a memory that is too small, and for a recipe that cannot be applied.
v1::Analysis analyze(const Compiler& compiler, const search::Target& target,
                     const v1::AnalyzeRequest& request);

}  // namespace tunectl::engine
