#pragma once

#include <memory>

#include "proto/engine.pb.h"

namespace tunectl::engine {

class ParsedSource;

/// Chooses the functions to tune, and settles the call and the meaning of each. The file as it
/// was read is left in `source`. Throws InputError.
v1::InspectReply inspectKernels(const v1::InspectRequest& request,
                                std::shared_ptr<ParsedSource>& source);

/// What a result is stored under: the meanings of the function and of its initialiser, in one hash.
std::string meaningOfCall(const ParsedSource& source, const v1::KernelSpec& spec);

}  // namespace tunectl::engine
