#pragma once

#include "client/analysis/roofline.h"

namespace tunectl::client {

/// The roofline as an SVG document. The kernel must have some arithmetic.
std::string plotOf(const Roofline& roofline, const std::string& title);

}  // namespace tunectl::client
