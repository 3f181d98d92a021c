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

  /// Does one recipe's work, and throws InputError where isl would take too long over it.
  auto withinLimits(const auto& work) const {
    constexpr std::chrono::seconds kLongest{20};
    decltype(work()) result;
    if (poly::runWithin(kOperationLimit, kLongest, [&] { result = work(); })) return result;
    throw InputError({kernel_.location, "the recipe takes too much work to analyse",
                      "tile fewer loops, or fuse fewer statements"});
  }

 private:
  ir::Kernel kernel_;
  std::vector<std::shared_ptr<const Scop>> scops_;
};

/// Arrays whose overlap must be ruled out at run time; either of a pair is written.
std::vector<std::pair<std::string, std::string>> pairsThatMayOverlap(const Scop& scop);
/// Of all statements, also those that never run.
std::vector<const Access*> accessesTo(const Scop& scop, const std::string& array);
bool isWritten(const Scop& scop, const std::string& array);
/// Whether the node is an element of an array that the region writes, or a local.
bool mayChange(const Scop& scop, const Expr& node);

/// Of the symbols that bounds and subscripts name, at the sizes that `--size` takes.
Sizes likelyValues(const Scop& scop, const Sizes& sizes);
/// A statement's instances at those values.
isl::set likelyDomain(const Scop& scop, int statement, const Sizes& sizes);
/// About how many points a set with no parameters has.
double estimateVolume(const isl::set& set);

}  // namespace tunectl::model
