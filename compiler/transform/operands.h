#pragma once

#include "compiler/model/plan.h"
#include "compiler/transform/recipe.h"

namespace tunectl::transform {

/// A loop, as found through one of its statements. Valid until the tree changes.
struct LoopRef {
  int statement;
  std::vector<model::Schedule*> path;  ///< The root, then each loop down to this one.

  model::Schedule& loop() const { return *path.back(); }
  model::Schedule& parent() const { return *path[path.size() - 2]; }
  int depth() const { return static_cast<int>(path.size()) - 1; }
  /// Its place among its parent's children.
  std::vector<model::Schedule>::iterator place() const {
    return parent().children.begin() + (path.back() - parent().children.data());
  }
};

/// Resolves a step's arguments against a plan. Whatever does not fit throws InputError at the step.
class Operands {
 public:
  Operands(model::Plan& plan, const Step& step, std::string_view usage)
      : plan(plan), step(step), usage_(usage) {}

  model::Plan& plan;
  const Step& step;

  [[noreturn]] void fail(const std::string& cause) const;

  /// For `step(a, b, key=c)`: checks the count of plain arguments and the keys, and returns the
  /// former.
  std::vector<Argument> positional(size_t fewest, size_t most,
                                   const std::set<std::string>& keys = {}) const;
  std::optional<Argument> option(const std::string& key) const;
  /// For `step(S1: a, b)`: the statement.
  int subject() const;
  const std::vector<Argument>& arguments() const { return step.clauses[0].arguments; }

  std::string word(const Argument& argument) const;
  int64_t number(const Argument& argument, int64_t least, int64_t most) const;
  int statement(const std::string& name) const;
  const model::Statement& statementAt(int index) const { return plan.scop->statements[index]; }
  /// Loops of a register tile are refused, unless `orPoint`.
  LoopRef loop(int statement, const std::string& name, bool orPoint = false) const;
  /// For `S1.i`.
  LoopRef loop(const Argument& argument, bool orPoint = false) const;
  /// For `at=S1.i` or `at=S1`: the statement, and how many of its loops are outside a copy.
  struct Site {
    int statement;
    int depth;
  };
  Site site() const;

  /// Requires each loop from `outer` down to `inner` to hold nothing but the next.
  void requirePerfect(const LoopRef& outer, const LoopRef& inner) const;
  /// Requires a loop's values to stay within a modest multiple of the iterators, so that the bounds
  /// in generated code cannot overflow.
  void requireGentle(const isl::aff& value) const;

 private:
  std::string_view usage_;
};

/// `base.suffix`, numbered where the statement already has such a loop.
std::string freshLoopName(const model::Plan& plan, int statement, const std::string& base,
                          const std::string& suffix);

}  // namespace tunectl::transform
