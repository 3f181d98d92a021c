#pragma once

#include <vector>

#include "compiler/ir/tuned_code.h"
#include "proto/engine.pb.h"

namespace tunectl::engine {

class ParsedSource;

/// Several stored forms of one function as one, in which each region chooses a form when it runs:
/// for the widest instruction set that the processor has, then for its maker, then for the nearest
/// sizes. A lock file relies on the same forms giving the same text in every release.
/// Throws InputError as `retrieve` does.
ir::TunedCode combine(const std::vector<v1::SpliceRequest::Function>& forms, ParsedSource& source);

}  // namespace tunectl::engine
