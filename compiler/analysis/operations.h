#pragma once

// How much a region computes, and how much of that must wait for what came before.

#include "compiler/analysis/iolb/dataflow.h"

namespace tunectl::analysis {

/// Arithmetic, comparisons and calls on data, each distinct one once in its statement. Both arms of
/// a branch count, and one turn of a loop whose length data decide.
Polynomial operationsOf(const Scop& scop, const Sizes& values);

/// Whether data decide how often some of the statement runs.
bool loopsOnData(const Statement& statement);

/// "double", "float" or "integer".
std::string unitFor(ir::Scalar type);

/// Integers count in proportion to their width, those of 32 bits as one.
struct Arithmetic {
  double multiplies = 0;
  double steps = 0;  ///< A multiplication that can fuse with an addition is one with it.
  double divisions = 0;
};

/// Adds, by unit, what is left to do after hoisting what loops leave alone, and after sharing what
/// neighbouring iterations both compute.
void addLeastArithmetic(const Scop& scop, const Sizes& values,
                        std::map<std::string, Arithmetic>& byUnit);

/// Operations that wait for each other, in latencies of an addition.
struct Chain {
  double length = 0;
  std::string unit;
};

/// One that no order shortens.
Chain unavoidableChain(const Scop& scop, const Dataflow& graph);

/// About what the plan's innermost loops wait, where each iteration needs the one before. The graph
/// is that of the plan's scop.
Chain chainInOrder(const Plan& plan, const Dataflow& graph);

}  // namespace tunectl::analysis
