#include "compiler/model/to_expr.h"

#include "compiler/ir/linear.h"

namespace tunectl::model {
namespace {

using ir::Expr;
using ir::Op;

Expr comparison(const poly::Constraint& constraint, const Names& names) {
  const ir::Linear whole = ir::linearize(toExpr(constraint.aff, names));
  ir::Linear left;
  ir::Linear right{{}, -whole.constant};
  for (const auto& [term, multiple] : whole.terms) {
    (multiple > 0 ? left : right).terms[term] = std::abs(multiple);
  }
  if (constraint.isEquality) return ir::binary(Op::Equal, left.toExpr(), right.toExpr());
  if (!left.terms.empty()) return ir::binary(Op::GreaterEqual, left.toExpr(), right.toExpr());
  right.constant = 0;
  return ir::binary(Op::LessEqual, right.toExpr(), ir::integer(whole.constant));
}

}  // namespace

Expr toExpr(const isl::aff& aff, const Names& names) {
  const poly::Terms terms = poly::terms(aff);
  ir::Linear sum{{}, terms.constant};
  for (const auto& [name, factor] : terms.parameters) {
    sum.add(ir::linearize(ir::variable(name)), factor);
  }
  for (size_t i = 0; i < terms.variables.size(); ++i) {
    if (terms.variables[i] == 0) continue;
    sum.add(ir::linearize(ir::variable(names.at(i))), terms.variables[i]);
  }
  for (const auto& [inside, factor] : terms.floors) {
    sum.add(ir::linearize(toExpr(inside, names)), factor);
  }
  return ir::binary(Op::FloorDivide, sum.toExpr(), ir::integer(terms.denominator));
}

Expr toExpr(const isl::pw_aff& function, const Names& names, Expr otherwise) {
  const isl::pw_aff simple = function.coalesce();
  const bool total = otherwise != nullptr;
  Expr result = std::move(otherwise);
  simple.foreach_piece([&](const isl::set& where, const isl::multi_aff& piece) {
    const Expr value = toExpr(piece.at(0), names);
    const isl::set test = total ? where : where.gist(simple.domain());
    result = result ? ir::select(toCondition(test, names), value, result) : value;
  });
  return result ? result : ir::integer(0);
}

Expr toCondition(const isl::set& set, const Names& names) {
  Expr any = ir::integer(0);
  for (const isl::basic_set& part : poly::parts(set)) {
    Expr all = ir::integer(1);
    for (const poly::Constraint& constraint : poly::constraints(part)) {
      all = ir::binary(Op::And, all, comparison(constraint, names));
    }
    if (ir::isConstant(all, 1)) return all;
    any = ir::binary(Op::Or, any, all);
  }
  return any;
}

}  // namespace tunectl::model
