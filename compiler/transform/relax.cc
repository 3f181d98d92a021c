// Rewrites that change which operations compute a value. On floating point they need --fp relaxed.

#include "compiler/ir/folds.h"
#include "compiler/transform/rewrite.h"
#include "compiler/transform/steps.h"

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
void rewriteEach(const Operands& operands, const std::function<void(model::Statement&)>& change) {
  model::Scop scop = *operands.plan.scop;
  for (const Argument& argument : operands.positional(1, SIZE_MAX)) {
    model::Statement& statement = scop.statements[operands.statement(operands.word(argument))];
    change(statement);
    statement.accesses = model::accessesOf(statement);
  }
  adopt(operands.plan, std::move(scop));
}

}  // namespace

void reassociate(const Operands& operands) {
  rewriteEach(operands, [&](model::Statement& statement) {
    Folds folds{operands.plan.scop->relaxed};
    folds.mark(statement.code);
    if (folds.marked > 0) return;
    operands.fail(statement.name + (folds.refused > 0
                                        ? " would round differently, which needs --fp relaxed"
                                        : " accumulates no sum, product, minimum or maximum"));
  });
}

void reciprocal(const Operands& operands) {
  if (!operands.plan.scop->relaxed) operands.fail("it rounds differently, and needs --fp relaxed");
  rewriteEach(operands, [&](model::Statement& statement) {
    bool found = false;
    const auto invert = [&](const Expr& node) {
      if (node->op != Op::Divide || ir::isInteger(node->type) || node->type > ir::Scalar::Double)
        return node;
      const Expr& divisor = node->operands[1];
      const bool varies = ir::anyOf(divisor, [&](const Expr& part) {
        return part->op == Op::Variable && !statement.iterators.empty() &&
               (part->name == statement.iterators.back() ||
                part->name.find('#') != std::string::npos);
      });
      if (varies) return node;
      found = true;
      const Expr one = ir::cast(node->type, ir::integer(1, ir::Scalar::Int));
      return ir::binary(Op::Multiply, node->operands[0], ir::binary(Op::Divide, one, divisor));
    };
    statement.code = ir::mapExpressions(
        statement.code, [&](const Expr& expr) { return ir::rewrite(expr, invert); });
    if (!found) operands.fail(statement.name + " divides by nothing that its loop leaves alone");
  });
}

}  // namespace tunectl::transform
