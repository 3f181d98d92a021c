#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "proto/kernel.pb.h"

namespace tunectl::jit {

/// Takes addresses of instructions in this process, finds the innermost loop that holds most of
/// them, and runs it through LLVM's machine-code analyser. Every load is taken to hit the nearest
/// cache, and to be independent of every store.
std::optional<v1::LoopEstimate> simulateHottestLoop(std::span<const uint8_t*> places);

}  // namespace tunectl::jit
