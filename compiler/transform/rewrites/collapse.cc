// for i { for c < 3 { y[i][c] = x[i + 1][c] } }  ->  for i { y[i] = x[i + 3] }

#include <algorithm>

#include "compiler/ir/linear.h"
#include "compiler/transform/operands.h"
#include "compiler/transform/rewrites/rewrite.h"

namespace tunectl::transform {
namespace {

using ir::Expr;
using ir::Op;
using model::Schedule;

constexpr int64_t kLongestInnerLoop = 1024;

/// `outer` is the place of the outer loop's iterator. The inner loop's follows it.
void mergeIterators(model::Statement& statement, int outer, Span span) {
  const int depth = statement.depth();
  std::vector<isl::aff> merged;
  for (int i = 0; i < depth; ++i) {
    if (i != outer + 1) merged.push_back(poly::variable(depth, i));
  }
  merged[outer] = merged[outer].scale(span.count).add(poly::variable(depth, outer + 1));
  merged[outer] = merged[outer].add_constant(-span.first);
  const isl::set points = statement.domain.apply(poly::tuple(depth, merged).as_map()).coalesce();
  const isl::set plain = poly::withoutFloors(points);
  statement.domain = plain.is_equal(points) ? plain : points;

  const Expr counter = ir::variable(statement.iterators[outer]);
  const Expr row = ir::binary(Op::FloorDivide, counter, ir::integer(span.count));
  ir::Linear column = ir::linearize(counter);
  column.add(ir::linearize(row), -span.count);
  column.constant = span.first;
  const std::map<std::string, Expr> values = {{statement.iterators[outer], row},
                                              {statement.iterators[outer + 1], column.toExpr()}};
  const auto restate = [&](const Expr& expr) { return ir::simplify(ir::substitute(expr, values)); };
  statement.code = ir::mapExpressions(statement.code, restate);
  if (statement.lap)
    statement.lap = {restate(statement.lap->before), restate(statement.lap->total)};
  statement.iterators.erase(statement.iterators.begin() + outer + 1);
}

/// Joins the last two subscripts of each array whose rows have just that many elements.
void flattenArrays(model::Scop& scop, int64_t count) {
  for (ir::Array& array : scop.arrays) {
    const size_t rank = array.strides.size();
    if (rank < 2 || array.isTemporary || !array.strides[rank - 2] ||
        !ir::isConstant(array.strides[rank - 1], 1) ||
        !ir::isConstant(array.strides[rank - 2], count)) {
      continue;
    }
    array.strides.erase(array.strides.end() - 2);
    for (model::Statement& statement : scop.statements) {
      replaceArray(statement, array.name, [&](const Expr& element) {
        std::vector<Expr> subscripts = element->operands;
        const Expr start = ir::binary(Op::Multiply, subscripts[rank - 2], ir::integer(count));
        subscripts[rank - 2] = ir::simplify(ir::binary(Op::Add, start, subscripts.back()));
        subscripts.pop_back();
        return ir::element(array.name, element->type, subscripts);
      });
    }
  }
}

/// Drops the inner loop's iterator from the rows of a node and of all loops inside it.
void dropIterator(Schedule& node, const std::vector<int>& statements, const model::Scop& scop,
                  int outer) {
  for (auto& [index, row] : node.rows) {
    if (std::ranges::count(statements, index) == 0) continue;
    const int depth = scop.statements[index].depth();
    std::vector<isl::aff> old;
    for (int i = 0; i < depth; ++i) old.push_back(poly::variable(depth, i));
    old.insert(old.begin() + outer + 1, poly::constant(depth, 0));
    row.value = row.value.pullback(poly::tuple(depth, old));
  }
  for (Schedule& child : node.children) dropIterator(child, statements, scop, outer);
}

void spell(Spelling& spelling, Collapse& step) { spelling.operand(step.loop); }

void apply(const Collapse& step, model::Plan& plan) {
  const LoopRef inner = findLoop(plan, step.loop);
  if (inner.depth() < 2 || inner.parent().children.size() != 1) {
    refuse("the loop must be all that another loop holds");
  }
  const int outer = inner.depth() - 2;
  for (const auto& [index, row] : inner.loop().rows) {
    const model::Statement& statement = statementAt(plan, index);
    const int depth = statement.depth();
    if (depth < outer + 2 || !poly::same(row.value, poly::variable(depth, outer + 1)) ||
        !poly::same(inner.parent().rows.at(index).value, poly::variable(depth, outer))) {
      refuse("both loops must count upwards");
    }
  }
  const std::optional<Span> span = constantSpan(plan, inner.loop());
  if (!span || span->count > kLongestInnerLoop)
    refuse("the loop needs constant bounds, and at most 1024 iterations");

  const std::vector<int> statements = model::statementsOf(inner.loop());
  model::Scop scop = *plan.scop;
  for (const int index : statements) mergeIterators(scop.statements[index], outer, *span);
  Schedule& kept = *model::loopsAround(scop.original, inner.statement)[outer];
  kept.children = std::vector(kept.children[0].children);
  dropIterator(scop.original, statements, scop, outer);
  flattenArrays(scop, span->count);
  for (const int index : statements) {
    scop.statements[index].accesses = model::accessesOf(scop.statements[index]);
  }
  adopt(plan, std::move(scop));
}

}  // namespace

const Definition<Collapse> Collapse::kDefinition = {
    {"collapse", Phase::Rewrite, "collapse(S0.j)"}, spell, apply};

}  // namespace tunectl::transform
