#pragma once

#include "proto/engine.pb.h"

namespace tunectl::engine {

class ParsedSource;

/// Chooses the functions to tune, and settles the call and the meaning of each. Throws InputError.
v1::InspectReply inspectKernels(ParsedSource& source, const v1::InspectRequest& request);

}  // namespace tunectl::engine
