#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/harness/inputs.h"
#include "compiler/ir/kernel.h"

namespace tunectl::harness {

/// A kernel's regions at some sizes, by interval arithmetic: each loop is taken at its widest.
/// These are estimates, to choose sizes and word warnings by.
struct Survey {
  struct Array {
    /// One past each subscript's highest value; 0 where it depends on data.
    std::vector<double> extents;
    std::vector<double> lowest;  ///< Of each subscript; 0 unless it is negative.
    double elements = 0;  ///< One past the highest offset; 0 where rows are reached by pointers.
    double bytes = 0;     ///< Touched.
  };

  std::map<std::string, Array> arrays;
  double bytes = 0;
  double statements = 0;  ///< Run.
  /// For each line with an assignment that a branch on data guards: how often the branch runs.
  std::map<int, double> chances;
};

Survey survey(const ir::Kernel& kernel, const ir::Sizes& sizes);

/// How many elements the regions need of a vector whose length is no size; 0 if that is unknown
/// and does not matter.
double likelyLength(const Survey& found, const Inputs& inputs, const Buffer& elements);

}  // namespace tunectl::harness
