#include "compiler/codegen/nest/bounds.h"

namespace tunectl::codegen {
namespace {

void combine(Expr& bound, Op op, const Expr& other) {
  bound = bound ? binary(op, bound, other) : other;
}

/// From the first lane that any part takes to the last. The border of a box has a lane or two in
/// most strips, though its hull has them all.
void narrowToParts(Bounds& lanes, const Nest& loop, const std::vector<Bounds>& parts) {
  Bounds taken;
  for (const Bounds& part : parts) {
    if (!part.first || !part.last) return;
    const Expr runs = logicalAnd(part.condition, atMost(part.first, part.last));
    combine(taken.first, Op::Min, ir::select(runs, part.first, integer(loop.count)));
    combine(taken.last, Op::Max, ir::select(runs, part.last, integer(-1)));
  }
  lanes.first = maxOf(lanes.first, taken.first);
  lanes.last = minOf(lanes.last, taken.last);
}

}  // namespace

Bounds boundsOf(const isl::basic_set& set, const Names& counters) {
  const int count = std::ssize(counters);
  Bounds bounds;
  isl::set outer = poly::universe(count);
  isl::set own = outer;
  for (const isl::aff& aff : poly::inequalities(set)) {
    const int64_t factor = poly::coefficient(aff, count - 1);
    isl::set& side = factor == 0 ? outer : own;
    side = side.intersect(poly::nonNegative(aff));
    if (factor == 0) continue;
    // factor * counter + rest >= 0
    const isl::aff term = poly::variable(count, count - 1).scale(factor);
    const isl::aff rest = isl::pw_aff(aff).sub(isl::pw_aff(term)).as_aff();
    if (factor > 0) {
      const isl::aff roundedUp = rest.neg().add_constant(factor - 1).scale_down(factor);
      combine(bounds.first, Op::Max, model::toExpr(roundedUp, counters));
    } else {
      combine(bounds.last, Op::Min, model::toExpr(rest.scale_down(-factor), counters));
    }
  }
  // What the bounds imply by not crossing needs no test of its own.
  bounds.condition = model::toCondition(outer.gist(own), counters);
  return bounds;
}

std::optional<Range> rangeOf(const Nest& loop, const Names& counters, const isl::set& known) {
  const isl::basic_set context = poly::simpleHull(poly::addDimensions(known, 1));
  std::vector<isl::basic_set> shadows;
  isl::set all = isl::set::empty(context.space());
  for (const Descent& descent : piecesIn(loop)) {
    for (const isl::basic_set& shadow : descent.piece->shadows(static_cast<int>(counters.size()))) {
      const isl::basic_set reachable = poly::intersection(shadow, context);
      if (reachable.is_empty()) continue;
      shadows.push_back(reachable);
      all = all.unite(reachable);
    }
  }
  if (shadows.empty()) return std::nullopt;
  const isl::basic_set hull = shadows.size() == 1 ? shadows[0] : poly::simpleHull(all);
  Bounds bounds = boundsOf(poly::gist(hull, context), counters);
  if (!bounds.first || !bounds.last) {
    // No one constraint holds for all the pieces: take the loosest of their own.
    Bounds loosest;
    for (const isl::basic_set& shadow : shadows) {
      const Bounds own = boundsOf(poly::gist(shadow, context), counters);
      if (!own.first || !own.last) throw InternalError("a loop has no bound");
      combine(loosest.first, Op::Min, own.first);
      combine(loosest.last, Op::Max, own.last);
    }
    if (!bounds.first) bounds.first = loosest.first;
    if (!bounds.last) bounds.last = loosest.last;
  }
  constexpr size_t kMostParts = 12;
  if (loop.role == Role::Lane && shadows.size() > 1 && shadows.size() <= kMostParts) {
    narrowToParts(bounds, loop, mapped(shadows, [&](const isl::basic_set& shadow) {
                    return boundsOf(poly::gist(shadow, context), counters);
                  }));
  }
  return Range{bounds, poly::intersection(hull, context)};
}

}  // namespace tunectl::codegen
