#pragma once

#include <variant>

#include "base/recent.h"
#include "compiler/model/program.h"
#include "compiler/transform/recipe.h"
#include "search/search.h"

namespace tunectl::search {

using model::Access, model::Expr, model::ExprSet, model::Loops, model::Names, model::NameSet;
using model::Op, model::Plan, model::Role, model::Schedule, model::Scop, model::Statement;
using transform::Recipe, transform::Step;

/// A loop, as one of its statements calls it. That outlasts changes to the tree.
struct Loop {
  int statement;
  std::string name;
};
inline const Loop kRoot = {-1, ""};

/// Loops that are perfectly nested, outermost first, all named through one statement.
using Chain = std::vector<Loop>;

inline Loop loopOf(const Schedule& node, int statement) {
  return {statement, node.rows.at(statement).name};
}

/// True where steps fit.
struct [[nodiscard]] Verdict {
  std::optional<std::string> refusal;  ///< The step that did not, and the cause.

  explicit operator bool() const { return !refusal; }
};

/// A recipe in the making, with the plan that it gives so far. It is legal after every step.
class Draft {
 public:
  /// The target must outlive it.
  Draft(Plan plan, const Target& target) : plan_(std::move(plan)), target_(&target) {}

  /// For a step that fits and is legal by construction. Throws InternalError if it does not fit.
  void apply(const Step& step);
  /// Takes all the steps if they fit and keep the dependences among `reordered`, and else none.
  Verdict tryApply(const Recipe& steps, const std::vector<int>& reordered = {});
  Verdict allows(const Recipe& steps, const std::vector<int>& reordered = {}) const {
    return Draft(*this).tryApply(steps, reordered);
  }
  /// For steps whose own checks are the property that a rule needs, and on which nothing builds.
  void offer(const Recipe& steps, const std::vector<int>& reordered = {}) {
    std::ignore = tryApply(steps, reordered);
  }

  /// Of a stage that is to follow all steps of order, for the models to count on.
  void expectStage(const std::string& array) { expectedStages_.insert(array); }
  const NameSet& expectedStages() const { return expectedStages_; }

  const Recipe& steps() const { return steps_; }
  const Plan& plan() const { return plan_; }
  const Scop& scop() const { return *plan_.scop; }
  const Target& target() const { return *target_; }
  const Statement& statement(int index) const { return scop().statements[index]; }
  const std::string& nameOf(int index) const { return statement(index).name; }
  transform::LoopName nameOf(const Loop& loop) const { return {nameOf(loop.statement), loop.name}; }

  const Schedule& node(const Loop& loop) const;
  std::vector<int> statementsIn(const Loop& loop) const { return statementsOf(node(loop)); }
  /// The first of the loop's statements that have the most iterators.
  int deepestIn(const Schedule& loop) const;
  /// Both outermost first.
  Loops around(int index) const { return plan_.around(index); }
  Loops outside(const Loop& loop) const;
  /// The loops directly inside, other than those of register tiles.
  std::vector<Loop> loopsInside(const Loop& parent) const;
  /// All of them, at any depth, each after those inside it.
  std::vector<Loop> loopsBelow(const Loop& parent) const;
  bool isInnermost(const Loop& loop) const { return loopsInside(loop).empty(); }
  /// The outermost loops inside `parent` that are around these statements.
  std::vector<Loop> nestsOf(const std::vector<int>& statements, const Loop& parent = kRoot) const;
  Chain chainFrom(const Loop& loop) const;

  /// Both at the target's sizes.
  double instancesOf(int index) const;
  int64_t extentOf(const Loop& loop) const;

 private:
  std::variant<Verdict, Plan> attempt(const Recipe& steps, const std::vector<int>& reordered) const;

  Plan plan_;
  const Target* target_;
  Recipe steps_;
  NameSet expectedStages_;
  /// Variants differ in a few answers, and so take most of their steps alike. Copies share this.
  using Attempts = Recent<std::variant<Verdict, Plan>>;
  std::shared_ptr<Attempts> attempts_ = std::make_shared<Attempts>(256);
  /// Copies share this too. It keeps each model alive, so that its address stays its own.
  using Instances = std::map<std::pair<std::shared_ptr<const Scop>, int>, double>;
  std::shared_ptr<Instances> instances_ = std::make_shared<Instances>();
};

}  // namespace tunectl::search
