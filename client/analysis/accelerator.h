#pragma once

#include <string>

#include "proto/analysis.pb.h"

namespace tunectl::client {

/// From `memory=64K,bandwidth=16G,latency=2us,speed=8x`. Throws InputError.
v1::Accelerator parseAccelerator(const std::string& text);

}  // namespace tunectl::client
