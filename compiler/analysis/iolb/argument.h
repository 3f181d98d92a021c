#pragma once

// The proofs behind a lower bound; docs/bounds.md has them in full.

#include "compiler/analysis/iolb/dataflow.h"

namespace tunectl::analysis {

/// Proves that some values are loaded, beyond each input's first load, at least
/// `main / (S^power * small) - held * S - spared` times.
struct Argument {
  std::string kind;
  std::vector<std::string> statements;
  std::vector<std::string> reasons;
  isl::union_set values;

  Polynomial main;
  Rational power;
  std::vector<std::pair<Polynomial, Rational>> small;  ///< Extents of loops, with their powers.
  Polynomial held;
  Polynomial spared;
  /// At the given sizes, for a number of words. Unlike the formula, it takes whole segments.
  std::function<double(double)> reloads;
};

/// By K-partitions, for one statement and for those that continue it.
std::vector<Argument> partitionArguments(const Dataflow& graph, const Dataflow::Node& node);

/// By the values that must all be live between two iterations of the statement's outermost loop.
std::optional<Argument> wavefrontArgument(const Dataflow& graph, const Dataflow::Node& node);

}  // namespace tunectl::analysis
