#pragma once

#include "proto/roofline.pb.h"

namespace tunectl::jit {

/// Times small loops, each of which saturates one resource. Takes about half a second. Throws
/// RunFailure.
v1::Roof measureRoof(int threads);

}  // namespace tunectl::jit
