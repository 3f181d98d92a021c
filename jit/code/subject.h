#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "compiler/harness/assignment.h"
#include "compiler/harness/shapes.h"
#include "compiler/ir/kernel.h"
#include "jit/code/compile.h"
#include "meter/instruments.h"

namespace tunectl::jit {

/// The kernel under test: all that is the same whatever the sizes and the data.
struct Subject {
  harness::Inputs inputs;
  ir::Kernel kernel;
  std::vector<harness::Shape> shapes;
  std::vector<harness::Assignment> settings;
  Object original;
  std::optional<Object> initialiser;
  int threads = 1;
  Limits limits;
  double tolerance = 0;  ///< The relative error that relaxed floating point may have.
  bool cold = false;
  meter::Inventory meters;
  /// The original twice, with different values in the locals that it has not set. Compiled when
  /// first asked for.
  std::function<const std::array<Object, 2>&()> originalsWithLocalsSet;

  /// With which two runs give the same bits.
  int strictThreads() const { return original.traits.unordered ? 1 : threads; }

  /// What malloc gives, unless the source asks for more.
  int64_t alignmentOf(const harness::Buffer& buffer) const {
    return std::max<int64_t>(buffer.alignment, original.traits.needsAlignment ? 64 : 16);
  }
};

}  // namespace tunectl::jit
