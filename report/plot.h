#pragma once

#include "report/roofline.h"

namespace tunectl {

/// The roofline as an SVG document. The kernel must have some arithmetic.
std::string plotOf(const Roofline& roofline, const std::string& title);

}  // namespace tunectl
