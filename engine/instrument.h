#pragma once

#include "proto/profile.pb.h"

namespace tunectl::engine {

/// Puts each nest of a file and of its headers into a block that starts with `TUNECTL_PROBE(nest)`.
/// In a region's, `TUNECTL_SIZE(number, value)` follows for each size and switch. Nests that are
/// sure to be brief get none, since it would outweigh them. Throws InputError.
v1::InstrumentReply instrument(const v1::InstrumentRequest& request);

}  // namespace tunectl::engine
