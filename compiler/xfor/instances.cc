#include "compiler/xfor/instances.h"

#include <fmt/core.h>

#include "compiler/ir/kernel.h"
#include "compiler/ir/linear.h"
#include "compiler/model/affine.h"

namespace tunectl::xfor {
namespace {

using ir::Expr;
using ir::Op;
using Values = std::map<std::string, Expr>;

model::Names firstOf(const model::Names& counters, int count) {
  return {counters.begin(), counters.begin() + count};
}

/// A loop that could step over its bound is taken to stop at it.
Expr withoutInequality(const Expr& test, const Loop& loop) {
  if (test->op != Op::NotEqual || std::abs(loop.step) != 1) return test;
  const bool isOnLeft = ir::mentions(test->operands[0], loop.index);
  return ir::binary(isOnLeft == (loop.step > 0) ? Op::Less : Op::Greater, test->operands[0],
                    test->operands[1]);
}

struct Walker {
  const Xfor& xfor;
  const model::Names& counters;
  const Locator& locator;
  std::vector<Instances> found;

  void walk(const Level& level, Instances around) {
    around.levels.push_back(&level);
    around.places.push_back(0);
    for (const Item& item : level.items) {
      if (item.body) {
        around.body = &*item.body;
        found.push_back(completed(around));
      } else {
        walk(item.inner.front(), around);
      }
      ++around.places.back();
    }
  }

  void moveOntoAxes(Instances& instances) const {
    const int depth = instances.depth();
    const model::Names names = firstOf(counters, depth);
    std::vector<Expr> positions;
    for (int level = 0; level < depth; ++level) {
      const Expr grain = withGivenValues(instances.grains[level], xfor);
      positions.push_back(ir::plus(withGivenValues(instances.offsets[level], xfor),
                                   ir::times(ir::variable(names[level]), grain)));
    }
    // { iteration -> point }. Where it can be undone without the bounds, the indices are simpler.
    isl::map placing = model::AffineReader(names).relation(
        ir::element("", ir::Scalar::Index, positions), poly::universe(depth));
    if (!placing.is_injective()) placing = placing.intersect_domain(instances.points);
    if (!placing.is_injective()) {
      throw InputError({locator(instances.loopAt(0).offsetAt),
                        fmt::format("these offsets put several iterations of nest {} on one point",
                                    instances.body->label),
                        "an offset that cancels an index must bring in another"});
    }
    const isl::pw_multi_aff iteration = placing.reverse().as_pw_multi_aff();
    Values iterations;
    for (int level = 0; level < depth; ++level) {
      iterations[names[level]] = model::toExpr(iteration.at(level), names);
    }
    for (std::vector<Expr>* exprs : {&instances.indices, &instances.offsets}) {
      for (Expr& expr : *exprs) expr = ir::simplify(ir::substitute(expr, iterations));
    }
    instances.points = instances.points.apply(placing).coalesce();
  }

  /// The iterations of one more loop, which stops where its test first fails.
  isl::set within(const isl::set& outer, const Loop& loop, const Values& indices) const {
    const int depth = poly::dimensions(outer) + 1;
    const Expr test = ir::substitute(withoutInequality(loop.test, loop), indices);
    const isl::set reached = poly::addDimensions(outer, 1).intersect(
        poly::nonNegative(poly::variable(depth, depth - 1)));
    const isl::set failing =
        reached.subtract(model::AffineReader(firstOf(counters, depth)).truth(test).value());
    isl::set points = reached.subtract(failing.apply(poly::laterInLast(depth, false))).coalesce();
    if (!poly::isBounded(points)) {
      throw InputError({locator(loop.testAt),
                        fmt::format("the loop over '{}' may never end", loop.index),
                        "test it against a bound in the direction of its step"});
    }
    return points;
  }

  Instances completed(Instances made) const {
    Values indices;
    made.points = poly::universe(0);
    for (int level = 0; level < made.depth(); ++level) {
      const Loop& loop = made.loopAt(level);
      const Expr travelled = ir::times(ir::variable(counters[level]), ir::integer(loop.step));
      indices[loop.index] = made.indices.emplace_back(
          ir::simplify(ir::plus(ir::substitute(loop.start, indices), travelled)));
      made.points = within(made.points, loop, indices);
    }
    for (int level = 0; level < made.depth(); ++level) {
      const Loop& loop = made.loopAt(level);
      ir::visit(loop.offset, [&](const Expr& node) {
        if (node->op != Op::Variable || !xfor.words.contains(node->name) ||
            indices.contains(node->name)) {
          return;
        }
        throw InputError({locator(made.body->labelAt),
                          fmt::format("this statement stands outside the loop over '{}', which its "
                                      "offset at line {} uses",
                                      node->name, locator(loop.offsetAt).line)});
      });
      made.offsets.push_back(ir::simplify(ir::substitute(loop.offset, indices)));
      made.grains.push_back(loop.grain);
    }
    return made;
  }
};

}  // namespace

std::vector<Instances> instancesOf(const Xfor& xfor, const model::Names& counters, bool onAxes,
                                   const Locator& locator) {
  Walker walker{xfor, counters, locator};
  walker.walk(xfor.top, {.points = poly::universe(0)});
  if (onAxes) {
    for (Instances& instances : walker.found) walker.moveOntoAxes(instances);
  }
  return std::move(walker.found);
}

Expr withGivenValues(const Expr& expr, const Xfor& xfor) {
  Values values;
  for (const auto& [number, hole] : xfor.holes) {
    values[ir::holeVariable(number)->name] = ir::integer(hole.given.value());
  }
  return ir::substitute(expr, values);
}

}  // namespace tunectl::xfor
