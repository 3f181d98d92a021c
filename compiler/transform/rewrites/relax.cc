// Rewrites that change which operations compute a value. On floating point they need --fp relaxed.

#include "compiler/ir/folds.h"
#include "compiler/transform/operands.h"
#include "compiler/transform/rewrites/rewrite.h"

namespace tunectl::transform {
namespace {

using ir::Expr;
using ir::Op;

struct Folds {
  bool relaxed;
  int marked = 0;
  int refused = 0;

  void mark(ir::Block& code) {
    for (ir::Stmt& stmt : code) {
      const auto fold = ir::asFold(stmt);
      if (fold && (relaxed || ir::isInteger(fold->target->type))) {
        stmt = *fold;
        ++marked;
        continue;
      }
      refused += fold ? 1 : 0;
      mark(stmt.body);
      mark(stmt.otherwise);
    }
  }
};

/// Gives each statement that the step names new code.
void rewriteEach(model::Plan& plan, const std::vector<std::string>& names,
                 const std::function<void(model::Statement&)>& change) {
  model::Scop scop = *plan.scop;
  for (const std::string& name : names) {
    model::Statement& statement = scop.statements[findStatement(plan, name)];
    change(statement);
    statement.accesses = model::accessesOf(statement);
  }
  adopt(plan, std::move(scop));
}

void spell(Spelling& spelling, Reassociate& step) { spelling.operands(step.statements); }

void apply(const Reassociate& step, model::Plan& plan) {
  rewriteEach(plan, step.statements, [&](model::Statement& statement) {
    Folds folds{plan.scop->relaxed};
    folds.mark(statement.code);
    if (folds.marked > 0) return;
    refuse(statement.name + (folds.refused > 0
                                 ? " would round differently, which needs --fp relaxed"
                                 : " accumulates no sum, product, minimum or maximum"));
  });
}

void spell(Spelling& spelling, Reciprocal& step) { spelling.operands(step.statements); }

void apply(const Reciprocal& step, model::Plan& plan) {
  if (!plan.scop->relaxed) refuse("it rounds differently, and needs --fp relaxed");
  rewriteEach(plan, step.statements, [&](model::Statement& statement) {
    std::set<std::string> locals;
    ir::visitStatements(statement.code, [&](const ir::Stmt& stmt) {
      if (stmt.target && stmt.target->op == Op::Variable) locals.insert(stmt.target->name);
    });
    bool found = false;
    const auto invert = [&](const Expr& node) {
      if (node->op != Op::Divide || ir::isInteger(node->type) || node->type > ir::Scalar::Double)
        return node;
      const Expr& divisor = node->operands[1];
      const bool varies = ir::anyOf(divisor, [&](const Expr& part) {
        return part->op == Op::Variable && !statement.iterators.empty() &&
               (part->name == statement.iterators.back() || locals.contains(part->name));
      });
      if (varies) return node;
      found = true;
      const Expr one = ir::cast(node->type, ir::integer(1, ir::Scalar::Int));
      return ir::binary(Op::Multiply, node->operands[0], ir::binary(Op::Divide, one, divisor));
    };
    statement.code = ir::mapExpressions(
        statement.code, [&](const Expr& expr) { return ir::rewrite(expr, invert); });
    if (!found) refuse(statement.name + " divides by nothing that its loop leaves alone");
  });
}

}  // namespace

const Definition<Reassociate> Reassociate::kDefinition = {
    {"reassociate", Phase::Rewrite, "reassociate(S0, S1)"}, spell, apply};

const Definition<Reciprocal> Reciprocal::kDefinition = {
    {"reciprocal", Phase::Rewrite, "reciprocal(S0)"}, spell, apply};

}  // namespace tunectl::transform
