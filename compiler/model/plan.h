#pragma once

#include <array>

#include "compiler/model/copy.h"

namespace tunectl::model {

/// For the innermost loop around a statement; 0 is no advice.
struct Hints {
  int prefetch = 0;       ///< How many iterations ahead.
  int unroll = 0;         ///< How many copies the compiler is to make.
  bool streams = false;   ///< Its vectors are stored past the caches.
  bool aligns = false;    ///< The loop's strips start where those are aligned.
  bool overlaps = false;  ///< Its partial strips are moved inward, to be whole.
};

/// What the loops are compiled for. All but the first are x86-64's, each with those before it.
enum class InstructionSet : uint8_t { OfTheBuild, Avx, Avx2, Avx512 };
inline constexpr std::array kInstructionSetNames = {"build", "avx", "avx2", "avx512"};

/// What a recipe makes of one region, and all that code generation needs.
struct Plan {
  std::shared_ptr<const Scop> scop;
  Schedule schedule;
  std::vector<Copy> copies;
  std::vector<Launch> launches;
  std::vector<Grid> grids;
  std::map<int, Hints> hints;  ///< By statement.
  int64_t leastWork = 0;       ///< Below this many instances, the original runs.
  InstructionSet target = InstructionSet::OfTheBuild;

  const Statement& statement(int index) const { return scop->statements[index]; }
  const Array& array(const std::string& name) const { return scop->array(name); }
  /// The first `depth` of the loops around a statement.
  Loops around(int statement, size_t depth = SIZE_MAX) const;
  bool isInLanes(int statement) const {
    return contains(around(statement), Role::Lane, &Schedule::role);
  }
  Hints hintsOf(int statement) const {
    return hints.contains(statement) ? hints.at(statement) : Hints();
  }
  bool hasCopyFor(const Use& use) const {
    return std::ranges::any_of(copies, [&](const Copy& copy) { return copy.serves(use); });
  }
};

/// { instance -> the values of its first `depth` loops }
isl::map prefixOf(const Plan& plan, int statement, size_t depth = SIZE_MAX);
/// The values that those loops take together.
inline isl::set pointsOf(const Plan& plan, int statement, size_t depth = SIZE_MAX) {
  return plan.statement(statement).domain.apply(prefixOf(plan, statement, depth));
}

/// The counter of a loop at some depth, from 0. Distinct from every other name around it.
std::string counterOf(const Schedule& loop, size_t depth);
Names countersOf(const Loops& loops);

/// The counters of the loops around one statement.
class Counters {
 public:
  Counters(const Plan& plan, int statement);

  /// An expression of the statement, with these in place of its iterators.
  Expr restate(const Expr& expr) const;
  /// The depths, from `first` on, of those that an expression names.
  std::vector<int> loopsIn(const Expr& restated, int first = 0) const;

  Names names;

 private:
  std::map<std::string, Expr> iterators_;
};

inline Plan originalPlan(const std::shared_ptr<const Scop>& scop) { return {scop, scop->original}; }
inline Plan originalPlan(Scop scop) {
  return originalPlan(std::make_shared<Scop>(std::move(scop)));
}

/// Its tree: each loop with its value for the statements inside, each copy where it is made, and
/// each statement with its code.
std::string treeOf(const Plan& plan);

/// Each statement's instances, the tree, and what the plan says of the region as a whole.
std::string toString(const Plan& plan);

}  // namespace tunectl::model
