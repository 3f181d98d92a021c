#pragma once

#include "proto/profile.pb.h"

namespace tunectl::engine {

/// Puts each nest of a file into a block that starts with `TUNECTL_PROBE(nest, tunable)`. Where it
/// can be tuned, `TUNECTL_SIZE(number, value)` follows for each size. Throws InputError.
v1::InstrumentReply instrument(const v1::InstrumentRequest& request);

}  // namespace tunectl::engine
