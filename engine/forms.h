#pragma once

#include <vector>

#include "compiler/host/tuned_code.h"
#include "proto/engine.pb.h"

namespace tunectl::engine {

class ParsedSource;

/// Several stored forms of one function as one, in which each region chooses a form when it runs:
/// for the widest instruction set that the processor has, then for its maker, then for the nearest
/// sizes. Throws InputError as `retrieve` does.
host::TunedCode combine(const std::vector<v1::SpliceRequest::Function>& stored,
                        ParsedSource& source);

}  // namespace tunectl::engine
