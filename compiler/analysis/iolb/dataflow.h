#pragma once

#include "compiler/analysis/formula.h"

namespace tunectl::analysis {

/// A region as a graph of values. A vertex is an instance of a statement, or an input: the first
/// value of an element. Edges that data decide on are left out, which can only lower its I/O.
struct Dataflow {
  struct Read {
    Expr element;
    std::string text;
    bool accumulates;       ///< The statement also writes this element.
    isl::union_map source;  ///< { instance -> the vertex whose value it reads }
  };
  struct Node {
    const Statement* statement;
    isl::set instances;  ///< In a space with the statement's name.
    std::vector<Read> reads;
  };

  Sizes values;             ///< Of the symbols. The graph is right for these, and for larger ones.
  std::vector<Node> nodes;  ///< In the order of the text.
  isl::union_set inputs;
  std::map<std::string, isl::set> inputsByArray;
};

/// The scop must outlive the result.
Dataflow dataflowOf(const Scop& scop, const Sizes& values);

}  // namespace tunectl::analysis
