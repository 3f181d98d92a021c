// Rewrites that cut a statement's instances into parts, each a statement of its own.

#include <algorithm>

#include "compiler/ir/linear.h"
#include "compiler/model/affine.h"
#include "compiler/model/program.h"
#include "compiler/transform/rewrite.h"
#include "compiler/transform/steps.h"

namespace tunectl::transform {
namespace {

using ir::Expr;
using ir::Op;
using model::Statement;

/// A recipe serves all sizes, so the common case is judged at this value of every one.
constexpr int64_t kTypicalSize = 1000;
constexpr double kCommonShare = 0.55;

/// Settles each choice that depends on the iterators the way that most instances do.
class Interior {
 public:
  explicit Interior(const Statement& statement)
      : reader_(statement.iterators), domain_(statement.domain) {}

  const isl::set& domain() const { return domain_; }

  ir::Block settle(const ir::Block& code) {
    ir::Block result;
    for (ir::Stmt stmt : code) {
      if (stmt.target) stmt.target = settle(stmt.target);
      if (stmt.value) stmt.value = settle(stmt.value);
      const auto taken = stmt.kind == ir::Stmt::Kind::If ? decide(stmt.value) : std::nullopt;
      if (taken) {
        ir::append(result, settle(*taken ? stmt.body : stmt.otherwise));
        continue;
      }
      stmt.body = settle(stmt.body);
      stmt.otherwise = settle(stmt.otherwise);
      result.push_back(std::move(stmt));
    }
    return result;
  }

 private:
  Expr settle(const Expr& expr) {
    const Expr node = ir::mapOperands(expr, [&](const Expr& operand) { return settle(operand); });
    const auto& operands = node->operands;
    if (node->op == Op::Select) {
      const auto taken = decide(operands[0]);
      return taken ? operands[*taken ? 1 : 2] : node;
    }
    if (node->op == Op::Min || node->op == Op::Max) {
      const Op order = node->op == Op::Min ? Op::LessEqual : Op::GreaterEqual;
      const auto taken = decide(ir::binary(order, operands[0], operands[1]));
      return taken ? operands[*taken ? 0 : 1] : node;
    }
    const bool wraps = node->op == Op::Remainder || node->op == Op::Modulo;
    if (!wraps || node->type != ir::Scalar::Index) return node;
    for (const Expr& rest : {operands[0], ir::binary(Op::Subtract, operands[0], operands[1])}) {
      const auto where =
          reader_.truth(ir::binary(Op::And, ir::binary(Op::GreaterEqual, rest, ir::integer(0)),
                                   ir::binary(Op::Less, rest, operands[1])));
      if (where && operands[1]->op == Op::Integer && narrow(*where)) return rest;
    }
    return node;
  }

  std::optional<bool> decide(const Expr& condition) {
    const auto where = reader_.truth(condition);
    // A test of sizes alone, such as a mode switch, has no common case.
    if (!where || where->is_equal(
                      poly::addDimensions(poly::keepFirst(*where, 0), poly::dimensions(*where)))) {
      return std::nullopt;
    }
    if (narrow(*where)) return true;
    return narrow(where->complement()) ? std::optional(false) : std::nullopt;
  }

  bool narrow(const isl::set& where) {
    const isl::set inside = domain_.intersect(where).coalesce();
    // A pattern such as every third element is no interior.
    if (inside.n_basic_set() > domain_.n_basic_set() ||
        (inside.involves_locals() && !domain_.involves_locals()) ||
        volume(inside) <= kCommonShare * volume(domain_)) {
      return false;
    }
    domain_ = inside;
    return true;
  }

  static double volume(isl::set set) {
    for (const std::string& name : poly::parameterNames(set))
      set = poly::fixParameter(set, name, kTypicalSize);
    return model::estimateVolume(set);
  }

  model::AffineReader reader_;
  isl::set domain_;
};

}  // namespace

void split(const Operands& operands) {
  const int index = operands.subject();
  const Statement& whole = operands.statementAt(index);
  if (operands.arguments().size() != 1) operands.fail("expected one sum");
  const Argument& sum = operands.arguments()[0];
  ir::Linear linear{{}, sum.constant};
  const auto sizes = poly::parameterNames(whole.domain);
  for (const Term& term : sum.terms) {
    if (std::ranges::count(whole.iterators, term.word) + std::ranges::count(sizes, term.word) == 0)
      operands.fail(whole.name + " has no iterator or bound '" + term.word + "'");
    linear.add(ir::linearize(ir::variable(term.word)), term.factor);
  }

  model::Scop scop = *operands.plan.scop;
  int last = -1;
  for (const auto& [op, suffix] :
       {std::pair(Op::Less, ""), std::pair(Op::Equal, "eq"), std::pair(Op::Greater, "gt")}) {
    Statement part = whole;
    part.domain =
        whole.domain.intersect(*model::AffineReader(whole.iterators)
                                    .truth(ir::binary(op, linear.toExpr(), ir::integer(0))));
    if (part.domain.is_empty()) continue;
    if (last < 0) {
      part.accesses = model::accessesOf(part);
      scop.statements[last = index] = std::move(part);
    } else {
      addSibling(scop, last, Side::After, std::move(part), suffix);
      last = static_cast<int>(scop.statements.size()) - 1;
    }
  }
  if (last == index) operands.fail("all of " + whole.name + " lies on one side");
  adopt(operands.plan, std::move(scop));
}

void peel(const Operands& operands) {
  const int index = operands.statement(operands.word(operands.positional(1, 1)[0]));
  model::Scop scop = *operands.plan.scop;
  Statement border = scop.statements[index];
  Interior interior(border);
  Statement& inside = scop.statements[index];
  inside.code = interior.settle(border.code);
  inside.domain = interior.domain();
  inside.accesses = model::accessesOf(inside);
  border.domain = border.domain.subtract(inside.domain).coalesce();
  if (border.domain.is_empty()) operands.fail(border.name + " does nothing else at its borders");
  addSibling(scop, index, Side::After, std::move(border), "border");
  adopt(operands.plan, std::move(scop));
}

}  // namespace tunectl::transform
