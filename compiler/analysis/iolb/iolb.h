#pragma once

// IOLB: a lower bound on the loads of every order of a region's instances (Olivry et al., PLDI
// 2020).

#include <chrono>

#include "compiler/analysis/iolb/argument.h"

namespace tunectl::analysis {

/// A bound's fastest-growing part, where the sizes grow much faster than the memory.
struct LeadingTerm {
  Polynomial sizes;
  Rational power;  ///< Of the memory's size, by which it is divided.

  /// Keeps the one that grows faster, or the sum if they grow alike.
  void add(const LeadingTerm& other);
  std::string toString(const std::string& memory) const;
};

class LowerBounds {
 public:
  /// Arguments that take longer than `patience` in all are left out. The graph must outlive this.
  LowerBounds(const Dataflow& graph, std::chrono::milliseconds patience);

  const Polynomial& inputs() const { return inputs_; }
  /// False where some argument was given up.
  bool isComplete() const { return isComplete_; }

  /// Those that add up to the best bound for a memory of this many words. They come first that add
  /// anything at the given sizes; the others do at larger ones.
  std::vector<const Argument*> argumentsFor(double words) const;
  double loads(double words) const;
  LeadingTerm leadingTerm() const;

 private:
  std::vector<const Argument*> disjointAmong(const std::vector<const Argument*>& ranked) const;
  std::vector<const Argument*> byGrowth() const;

  const Dataflow& graph_;
  Polynomial inputs_;
  std::vector<Argument> arguments_;
  bool isComplete_ = true;
};

/// What the argument adds, with `memory` as the name of the number of words.
std::string formulaOf(const Argument& argument, const std::string& memory);

}  // namespace tunectl::analysis
