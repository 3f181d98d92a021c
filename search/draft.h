#pragma once

#include <fmt/format.h>

#include "compiler/model/plan.h"

namespace tunectl::search {

using model::Schedule;

/// A loop, by a name that outlasts changes to the tree. An empty name stands for the root.
struct LoopName {
  int statement;
  std::string name;
};

/// A recipe in the making, with the plan that it gives so far. It is legal after every step.
class Draft {
 public:
  explicit Draft(model::Plan plan) : plan_(std::move(plan)) {}

  const model::Plan& plan() const { return plan_; }
  const model::Scop& scop() const { return *plan_.scop; }
  const std::vector<std::string>& steps() const { return steps_; }
  const std::string& nameOf(int statement) const { return scop().statements[statement].name; }
  /// `S1.i`
  std::string spell(const LoopName& loop) const { return nameOf(loop.statement) + "." + loop.name; }

  /// Applies the steps if they fit and keep the dependences among `affected`; else changes nothing.
  bool tryApply(const std::vector<std::string>& steps, const std::vector<int>& affected);
  bool tryApply(const std::string& step, const std::vector<int>& affected) {
    return tryApply(std::vector{step}, affected);
  }
  /// For a step that is legal by construction.
  bool apply(const std::string& step) { return tryApply(step, {}); }

  const Schedule& node(const LoopName& loop) const;
  /// The loops around a loop, outermost first.
  std::vector<const Schedule*> outside(const LoopName& loop) const;
  /// The loops directly inside, other than those of register tiles.
  std::vector<LoopName> loopsInside(const LoopName& parent) const;
  /// The loop and those perfectly nested in it, named through the deepest statement.
  std::vector<LoopName> chainFrom(const LoopName& loop) const;

 private:
  model::Plan plan_;
  std::vector<std::string> steps_;
};

inline const LoopName& root() {
  static const LoopName name{-1, ""};
  return name;
}

/// The first of the statements that have the most loops around them.
int deepestStatement(const Schedule& loop, const model::Scop& scop);

}  // namespace tunectl::search
