// for i { for c < 3 { y[i][c] = x[i + 1][c] } }  ->  for i { y[i] = x[i + 3] }

#include "compiler/transform/rewrites/loop_parts.h"

namespace tunectl::transform {
namespace {

constexpr int64_t kLongestInnerLoop = 1024;

/// `outer` is the place of the outer loop's iterator. The inner loop's follows it.
void mergeIterators(Statement& statement, int outer, Span span) {
  const int depth = statement.depth();
  std::vector<isl::aff> merged = poly::variables(depth);
  merged[outer] = merged[outer].scale(span.count).add(merged[outer + 1]).add_constant(-span.first);
  merged.erase(merged.begin() + outer + 1);
  const isl::set points = statement.domain.apply(poly::mapping(depth, merged)).coalesce();
  const isl::set plain = poly::withoutFloors(points);
  statement.domain = plain.is_equal(points) ? plain : points;

  const Expr counter = ir::variable(statement.iterators[outer]);
  const Expr row = floorDivide(counter, span.count);
  ir::Linear column = linearize(counter);
  column.add(linearize(row), -span.count);
  column.constant = span.first;
  const std::map<std::string, Expr> values = {{statement.iterators[outer], row},
                                              {statement.iterators[outer + 1], column.toExpr()}};
  substituteIterators(statement, values);
  statement.iterators.erase(statement.iterators.begin() + outer + 1);
}

/// Joins the last two subscripts of each array whose rows have just that many elements.
void flattenArrays(Scop& scop, int64_t count) {
  for (Array& array : scop.arrays) {
    const size_t rank = array.strides.size();
    if (rank < 2 || array.isTemporary || !array.strides[rank - 2] ||
        !isConstant(array.strides[rank - 1], 1) || !isConstant(array.strides[rank - 2], count)) {
      continue;
    }
    array.strides.erase(array.strides.end() - 2);
    for (Statement& statement : scop.statements) {
      replaceArray(statement, array.name, [&](const Expr& element) {
        std::vector<Expr> subscripts = element->operands;
        const Expr start = times(subscripts[rank - 2], count);
        subscripts[rank - 2] = simplify(plus(start, subscripts.back()));
        subscripts.pop_back();
        return ir::element(array.name, element->type, subscripts);
      });
    }
  }
}

void apply(const Collapse& step, Plan& plan) {
  const LoopRef inner = findLoop(plan, step.loop);
  if (inner.depth() < 2 || inner.parent().children.size() != 1) {
    refuse("the loop must be all that another loop holds");
  }
  const int outer = inner.depth() - 2;
  for (const auto& [index, row] : inner.loop().rows) {
    const Statement& statement = plan.statement(index);
    const int depth = statement.depth();
    if (depth < outer + 2 || !poly::same(row.value, poly::variable(depth, outer + 1)) ||
        !poly::same(inner.parent().rows.at(index).value, poly::variable(depth, outer))) {
      refuse("both loops must count upwards");
    }
  }
  const std::optional<Span> span = constantSpan(plan, inner.loop());
  if (!span || span->count > kLongestInnerLoop)
    refuse("the loop needs constant bounds, and at most 1024 iterations");

  const std::vector<int> statements = statementsOf(inner.loop());
  Scop scop = *plan.scop;
  for (const int index : statements) mergeIterators(scop.statements[index], outer, *span);
  Schedule& kept = *loopsAround(scop.original, inner.statement)[outer];
  kept.children = std::vector(kept.children[0].children);
  dropIterator(scop.original, statements, scop, outer + 1);
  flattenArrays(scop, span->count);
  for (const int index : statements) {
    scop.statements[index].accesses = accessesOf(scop.statements[index]);
  }
  adopt(plan, std::move(scop));
}

}  // namespace

const Definition<Collapse> Collapse::kDefinition(Phase::Rewrite, "collapse(S0.j)", apply,
                                                 operand(&Collapse::loop));

}  // namespace tunectl::transform
