#pragma once

// How a compiler fuses a kernel's multiply-adds is found by experiment: the kernel runs in its own
// order, with each choice read from a table, until it gives the bits of that compiler's build.

#include "compiler/model/program.h"
#include "compiler/transform/recipe.h"

namespace tunectl::transform {

/// For each multiply-add of the kernel in turn, its choice at each seat: 0 to fuse nothing, 1 its
/// first product, and 2 its second. A further row after each statement's starts with its Grouping.
using FusingTable = std::vector<int>;

/// Which iterations a compiler puts in whole groups.
enum Grouping : int {
  InnerLoop,
  InnerLoopButOne,  ///< Its last iteration is always left over.
  OuterLoop,        ///< Each lane makes a sum of its own.
};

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
  /// The recipe with the steps that make these choices, in place of its own. Where it lacks a step
  /// that they need, it goes without them. Throws InputError if they do not fit the kernel.
  Recipe withChoices(Recipe recipe, const FusingTable& table) const;

 private:
  struct Entry {
    const Scop& scop;
    int index;  ///< Of the statement.
    size_t firstRow;
    std::vector<model::MultiplyAdd> sums;
    int loop;       ///< The depth of the one that a compiler would vectorise, or -1.
    int outerLoop;  ///< That of the next one out, where it may take that one; else -1.

    const Statement& statement() const { return scop.statements[index]; }
    size_t placeOfGrouping() const { return (firstRow + sums.size()) * ir::kSeats; }
  };

  Recipe stepsFor(const Entry& entry, const FusingTable& table) const;

  std::map<const Scop*, std::shared_ptr<const Scop>> joined_;  ///< By the region as it is written.
  std::multimap<std::string, std::string> needs_;  ///< The text of each such step, by statement.
  std::vector<Entry> entries_;
  size_t count_ = 0;
};

}  // namespace tunectl::transform
