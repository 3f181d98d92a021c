#pragma once

#include "compiler/model/scop.h"

namespace tunectl::model {

/// A copy of what one read of a statement needs, laid out in the order of its use.
struct Pack {
  int statement;
  ir::Expr element;
  int depth;  ///< Made anew in each iteration of this many of the statement's loops.
};

/// A buffer that stands in for an array, for all statements inside a loop.
struct Stage {
  int statement;
  std::string array;
  int depth;      ///< Filled and emptied in each iteration of this many of the statement's loops.
  isl::map read;  ///< { the values of those loops -> element }
  isl::map written;
};

/// For the innermost loop around a statement; 0 is no advice.
struct Hints {
  int prefetch = 0;  ///< How many iterations ahead.
  int unroll = 0;    ///< How many copies the compiler is to make.
};

/// What the loops are compiled for. All but the first are x86-64's, each with those before it.
enum class InstructionSet : uint8_t { OfTheBuild, Avx, Avx2, Avx512 };

struct Offload;

/// What a recipe makes of one region, and all that code generation needs.
struct Plan {
  std::shared_ptr<const Scop> scop;
  Schedule schedule;
  std::vector<Pack> packs;
  std::vector<Stage> stages;
  std::map<int, Hints> hints;  ///< By statement.
  int64_t leastWork = 0;       ///< Below this many instances, the original runs.
  InstructionSet target = InstructionSet::OfTheBuild;
  bool isWrittenAsXfor = false;
  std::shared_ptr<const Offload> offload;  ///< Null where the loops work on the arrays themselves.
};

/// { instance -> the values of its first `depth` loops }
inline isl::map prefixOf(const Plan& plan, int statement, size_t depth) {
  std::vector<isl::aff> values;
  for (const Schedule* loop : loopsAround(plan.schedule, statement)) {
    if (values.size() < depth) values.push_back(loop->rows.at(statement).value);
  }
  return poly::tuple(plan.scop->statements[statement].depth(), values).as_map();
}

inline Plan originalPlan(const std::shared_ptr<const Scop>& scop) {
  return {scop, scop->original, {}};
}

}  // namespace tunectl::model
