#pragma once

// A long formula hides which of its multiply-adds is to blame for a result that differs. The
// registers of the original show each one: a product that is fused is never there, but its sum is.

#include "jit/code/compile.h"
#include "jit/data/workload.h"
#include "jit/verify/fusing_tables.h"

namespace tunectl::jit {

/// Corrects a table by watching a build of the original. What it finds is evidence, and no proof.
class FusingReader {
 public:
  /// The objects must outlive it.
  FusingReader(const Object& surveyCode, const Object& original, FusingTable guess);

  /// Returns the steps that it took.
  int read(const Workload& workload, int mostSteps);
  FusingTable table() const;

 private:
  const Object& surveyCode_;
  const Object& original_;
  FusingTable guess_;
  Mapping evidence_;  ///< For each place in the table.
};

}  // namespace tunectl::jit
