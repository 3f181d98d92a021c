// for t < n { s = 0; for i { A; s += B } }, where only the last s is kept
//   ->  for t < n - 1 { for i { A } };  s = 0; for i { A_last; s += B }

#include "compiler/transform/rewrites/loop_parts.h"

namespace tunectl::transform {
namespace {

/// A call may set errno, and so is never idle.
bool isIdle(const Stmt& stmt, const NameSet& unneeded) {
  const auto isCall = [](const Expr& node) {
    return node->op == Op::Call && !node->name.starts_with("__builtin_fabs");
  };
  return stmt.kind == Stmt::Kind::Assign && stmt.target->op == Op::Element &&
         unneeded.contains(stmt.target->name) && !anyOf(stmt.value, isCall);
}

Block withoutIdle(Block code, const NameSet& unneeded) {
  std::erase_if(code, [&](const Stmt& stmt) { return isIdle(stmt, unneeded); });
  for (Stmt& stmt : code) {
    stmt.body = withoutIdle(stmt.body, unneeded);
    stmt.otherwise = withoutIdle(stmt.otherwise, unneeded);
  }
  return code;
}

/// The scalars, each with a copy for every iteration, that these statements name only to assign
/// others of their kind.
NameSet unneededBy(const Scop& scop, const std::vector<int>& statements) {
  NameSet unneeded;
  for (const Array& array : scop.arrays) {
    if (array.origin == Array::Origin::Privatized) unneeded.insert(array.name);
  }
  for (size_t known = 0; std::exchange(known, unneeded.size()) != unneeded.size();) {
    for (const int index : statements) {
      visitExpressions(withoutIdle(scop.statements[index].code, unneeded), [&](const Expr& node) {
        if (node->op == Op::Element) unneeded.erase(node->name);
      });
    }
  }
  return unneeded;
}

void apply(const Prune& step, Plan& plan) {
  const LoopRef loop = findLoop(plan, step.loop);
  if (loop.depth() > 1) refuse("the loop must be an outermost one");
  isl::set values = poly::empty(1);
  for (const auto& [index, row] : loop.loop().rows)
    values = values.unite(plan.statement(index).domain.apply(row.value.as_map()));
  const isl::set last = values.coalesce().lexmax();

  Scop scop = *plan.scop;
  const isl::aff& value = loop.loop().rows.at(loop.statement).value;
  const isl::set early =
      last.apply(poly::laterInLast(1, true).reverse())
          .apply(poly::variable(1, 0).scale(poly::coefficient(value, 0)).as_map());
  cutLoop(scop, loop, "last", [&](const Statement& statement) {
    return poly::addDimensions(early, statement.depth() - 1);
  });
  const std::vector<int> earlier =
      filtered(statementsOf(loop.loop()), [&](int index) { return everRuns(scop, index); });
  const NameSet unneeded = unneededBy(scop, earlier);
  const auto isDropped = [&](const Stmt& stmt) { return isIdle(stmt, unneeded); };
  const auto hasEffect = [](const Stmt& stmt) {
    return (stmt.target && stmt.target->op == Op::Element) || stmt.kind == Stmt::Kind::While ||
           (stmt.value && hasOp(stmt.value, Op::Call));
  };
  bool dropsAny = false;
  for (const int index : earlier) {
    Statement& statement = scop.statements[index];
    if (!hasStatement(statement.code, isDropped)) continue;
    dropsAny = true;
    statement.code = withoutIdle(statement.code, unneeded);
    if (!hasStatement(statement.code, hasEffect)) statement.domain = poly::empty(statement.depth());
    statement.accesses = accessesOf(statement);
  }
  if (!dropsAny) refuse("all that the loop computes is needed");
  dropIdleStatements(scop);
  adopt(plan, std::move(scop));
}

}  // namespace

const Definition<Prune> Prune::kDefinition(Phase::Rewrite, "prune(S0.t)", apply,
                                           operand(&Prune::loop));

}  // namespace tunectl::transform
