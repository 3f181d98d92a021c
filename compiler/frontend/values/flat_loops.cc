#include "compiler/frontend/values/flat_loops.h"

#include <span>

#include "compiler/frontend/values/normal_form.h"

namespace tunectl::frontend {
namespace {

using Loops = std::span<const Nest::Loop>;

bool countsFromZero(const Nest::Loop& loop) {
  return loop.source != nullptr && loop.trips && isInvariant(loop.trips) && loop.step == 1 &&
         Polynomial(loop.start).isZero() && loop.condition->op == Op::Less &&
         ir::same(loop.condition->operands[0], ir::variable(loop.iterator)) &&
         Polynomial(loop.condition->operands[1]) == Polynomial(loop.trips);
}

Polynomial sizeOfAll(Loops loops) {
  Polynomial size = 1;
  for (const Nest::Loop& loop : loops) size = size * Polynomial(loop.trips);
  return size;
}

Polynomial indexThrough(Loops loops) {
  Polynomial index;
  for (const Nest::Loop& loop : loops)
    index = index * Polynomial(loop.trips) + Polynomial::variable(loop.iterator);
  return index;
}

/// The dividend counts through `loops`, which `inner` follow within one loop of the source.
std::optional<Division> divide(Loops loops, Loops inner, const Polynomial& divisor,
                               Lessons& lessons) {
  for (size_t outer = loops.size(); outer-- > 0;) {
    const Loops low = loops.subspan(outer);
    if (sizeOfAll(low) == divisor)
      return Division{indexThrough(loops.first(outer)).toExpr(), indexThrough(low).toExpr()};
    if (sizeOfAll(low).over(divisor) && divisor.over(sizeOfAll(low.subspan(1))))
      lessons.learn(lessons.rowLengths[loops[0].source], (divisor * sizeOfAll(inner)).toExpr());
  }
  return std::nullopt;
}

}  // namespace

std::optional<Division> divideFlatIndex(const Expr& dividend, const Expr& divisor, const Nest& nest,
                                        Lessons& lessons) {
  if (hasAssumption(dividend) || hasAssumption(divisor) || readsMemory(dividend) ||
      isInvariant(dividend))
    return std::nullopt;
  for (Loops rest = nest.loops; !rest.empty(); rest = rest.subspan(1)) {
    const auto isPart = [&](const Nest::Loop& loop) {
      return loop.source == rest[0].source && countsFromZero(loop);
    };
    const Loops parts(rest.begin(), std::ranges::find_if_not(rest, isPart));
    for (size_t count = 1; count <= parts.size(); ++count) {
      if (indexThrough(parts.first(count)) == Polynomial(dividend))
        return divide(parts.first(count), parts.subspan(count), Polynomial(divisor), lessons);
    }
  }
  return std::nullopt;
}

std::vector<Expr> lengthsOfParts(const Nest::Loop& loop, const Lessons& lessons) {
  if (!lessons.rowLengths.contains(loop.source) || !countsFromZero(loop)) return {};
  std::vector<Polynomial> rows;
  for (const Expr& length : lessons.rowLengths.at(loop.source)) rows.emplace_back(length);
  std::ranges::stable_sort(rows, std::greater(), &Polynomial::degree);
  std::vector<Expr> lengths;
  Polynomial rest(loop.trips);
  for (const Polynomial& row : rows) {
    const std::optional<Polynomial> count = rest.over(row);
    if (!count || *count == 1) continue;
    lengths.push_back(count->toExpr());
    rest = row;
  }
  if (!lengths.empty()) lengths.push_back(rest.toExpr());
  return lengths;
}

}  // namespace tunectl::frontend
