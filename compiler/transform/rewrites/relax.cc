// Rewrites that change which operations compute a value. On floating point they need --fp relaxed.

#include "compiler/ir/folds.h"
#include "compiler/transform/rewrites/rewrite.h"

namespace tunectl::transform {
namespace {

struct Folds {
  bool relaxed;
  Block written;
  int marked = 0;
  int refused = 0;

  void mark(Block& code) {
    for (Stmt& stmt : code) {
      const auto fold = ir::asFold(stmt);
      if (fold && (relaxed || keepsBitsInAnyOrder(stmt, written))) {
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
void rewriteEach(Plan& plan, const Names& names, const std::function<void(Statement&)>& change) {
  Scop scop = *plan.scop;
  for (const std::string& name : names) {
    Statement& statement = scop.statements[findStatement(plan, name)];
    change(statement);
    statement.accesses = accessesOf(statement);
  }
  adopt(plan, std::move(scop));
}

/// `fmax` replaces a NaN that a comparison keeps, so the order of the two would show.
void requireOneForm(const Scop& scop) {
  std::map<std::string, bool> usesCalls;
  for (const int index : scop.running()) {
    visitStatements(scop.statements[index].code, [&](const Stmt& stmt) {
      const bool isCall = stmt.fold && stmt.value->op == Op::Call;
      if (stmt.fold && usesCalls.try_emplace(stmt.target->name, isCall).first->second != isCall)
        refuse("'{}' is updated both by a call and otherwise",
               scop.array(stmt.target->name).sourceName());
    });
  }
}

void apply(const Reassociate& step, Plan& plan) {
  rewriteEach(plan, step.statements, [&](Statement& statement) {
    Folds folds{plan.scop->relaxed, statement.code};
    folds.mark(statement.code);
    if (folds.marked > 0) return;
    if (folds.refused > 0)
      refuse("{} would round differently, which needs --fp relaxed", statement.name);
    refuse("{} accumulates no sum, product, minimum or maximum", statement.name);
  });
  if (!plan.scop->relaxed) requireOneForm(*plan.scop);
}

void apply(const Reciprocal& step, Plan& plan) {
  if (!plan.scop->relaxed) refuse("it rounds differently, and needs --fp relaxed");
  rewriteEach(plan, step.statements, [&](Statement& statement) {
    NameSet locals;
    visitStatements(statement.code, [&](const Stmt& stmt) {
      if (stmt.target && stmt.target->op == Op::Variable) locals.insert(stmt.target->name);
    });
    bool found = false;
    const auto invert = [&](const Expr& node) {
      if (node->op != Op::Divide || isInteger(node->type) || node->type > Scalar::Double)
        return node;
      const Expr& divisor = node->operands[1];
      const bool varies = anyOf(divisor, [&](const Expr& part) {
        return part->op == Op::Variable && !statement.iterators.empty() &&
               (part->name == statement.iterators.back() || locals.contains(part->name));
      });
      if (varies) return node;
      found = true;
      const Expr one = ir::number(1, node->type);
      return times(node->operands[0], binary(Op::Divide, one, divisor));
    };
    statement.code = rewrite(statement.code, invert);
    if (!found) refuse("{} divides by nothing that its loop leaves alone", statement.name);
  });
}

}  // namespace

const Definition<Reassociate> Reassociate::kDefinition(Phase::Rewrite, "reassociate(S0, S1)", apply,
                                                       operands(&Reassociate::statements));

const Definition<Reciprocal> Reciprocal::kDefinition(Phase::Rewrite, "reciprocal(S0)", apply,
                                                     operands(&Reciprocal::statements));

}  // namespace tunectl::transform
