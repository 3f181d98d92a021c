#pragma once

// Loads and stores in some lanes only, for branches that guard them.

#include "compiler/codegen/vectors/registers.h"

namespace tunectl::codegen {

/// Calls on a vector's place in memory and a mask, which touch only the lanes where that is set.
/// The store has the value between them.
inline constexpr const char* kMaskedLoad = "TUNECTL_LOAD_WHERE";
inline constexpr const char* kMaskedStore = "TUNECTL_STORE_WHERE";

/// Whether some lane of the mask is set.
Expr anyIn(const Expr& mask);

/// A call on a mask of `int`, which gives an `unsigned long` with a bit for each lane that is set.
inline constexpr const char* kSetLanes = "TUNECTL_SET_LANES";

bool hasLoop(const Block& code);

/// Whether any branches and loops of the code guard nothing but memory and floating point.
bool suitsMasks(const Block& code, const std::string& lane);

/// The other lanes are zero. An element that all lanes share is a scalar.
Expr loadMasked(const Lanes& lanes, const Expr& mask, Registers& registers);
void storeMasked(const Lanes& lanes, const Expr& value, const Expr& mask, Registers& registers);

}  // namespace tunectl::codegen
