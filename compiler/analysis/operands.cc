#include "compiler/analysis/operands.h"

#include <algorithm>

#include "compiler/ir/linear.h"
#include "compiler/model/affine.h"

namespace tunectl::analysis {
namespace {

using ir::Expr;
using ir::Op;

class Collector {
 public:
  explicit Collector(const model::Statement& statement) : reader_(statement.iterators) {
    block(statement.code, {statement.domain, true});
  }

  std::vector<Operand> operands;

 private:
  struct Reach {
    isl::set where;
    bool isCertain;
  };

  Reach under(const Reach& reach, const Expr& condition, bool holds) const {
    const std::optional<isl::set> truth = reader_.truth(condition);
    if (!truth) return {reach.where, false};
    return {holds ? reach.where.intersect(*truth) : reach.where.subtract(*truth), reach.isCertain};
  }

  void block(const ir::Block& code, const Reach& reach) {
    for (const ir::Stmt& stmt : code) {
      if (stmt.value) read(stmt.value, reach);
      if (stmt.kind == ir::Stmt::Kind::If) {
        block(stmt.body, under(reach, stmt.value, true));
        block(stmt.otherwise, under(reach, stmt.value, false));
      } else if (stmt.target && stmt.target->op == Op::Element) {
        for (const Expr& subscript : stmt.target->operands) read(subscript, reach);
        record(stmt.target, true, reach);
      } else {
        block(stmt.body, {reach.where, false});
        block(stmt.otherwise, {reach.where, false});
      }
    }
  }

  void read(const Expr& expr, const Reach& reach) {
    const bool isLogical = expr->op == Op::And || expr->op == Op::Or;
    for (size_t i = 0; i < expr->operands.size(); ++i) {
      const bool isArm = i > 0 && (expr->op == Op::Select ||
                                   (isLogical && reader_.truth(expr->operands[0]).has_value()));
      read(expr->operands[i],
           isArm ? under(reach, expr->operands[0], i == 1 && expr->op != Op::Or) : reach);
    }
    if (expr->op == Op::Element) record(expr, false, reach);
  }

  void record(const Expr& element, bool isWrite, const Reach& reach) {
    const bool isRegular = std::ranges::all_of(
        element->operands, [&](const Expr& index) { return reader_.value(index).has_value(); });
    Operand made{element, reader_.relation(element, reach.where), isWrite,
                 reach.isCertain && isRegular, isRegular};
    for (const Operand& earlier : operands) {
      if (earlier.array() != made.array()) continue;
      const bool covers = isRegular && earlier.isCertain && ir::same(earlier.element, element) &&
                          made.relation.is_subset(earlier.relation);
      if (covers && (earlier.isWrite || !isWrite)) return;
      made.isCertain = made.isCertain || covers;
      if (isWrite || !earlier.isWrite || made.relation.is_disjoint(earlier.relation)) continue;
      if (earlier.isCertain && isRegular) {
        made.relation = made.relation.subtract(earlier.relation);
      } else {
        made.isCertain = false;
      }
    }
    if (!made.relation.is_empty()) operands.push_back(std::move(made));
  }

  model::AffineReader reader_;
};

}  // namespace

std::vector<Operand> operandsOf(const model::Statement& statement) {
  return Collector(statement).operands;
}

Expr withoutOffsets(const Expr& expr) {
  return ir::rewrite(ir::simplify(expr), [](const Expr& node) {
    if (node->op != Op::Element) return node;
    return ir::mapOperands(node, [](const Expr& subscript) {
      ir::Linear linear = ir::linearize(subscript);
      if (!linear.terms.empty()) linear.constant = 0;
      return linear.toExpr();
    });
  });
}

int64_t roomFor(const model::Statement& statement) {
  std::set<Expr, ir::ExprLess> elements;
  for (const model::Access& access : statement.accesses) elements.insert(access.element);
  return std::ssize(elements);
}

isl::multi_aff timelineOf(const model::Scop& scop, const model::Schedule& root, int statement) {
  const int depth = scop.statements[statement].depth();
  std::vector<isl::aff> time;
  for (const model::Schedule* node = &root; !node->isLeaf();) {
    const auto next = std::ranges::find_if(
        node->children, [&](const model::Schedule& child) { return child.holds(statement); });
    time.push_back(poly::constant(depth, next - node->children.begin()));
    node = &*next;
    if (node->isLoop()) time.push_back(node->rows.at(statement).value);
  }
  size_t deepest = 0;
  for (const int other : model::statementsOf(root))
    deepest = std::max(deepest, model::loopsAround(root, other).size());
  time.resize(2 * deepest + 1, poly::constant(depth, 0));
  return poly::tuple(depth, time);
}

}  // namespace tunectl::analysis
