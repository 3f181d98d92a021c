#pragma once

#include "tests/random/dice.h"
#include "tests/random/nest.h"

namespace tunectl::random {

/// The same nest with containers and views for its arrays, and some loops as ranges and lambdas.
Nest inCpp(Nest nest, Dice& dice);

}  // namespace tunectl::random
