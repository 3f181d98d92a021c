#pragma once

#include <functional>

#include "compiler/host/binding.h"

namespace tunectl::v1 {
class KernelSpec;
}
namespace tunectl::frontend {
class Unit;
}

namespace tunectl::harness {

/// About how many assignments the kernel runs at these sizes.
using WorkEstimate = std::function<double(const ir::Sizes&)>;

/// Completes the call that `spec` describes. On entry `spec.sizes` and `spec.settings` hold what
/// the user gave. On return `spec.sizes` holds every size, each with its origin, and
/// `spec.settings` also holds the other constants of the kernel's only call. Both are in an order
/// that does not depend on the user's. Runs nothing, and depends on nothing but its arguments.
///
/// Throws InputError for a name that the kernel does not have, a value that does not fit its type,
/// or an initialiser in the same file whose parameters cannot be matched.
void settleSizes(const frontend::Unit& unit, const host::BoundKernel& bound,
                 const WorkEstimate& work, v1::KernelSpec& spec);

}  // namespace tunectl::harness
