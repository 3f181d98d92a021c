#pragma once

// A long formula hides which of its multiply-adds is to blame for a result that differs. The
// registers of the original show each one: a product that is fused is never there, but its sum is.

#include "jit/code/compile.h"
#include "jit/data/workload.h"

namespace tunectl::jit {

/// As in compiler/transform/fusing_survey.h.
using FusingTable = std::vector<int8_t>;

/// Corrects a table by watching a build of the original. What it finds is evidence, and no proof.
class FusingReader {
 public:
  /// The objects must outlive it.
  FusingReader(const Object& surveyCode, const Object& original, FusingTable guess, size_t rows);

  /// Throws RunFailure.
  void read(const Workload& workload, int mostSteps);
  /// A level with no evidence is corrected as the nearest one that has some.
  FusingTable table() const;

 private:
  const Object& surveyCode_;
  const Object& original_;
  FusingTable guess_;
  size_t levels_;
  Mapping support_;  ///< For each place and choice: the instances that it explains.
};

}  // namespace tunectl::jit
