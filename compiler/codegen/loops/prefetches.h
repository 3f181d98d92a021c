#pragma once

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

/// Starts each iteration of an innermost loop with one prefetch for each cache line of the user's
/// arrays that it will touch `distance` iterations later.
void addPrefetches(ir::Stmt& loop, int distance, const Storage& storage);

}  // namespace tunectl::codegen
