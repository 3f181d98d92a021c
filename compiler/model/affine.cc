#include "compiler/model/affine.h"

#include "compiler/ir/linear.h"

namespace tunectl::model {
namespace {

/// The guard keeps sizes far below this, so that larger bounds need no test.
constexpr int64_t kUnreachable = int64_t{1} << 62;

std::optional<int64_t> constantOf(const Expr& expr) { return ir::evaluate(expr, {}); }

/// A bound on an Index that depends on data. The front end writes a Min or a Max of data only with
/// a bound that it has proved, which thus says nothing about the other side.
std::optional<isl::pw_aff> limitOf(const AffineReader& reader, const Expr& expr, bool isUpper) {
  if (expr->type != Scalar::Index) return std::nullopt;
  if (auto exact = reader.value(expr)) return exact;
  const auto& operands = expr->operands;
  const auto limit = [&](size_t i, bool flips) {
    return limitOf(reader, operands[i], isUpper != flips);
  };
  switch (expr->op) {
    case Op::Within: return limit(0, false);
    case Op::Negate: {
      const auto inside = limit(0, true);
      return inside ? std::optional(inside->neg()) : std::nullopt;
    }
    case Op::Add:
    case Op::Subtract: {
      const auto left = limit(0, false);
      const auto right = limit(1, expr->op == Op::Subtract);
      if (!left || !right) return std::nullopt;
      return expr->op == Op::Add ? left->add(*right) : left->sub(*right);
    }
    case Op::Multiply: {
      const size_t scaled = constantOf(operands[0]) ? 1 : 0;
      const auto factor = constantOf(operands[1 - scaled]);
      const auto inside = factor ? limit(scaled, *factor < 0) : std::nullopt;
      return inside ? std::optional(inside->scale(*factor)) : std::nullopt;
    }
    case Op::Min:
    case Op::Max: {
      const size_t data = reader.value(operands[0]) ? 1 : 0;
      return limit((expr->op == Op::Min) == isUpper ? 1 - data : data, false);
    }
    default: return std::nullopt;
  }
}

/// The points at which the bounds of a subscript from data break its assumption. Nothing if it has
/// no bounds, or if they break it at any size, so that a guard that tested them would never pass.
std::optional<isl::set> spillsOf(const AffineReader& reader, const Expr& assumed) {
  const auto least = limitOf(reader, assumed, false);
  const auto most = limitOf(reader, assumed, true);
  const auto first = reader.value(assumed->operands[1]);
  const auto last = reader.value(assumed->operands[2]);
  if (!least || !most || !first || !last) return std::nullopt;
  const isl::set reached = least->le_set(*most);
  const isl::set spills = reached.intersect(least->lt_set(*first).unite(most->gt_set(*last)));
  return !reached.is_empty() && reached.is_subset(spills) ? std::nullopt : std::optional(spills);
}

Expr comparison(const poly::Constraint& constraint, const Names& names) {
  const ir::Linear whole = linearize(toExpr(constraint.aff, names));
  ir::Linear left;
  ir::Linear right{{}, -whole.constant};
  for (const auto& [term, multiple] : whole.terms) {
    (multiple > 0 ? left : right).terms[term] = std::abs(multiple);
  }
  if (constraint.isEquality) return binary(Op::Equal, left.toExpr(), right.toExpr());
  if (!left.terms.empty()) return atLeast(left.toExpr(), right.toExpr());
  right.constant = 0;
  return atMost(right.toExpr(), integer(whole.constant));
}

}  // namespace

Expr toExpr(const isl::aff& aff, const Names& names) {
  const poly::Terms terms = poly::terms(aff);
  ir::Linear sum{{}, terms.constant};
  for (const auto& [name, factor] : terms.parameters) {
    sum.add(linearize(ir::variable(name)), factor);
  }
  for (size_t i = 0; i < terms.variables.size(); ++i) {
    if (terms.variables[i] == 0) continue;
    sum.add(linearize(ir::variable(names.at(i))), terms.variables[i]);
  }
  for (const auto& [inside, factor] : terms.floors) {
    sum.add(linearize(toExpr(inside, names)), factor);
  }
  return floorDivide(sum.toExpr(), terms.denominator);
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
  return result ? result : integer(0);
}

isl::set runFrom(const isl::aff& first, int64_t count, int dimension) {
  const isl::pw_aff own = poly::variable(poly::dimensions(first), dimension);
  return own.ge_set(first).intersect(own.lt_set(first.add_constant(count)));
}

Expr toCondition(const isl::set& set, const Names& names) {
  Expr any = integer(0);
  for (const isl::basic_set& part : poly::parts(set)) {
    Expr all = integer(1);
    for (const poly::Constraint& constraint : poly::constraints(part)) {
      all = logicalAnd(all, comparison(constraint, names));
    }
    if (isConstant(all, 1)) return all;
    any = logicalOr(any, all);
  }
  return any;
}

std::optional<isl::pw_aff> AffineReader::value(const Expr& expr) const {
  if (expr->type != Scalar::Index) return std::nullopt;
  const auto& operands = expr->operands;
  switch (expr->op) {
    case Op::Integer: return poly::constant(rank(), expr->value);
    case Op::Variable: {
      const int position = indexOf(names_, expr->name);
      return position < rank() ? poly::variable(rank(), position)
                               : poly::parameter(rank(), expr->name);
    }
    case Op::Within: return value(operands[0]);
    case Op::Negate: {
      const auto inside = value(operands[0]);
      return inside ? std::optional(inside->neg()) : std::nullopt;
    }
    case Op::Select: {
      const auto where = truth(operands[0]);
      const auto whenTrue = value(operands[1]);
      const auto whenFalse = value(operands[2]);
      if (!where || !whenTrue || !whenFalse) return std::nullopt;
      return whenTrue->intersect_domain(*where).union_add(whenFalse->subtract_domain(*where));
    }
    default: break;
  }
  if (!isTruthValue(expr->op)) return arithmetic(expr);
  const auto where = truth(expr);
  return where ? std::optional(where->indicator_function()) : std::nullopt;
}

std::optional<isl::pw_aff> AffineReader::arithmetic(const Expr& expr) const {
  if (expr->operands.size() != 2) return std::nullopt;
  const auto left = value(expr->operands[0]);
  const auto right = value(expr->operands[1]);
  if (!left || !right) return std::nullopt;
  const auto rightConstant = constantOf(expr->operands[1]);
  switch (expr->op) {
    case Op::Add: return left->add(*right);
    case Op::Subtract: return left->sub(*right);
    case Op::Min: return left->min(*right);
    case Op::Max: return left->max(*right);
    case Op::Multiply:
      if (rightConstant) return left->scale(*rightConstant);
      if (const auto factor = constantOf(expr->operands[0])) return right->scale(*factor);
      return std::nullopt;
    default: break;
  }
  if (!rightConstant || *rightConstant <= 0) return std::nullopt;
  const isl::pw_aff divisor = poly::constant(rank(), *rightConstant);
  switch (expr->op) {
    case Op::Divide: return left->tdiv_q(divisor);
    case Op::Remainder: return left->tdiv_r(divisor);
    case Op::FloorDivide: return left->scale_down(*rightConstant).floor();
    case Op::Modulo: return left->mod(*rightConstant);
    default: return std::nullopt;
  }
}

std::optional<isl::set> AffineReader::truth(const Expr& expr) const {
  if (expr->type != Scalar::Index) return std::nullopt;
  const auto& operands = expr->operands;
  if (expr->op == Op::Not) {
    const auto inside = truth(operands[0]);
    return inside ? std::optional(inside->complement()) : std::nullopt;
  }
  if (expr->op == Op::And || expr->op == Op::Or) {
    const auto left = truth(operands[0]);
    const auto right = truth(operands[1]);
    if (!left || !right) return std::nullopt;
    return (expr->op == Op::And ? left->intersect(*right) : left->unite(*right)).coalesce();
  }
  const bool compares = isComparison(expr->op);
  const auto left = value(compares ? operands[0] : expr);
  const auto right = value(compares ? operands[1] : integer(0));
  if (!left || !right) return std::nullopt;
  switch (expr->op) {
    case Op::Less: return left->lt_set(*right).coalesce();
    case Op::LessEqual: return left->le_set(*right).coalesce();
    case Op::Greater: return left->gt_set(*right).coalesce();
    case Op::GreaterEqual: return left->ge_set(*right).coalesce();
    case Op::Equal: return left->eq_set(*right).coalesce();
    default: return left->ne_set(*right).coalesce();
  }
}

isl::map AffineReader::irregular(const Expr& subscript) const {
  const auto least = limitOf(*this, subscript, false);
  const auto most = limitOf(*this, subscript, true);
  if (least && most) {
    const isl::map onwards = poly::laterInLast(1, false);
    return least->as_map().apply_range(onwards).intersect(
        most->as_map().apply_range(onwards.reverse()));
  }
  Expr source = subscript;
  while (source->op == Op::Cast && isInteger(source->operands[0]->type) &&
         sizeOf(source->operands[0]->type) < sizeOf(source->type)) {
    source = source->operands[0];
    if (!isUnsigned(source->type) && sizeOf(source->type) <= 2) break;
  }
  const isl::map any = poly::anyValue(rank());
  if (!isUnsigned(source->type) || sizeOf(source->type) > 2) return any;
  const isl::aff reached = poly::variable(1, 0);
  const int64_t highest = (int64_t{1} << (8 * sizeOf(source->type))) - 1;
  return any.intersect_range(
      poly::nonNegative(reached).intersect(reached.le_set(poly::constant(1, highest))));
}

isl::map AffineReader::relation(const Expr& element, const isl::set& domain) const {
  const auto& subscripts = element->operands;
  // An assumption on unbounded data cannot be tested, so that subscript may spill into any other
  // row.
  const bool spills = std::ranges::any_of(subscripts, [&](const Expr& subscript) {
    return subscript->op == Op::Within && !value(subscript) && !spillsOf(*this, subscript);
  });
  isl::set pairs = domain;
  for (const Expr& subscript : subscripts) {
    const auto function = value(subscript);
    const isl::map one = spills     ? poly::anyValue(rank())
                         : function ? function->as_map()
                                    : irregular(subscript);
    pairs = poly::flatten(poly::splitAfter(pairs, rank()).range_product(one).flatten_range());
  }
  return poly::splitAfter(pairs, rank()).coalesce();
}

isl::set AffineReader::narrowed(const isl::set& where, const Expr& test, bool holds) const {
  if (const auto exact = truth(test))
    return holds ? where.intersect(*exact) : where.subtract(*exact);
  const auto& operands = test->operands;
  const bool keepsTruth = test->op == Op::Cast && isTruthValue(operands[0]->op);
  if (keepsTruth || test->op == Op::Not) return narrowed(where, operands[0], holds == keepsTruth);
  if (test->op != (holds ? Op::And : Op::Or)) return where;
  return narrowed(narrowed(where, operands[0], holds), operands[1], holds);
}

isl::set AffineReader::violations(const Block& code, const isl::set& where) const {
  isl::set found = isl::set::empty(where.space());
  const auto assumes = [](const Expr& node) { return node->op == Op::Within; };
  for (const Stmt& stmt : code) {
    for (const Expr& part : {stmt.target, stmt.value}) {
      if (part) found = found.unite(violations(part, where)).coalesce();
    }
    for (const bool holds : {true, false}) {
      const Block& arm = holds ? stmt.body : stmt.otherwise;
      if (!anyOf(arm, assumes)) continue;
      const bool isBranch = stmt.kind == Stmt::Kind::If;
      found = found.unite(violations(arm, isBranch ? narrowed(where, stmt.value, holds) : where));
    }
  }
  return found;
}

isl::set AffineReader::violations(const Expr& expr, const isl::set& where) const {
  isl::set found = isl::set::empty(where.space());
  const auto& operands = expr->operands;
  if (!hasOp(expr, Op::Within)) return found;

  for (size_t i = 0; i < operands.size(); ++i) {
    if (!hasOp(operands[i], Op::Within)) continue;
    const bool isArm = branches(expr) && i > 0;
    found = found.unite(
        violations(operands[i], isArm ? narrowed(where, operands[0], isTrueArm(expr, i)) : where));
  }
  const auto checked = expr->op == Op::Within ? value(operands[0]) : std::nullopt;
  if (const auto spills = expr->op == Op::Within && !checked ? spillsOf(*this, expr) : std::nullopt)
    return found.unite(where.intersect(*spills));
  for (size_t i = 1; checked && i <= 2; ++i) {
    const auto fixed = constantOf(operands[i]);
    if (fixed && (*fixed >= kUnreachable || *fixed <= -kUnreachable)) continue;
    const auto bound = value(operands[i]);
    if (!bound) return where;
    found =
        found.unite(where.intersect(i == 1 ? checked->lt_set(*bound) : checked->gt_set(*bound)));
  }
  return found;
}

}  // namespace tunectl::model
