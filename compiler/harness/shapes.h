#pragma once

// A Fortran array may take its bounds from the caller. They are sizes too, but they must hold all
// that the loops use.

#include <set>
#include <string>
#include <vector>

#include "compiler/ir/kernel.h"

namespace tunectl::v1 {
class KernelSpec;
}

namespace tunectl::harness {

struct Shape {
  std::string array;
  // Sizes, by subscript. Empty where that is none.
  std::vector<std::string> lowerBounds;
  std::vector<std::string> extents;
};

std::vector<Shape> shapesOf(const v1::KernelSpec& spec);

/// With the shapes widened as far as the loops need, but for those in `fixed`.
ir::Sizes fitted(const ir::Kernel& kernel, const std::vector<Shape>& shapes, ir::Sizes sizes,
                 const std::set<std::string>& fixed = {});

}  // namespace tunectl::harness
