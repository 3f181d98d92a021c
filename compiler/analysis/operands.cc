#include "compiler/analysis/operands.h"

#include <algorithm>

#include "compiler/ir/linear.h"

namespace tunectl::analysis {
namespace {

class Collector {
 public:
  explicit Collector(const Statement& statement) : reader_(statement.iterators) {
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
    for (const Stmt& stmt : code) {
      if (stmt.value) read(stmt.value, reach);
      if (stmt.kind == Stmt::Kind::If) {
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
    for (size_t i = 0; i < expr->operands.size(); ++i) {
      const bool isArm =
          i > 0 && branches(expr) && (expr->op == Op::Select || reader_.truth(expr->operands[0]));
      read(expr->operands[i], isArm ? under(reach, expr->operands[0], isTrueArm(expr, i)) : reach);
    }
    if (expr->op == Op::Element) record(expr, false, reach);
  }

  void record(const Expr& element, bool isWrite, const Reach& reach) {
    const bool isRegular = reader_.isRegular(element);
    Operand made{element, reader_.relation(element, reach.where), isWrite,
                 reach.isCertain && isRegular, isRegular};
    for (const Operand& earlier : operands) {
      if (earlier.array() != made.array()) continue;
      const bool covers = isRegular && earlier.isCertain && same(earlier.element, element) &&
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

std::vector<Operand> operandsOf(const Statement& statement) {
  return Collector(statement).operands;
}

Expr withoutOffsets(const Expr& expr) {
  return rewrite(simplify(expr), [](const Expr& node) {
    if (node->op != Op::Element) return node;
    return mapOperands(node, [](const Expr& subscript) {
      ir::Linear linear = linearize(subscript);
      if (!linear.terms.empty()) linear.constant = 0;
      return linear.toExpr();
    });
  });
}

int64_t roomFor(const Statement& statement) {
  std::set<Expr, ir::ExprLess> elements;
  for (const Access& access : statement.accesses) elements.insert(access.element);
  return std::ssize(elements);
}

isl::multi_aff timelineOf(const Scop& scop, const Schedule& root, int statement) {
  const int depth = scop.statements[statement].depth();
  std::vector<isl::aff> time;
  for (const Schedule* node = &root; !node->isLeaf();) {
    time.push_back(poly::constant(depth, node->placeOf(statement)));
    node = &node->children[node->placeOf(statement)];
    if (node->isLoop()) time.push_back(node->rows.at(statement).value);
  }
  size_t deepest = 0;
  for (const int other : statementsOf(root))
    deepest = std::max(deepest, loopsAround(root, other).size());
  time.resize(2 * deepest + 1, poly::constant(depth, 0));
  return poly::tuple(depth, time);
}

}  // namespace tunectl::analysis
