#pragma once

#include <string>
#include <vector>

#include "tests/random/dice.h"

namespace tunectl::random {

/// A compiler and its flags.
using Build = std::vector<std::string>;

/// One under which a tuned file must give the original's bits, and that this processor can run: it
/// turns contraction off, or has no fused multiply-add, or is Clang's default. A relaxed
/// nest may be fused anywhere, and so gets the first kind.
Build randomBuild(Dice& dice, bool isRelaxed);

/// Only gcc keeps to errno and the floating-point exceptions by default.
bool isGcc(const Build& build);

}  // namespace tunectl::random
