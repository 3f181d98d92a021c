#pragma once

// How a compiler fuses a kernel's multiply-adds is found by experiment: the kernel runs in its own
// order, with each choice read from a table, until it gives the bits of that compiler's build.

#include "compiler/model/program.h"
#include "compiler/transform/recipe.h"

namespace tunectl::transform {

/// For each multiply-add of the kernel in turn, its choice at each level: 0 to fuse nothing, 1 its
/// first product, and 2 its second. A further row after each statement's starts with the number of
/// iterations that are kept out of the groups.
using FusingTable = std::vector<int>;

class FusingSurvey {
 public:
  /// Finds nothing to survey under --fp relaxed.
  explicit FusingSurvey(const model::Program& program);

  /// Of each row of a table.
  std::vector<int> choiceCounts() const;
  /// What gcc is known to do, the likeliest first, and last what Clang does.
  std::vector<FusingTable> guesses() const;
  /// Makes a region's statements take their choices from `TUNECTL_CHOICE(place in the table)`.
  Scop instrumented(const Scop& region) const;
  /// The steps that make these choices. Throws InputError if they do not fit the kernel.
  Recipe stepsFor(const FusingTable& table) const;

 private:
  struct Entry {
    const Scop& scop;
    int index;  ///< Of the statement.
    size_t firstRow;
    std::vector<model::MultiplyAdd> sums;
    int loop;  ///< The depth of the one that a compiler would vectorise, or -1.

    const Statement& statement() const { return scop.statements[index]; }
    size_t placeOfSpare() const { return (firstRow + sums.size()) * model::kFusingLevels; }
  };

  std::vector<Entry> entries_;
  size_t count_ = 0;
};

}  // namespace tunectl::transform
