#pragma once

#include "compiler/model/scop.h"

namespace tunectl::model {

/// How many operations isl gets for one region's model, one recipe or one candidate.
inline constexpr unsigned long kOperationLimit = 30'000'000;

/// A kernel with the model of each of its regions.
class Program {
 public:
  /// A region that cannot be modelled gets a note. Throws InputError if that leaves none.
  explicit Program(ir::Kernel kernel);

  const ir::Kernel& kernel() const { return kernel_; }
  /// By region; null where there is no model.
  const std::vector<std::shared_ptr<const Scop>>& scops() const { return scops_; }

 private:
  ir::Kernel kernel_;
  std::vector<std::shared_ptr<const Scop>> scops_;
};

/// Arrays whose overlap must be ruled out at run time; either of a pair is written.
std::vector<std::pair<std::string, std::string>> pairsThatMayOverlap(const Scop& scop);
bool isWritten(const Scop& scop, const std::string& array);

/// Of the symbols that bounds and subscripts name, at the sizes that `--size` takes.
ir::Sizes likelyValues(const Scop& scop, const ir::Sizes& sizes);
/// A statement's instances at those values.
isl::set likelyDomain(const Scop& scop, int statement, const ir::Sizes& sizes);
/// About how many points a set with no parameters has.
double estimateVolume(const isl::set& set);

}  // namespace tunectl::model
