#include "compiler/model/fusing.h"

#include <algorithm>

#include "compiler/ir/linear.h"

namespace tunectl::model {
namespace {

using Kind = Stmt::Kind;
using Replace = std::function<Expr(const MultiplyAdd&)>;

bool isFusable(Scalar type) { return type == Scalar::Float || type == Scalar::Double; }

class Walker {
 public:
  Walker(const Replace& replace, bool namesFactors)
      : replace_(replace), namesFactors_(namesFactors) {}

  Block walk(const Block& code) {
    Block result;
    for (Stmt stmt : code) {
      if (stmt.kind == Kind::While) forgetAssigned(stmt);
      if (stmt.value) stmt.value = rewritten(stmt.value);
      if (stmt.target) stmt.target = rewritten(stmt.target);
      if (stmt.target && stmt.target->op == Op::Variable) follow(stmt, result);
      const auto before = products_;
      stmt.body = walk(stmt.body);
      products_ = before;
      // A loop's advance holds assignments only.
      const bool names = std::exchange(namesFactors_, namesFactors_ && stmt.kind != Kind::While);
      stmt.otherwise = walk(stmt.otherwise);
      namesFactors_ = names;
      products_ = before;
      forgetAssigned(stmt);
      result.push_back(std::move(stmt));
    }
    return result;
  }

 private:
  std::optional<Product> productIn(const Expr& expr) const {
    if (!isFusable(expr->type)) return std::nullopt;
    if (expr->op == Op::Multiply && !isClosed(expr))
      return Product{expr->operands[0], expr->operands[1]};
    if (isSquare(*expr) && !isClosed(expr))
      return Product{.first = expr->operands[0], .second = expr->operands[0], .isCall = true};
    if (expr->op == Op::Variable && products_.contains(expr->name)) return products_.at(expr->name);
    if (expr->op != Op::Negate) return std::nullopt;
    std::optional<Product> product = productIn(expr->operands[0]);
    if (product) product->isNegated = !product->isNegated;
    return product;
  }

  Expr rewritten(const Expr& expr) const {
    return rewrite(expr, [&](const Expr& node) {
      if (node->op != Op::Add && node->op != Op::Subtract) return node;
      const MultiplyAdd sum{node, productIn(node->operands[0]), productIn(node->operands[1])};
      return sum.left || sum.right ? replace_(sum) : node;
    });
  }

  void follow(Stmt& assignment, Block& before) {
    const std::string& local = assignment.target->name;
    std::optional<Product> product = assignment.value ? productIn(assignment.value) : std::nullopt;
    products_.erase(local);
    if (!product) return;
    if (product->local.empty() && namesFactors_) {
      for (Expr* factor : {&product->first, &product->second}) {
        const Expr name = ir::variable("factor#" + std::to_string(factors_++), (*factor)->type);
        before.push_back(declare(name, std::exchange(*factor, name)));
      }
      const Expr value = times(product->first, product->second);
      assignment.value = product->isNegated ? unary(Op::Negate, value) : value;
    }
    if (product->local.empty()) product->local = local;
    products_[local] = *product;
  }

  void forgetAssigned(const Stmt& around) {
    for (const Block* inside : {&around.body, &around.otherwise}) {
      visitStatements(*inside, [&](const Stmt& stmt) {
        if (stmt.target) products_.erase(stmt.target->name);
      });
    }
  }

  const Replace& replace_;
  bool namesFactors_;
  std::map<std::string, Product> products_;  ///< By the local that now holds each.
  int factors_ = 0;
};

}  // namespace

// A sum's `value` has two bits for each level.
Fusing MultiplyAdd::fusing() const {
  Fusing fusing{};
  for (int level = 0; level < kFusingLevels; ++level) {
    const auto side = static_cast<Fuses>(sum->value >> (2 * level) & 3);
    fusing[level] = side != Fuses::None && product(side) ? side : Fuses::None;
  }
  return fusing;
}

Fusing MultiplyAdd::withinExpression() const {
  const auto isAtHand = [](const auto& side) {
    return side && side->local.empty() && !side->isCall;
  };
  Fusing fusing;
  fusing.fill(isAtHand(left) ? Fuses::Left : isAtHand(right) ? Fuses::Right : Fuses::None);
  return fusing;
}

std::vector<MultiplyAdd> multiplyAddsIn(const Block& code) {
  std::vector<MultiplyAdd> found;
  const Replace note = [&](const MultiplyAdd& one) { return found.emplace_back(one).sum; };
  Walker(note, false).walk(code);
  return found;
}

Block mapMultiplyAdds(const Block& code, const Replace& replace) {
  const auto passesThroughLocal = [](const MultiplyAdd& one) {
    return (one.left && !one.left->local.empty()) || (one.right && !one.right->local.empty());
  };
  return Walker(replace, std::ranges::any_of(multiplyAddsIn(code), passesThroughLocal)).walk(code);
}

Block withFusings(const Block& code, const std::vector<Fusing>& fusings) {
  auto next = fusings.begin();
  const Replace record = [&](const MultiplyAdd& one) {
    ir::Node sum = *one.sum;
    sum.value = 0;
    for (int level = 0; level < kFusingLevels; ++level)
      sum.value |= static_cast<int64_t>((*next)[level]) << (2 * level);
    ++next;
    return ir::make(std::move(sum));
  };
  return Walker(record, false).walk(code);
}

Lap lapOf(const Scop& scop, int statement, int depth) {
  const Schedule& loop = *loopsAround(scop.original, statement).at(depth);
  isl::set iterations = poly::empty(depth + 1);
  for (const int inside : statementsOf(loop))
    iterations = iterations.unite(poly::keepFirst(scop.statements[inside].domain, depth + 1));
  // { the loops around it -> [its own iterator] }
  const isl::map values = poly::splitAfter(iterations.coalesce(), depth);
  const Names& iterators = scop.statements[statement].iterators;
  const auto bound = [&](const isl::pw_multi_aff& exact) {
    return toExpr(exact.at(0).gist(values.domain()), iterators);
  };
  const Expr lowest = bound(values.lexmin_pw_multi_aff());
  const Expr highest = bound(values.lexmax_pw_multi_aff());
  const Expr own = ir::variable(iterators[depth]);
  const bool countsDown = poly::coefficient(loop.rows.at(statement).value, depth) < 0;
  return {simplify(countsDown ? minus(highest, own) : minus(own, lowest)),
          simplify(plus(minus(highest, lowest), 1))};
}

Expr isInWholeGroup(const Lap& lap, int level) {
  const int64_t group = int64_t{1} << level;
  return lessThan(lap.before, times(floorDivide(lap.total, group), group));
}

}  // namespace tunectl::model
