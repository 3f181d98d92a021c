#pragma once

#include <functional>
#include <vector>

#include "jit/code/linker.h"
#include "jit/data/fill.h"

namespace tunectl::jit {

/// Links an object with its shared globals at `origins`, which has an address for each buffer.
Program link(const Object& object, const harness::Inputs& inputs,
             const std::vector<void*>& origins);

/// Visits every instance of every buffer.
using EveryInstance = std::function<void(const std::function<void(const Instance&)>&)>;

/// In a child, completes inputs that have been seeded: globals take the values that they are
/// defined with, and then the initialiser runs. What the user has set wins over both.
void initialise(const Filler& filler, const std::vector<void*>& origins,
                const EveryInstance& everyInstance);

}  // namespace tunectl::jit
