#include "compiler/frontend/finish/passes.h"

#include <algorithm>

#include "compiler/frontend/finish/strides.h"
#include "compiler/frontend/values/bounds.h"

namespace tunectl::frontend {
namespace {

using ir::Control;
using ir::Expr;
using ir::Op;

std::optional<Polynomial> tripsOf(const Control& loop) {
  const bool isPlain = loop.step == 1 && Polynomial(loop.start).isZero() &&
                       loop.exitValueTo.empty() && loop.condition->op == Op::Less &&
                       ir::same(loop.condition->operands[0], ir::variable(loop.name));
  if (!isPlain || !isInvariant(loop.condition->operands[1])) return std::nullopt;
  return Polynomial(loop.condition->operands[1]);
}

/// The length of the rows that each flat loop covers.
std::map<const Control*, Polynomial> findRows(const Body& body) {
  std::map<const Control*, Polynomial> rows;
  const auto consider = [&](const Subscript& part, const Polynomial& width) {
    for (const Control* loop : part.access->loops) {
      const auto trips = tripsOf(*loop);
      const auto step = part.value.dividedBy(Polynomial(ir::variable(loop->name))).first.constant();
      const auto length = trips && step > 0 ? width.over(*step) : std::nullopt;
      const auto count = length ? trips->over(*length) : std::nullopt;
      if (count && *count != 1 && *length != 1 && !isNegative(*count))
        rows.try_emplace(loop, *length);
    }
  };
  for (const auto& [array, accesses] : accessesIn(body)) {
    for (size_t i = 0; i < accesses[0].element->operands.size(); ++i) {
      const std::vector<Level> levels = levelsOf(subscriptsAt(accesses, i));
      for (size_t k = 1; k < levels.size(); ++k) {
        const auto width = levels[k - 1].stride.over(levels[k].stride);
        if (!width) continue;
        for (const Subscript& part : levels[k].parts) consider(part, *width);
      }
    }
  }
  return rows;
}

void nest(Control& loop, const Polynomial& length, Symbols& symbols) {
  const Expr bound = loop.condition->operands[1];
  const Expr width = length.toExpr();
  symbols.require(ir::binary(Op::Greater, width, ir::integer(0)), "the rows are empty");
  const std::string shown = shownNameOf(loop.name);
  const Expr row = ir::variable(makeName(kIteratorSigil, "row " + loop.name, shown + "_row"));
  const Expr column = ir::variable(makeName(kIteratorSigil, "column " + loop.name, shown));
  replaceExpressions(loop.body, [&](const Expr& expr) {
    return ir::substitute(expr, {{loop.name, plus(times(row, width), column)}});
  });
  Control inner{.kind = Control::Kind::Loop,
                .name = column->name,
                .location = loop.location,
                .start = ir::integer(0),
                .condition = ir::binary(Op::Less, column, width),
                .body = std::move(loop.body)};
  const Expr count = Polynomial(bound).over(length)->toExpr();
  loop.name = row->name;
  loop.condition = ir::binary(Op::Less, row, assuming(count, assumptionsOf(bound)));
  loop.body = {std::move(inner)};
}

/// A product of an iterator and a symbol may stand in a subscript, but not in a bound.
bool isTestedInside(const Control& loop) {
  bool tested = false;
  forEachControl(loop.body, [&](const Control& inner) {
    for (const Expr& expr : {inner.start, inner.condition}) {
      tested = tested || (expr && ir::mentions(expr, loop.name));
    }
  });
  forEachNode(loop.body, [&](const Expr& node) {
    tested = tested || (node->op == Op::Within && ir::mentions(node, loop.name));
  });
  return tested;
}

}  // namespace

void nestFlatLoops(Body& body, Symbols& symbols) {
  constexpr int kMostRounds = 64;
  for (int round = 0; round < kMostRounds; ++round) {
    const auto rows = findRows(body);
    Control* flat = nullptr;
    forEachControl(body, [&](Control& control) {
      if (!flat && rows.contains(&control) && !isTestedInside(control)) flat = &control;
    });
    if (!flat) return;
    nest(*flat, rows.at(flat), symbols);
  }
}

}  // namespace tunectl::frontend
