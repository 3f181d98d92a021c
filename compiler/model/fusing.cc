#include "compiler/model/fusing.h"

#include <algorithm>

#include "compiler/ir/linear.h"

namespace tunectl::model {
namespace {

using Kind = Stmt::Kind;
using Replace = std::function<Expr(const MultiplyAdd&)>;

bool isFusable(Scalar type) { return type == Scalar::Float || type == Scalar::Double; }

/// Of what one arm of a branch gives.
std::array<Expr, 2> factorsOf(const Expr& value, const std::optional<Product>& product) {
  if (!product) return {value, ir::number(1, value->type)};
  return {product->isNegated ? unary(Op::Negate, product->first) : product->first, product->second};
}

Product choiceBetween(const std::array<Expr, 2>& factors,
                      const std::array<std::optional<Product>, 2>& arms) {
  Product chosen = {.first = factors[0], .second = factors[1], .isChosen = true};
  for (const std::optional<Product>& arm : arms) {
    if (arm) chosen.joined.insert(arm->joined.begin(), arm->joined.end());
  }
  return chosen;
}

/// The variables that the arms of a branch assign, and that the code after it can read.
ExprSet variablesLeaving(const Stmt& branch) {
  ExprSet assigned;
  ExprSet declared;
  visitStatements(Block{branch}, [&](const Stmt& stmt) {
    if (stmt.target && stmt.target->op == Op::Variable)
      (stmt.kind == Kind::Declare ? declared : assigned).insert(stmt.target);
  });
  std::erase_if(assigned, [&](const Expr& variable) { return declared.contains(variable); });
  return assigned;
}

class Walker {
 public:
  /// Where it names factors, it follows only the `joined` variables out of a branch.
  Walker(const Replace& replace, bool namesFactors, NameSet joined = {})
      : replace_(replace), namesFactors_(namesFactors), joined_(std::move(joined)) {}

  Block walk(const Block& code) {
    Block result;
    for (Stmt stmt : code) {
      if (stmt.kind == Kind::While) forgetAssigned(stmt);
      if (stmt.value) stmt.value = rewritten(stmt.value);
      if (stmt.target) stmt.target = rewritten(stmt.target);
      if (stmt.target && stmt.target->op == Op::Variable) follow(stmt, result);
      const auto before = products_;
      stmt.body = walk(stmt.body);
      Products ofBody = std::exchange(products_, before);
      // A loop's advance holds assignments only.
      const bool names = std::exchange(namesFactors_, namesFactors_ && stmt.kind != Kind::While);
      stmt.otherwise = walk(stmt.otherwise);
      namesFactors_ = names;
      Products ofOtherwise = std::exchange(products_, before);
      forgetAssigned(stmt);
      if (stmt.kind == Kind::If) join(stmt, {std::move(ofBody), std::move(ofOtherwise)}, result);
      result.push_back(std::move(stmt));
    }
    return result;
  }

 private:
  using Products = std::map<std::string, Product>;  ///< By the local that holds each.

  Expr newFactor(Scalar type) { return ir::variable("factor#" + std::to_string(factors_++), type); }

  /// gcc may copy what follows a branch into its arms, where a sum then meets their products.
  void join(Stmt& branch, const std::array<Products, 2>& ends, Block& before) {
    const auto jumps = [](const Stmt& stmt) {
      return stmt.kind == Kind::Break || stmt.kind == Kind::Continue;
    };
    if (hasStatement(Block{branch}, jumps)) return;
    for (const Expr& local : variablesLeaving(branch)) {
      const auto productAt = [&](const Products& end) {
        return end.contains(local->name) ? std::optional(end.at(local->name)) : std::nullopt;
      };
      const std::array arms = {productAt(ends[0]), productAt(ends[1])};
      if ((!arms[0] && !arms[1]) || (namesFactors_ && !joined_.contains(local->name))) continue;
      std::array factors = factorsOf(local, arms[0] ? arms[0] : arms[1]);
      for (size_t k = 0; namesFactors_ && k < factors.size(); ++k) {
        factors[k] = newFactor(local->type);
        before.push_back(declare(factors[k], ir::number(0, local->type)));
        branch.body.push_back(assign(factors[k], factorsOf(local, arms[0])[k]));
        branch.otherwise.push_back(assign(factors[k], factorsOf(local, arms[1])[k]));
      }
      Product& chosen = products_[local->name] = choiceBetween(factors, arms);
      chosen.local = local->name;
      chosen.joined.insert(local->name);
    }
  }

  std::optional<Product> productChosenBy(const Expr& select) const {
    const auto& operands = select->operands;
    const std::array arms = {productIn(operands[1]), productIn(operands[2])};
    if (!arms[0] && !arms[1]) return std::nullopt;
    const auto factor = [&](size_t k) {
      return ir::select(operands[0], factorsOf(operands[1], arms[0])[k],
                        factorsOf(operands[2], arms[1])[k]);
    };
    return choiceBetween({factor(0), factor(1)}, arms);
  }

  std::optional<Product> productIn(const Expr& expr) const {
    if (!isFusable(expr->type)) return std::nullopt;
    if (expr->op == Op::Multiply && !isClosed(expr))
      return Product{expr->operands[0], expr->operands[1]};
    if (isSquare(*expr) && !isClosed(expr))
      return Product{.first = expr->operands[0], .second = expr->operands[0], .isCall = true};
    if (expr->op == Op::Variable && products_.contains(expr->name)) return products_.at(expr->name);
    if (expr->op == Op::Select && !isClosed(expr)) return productChosenBy(expr);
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
        const Expr name = newFactor((*factor)->type);
        before.push_back(declare(name, std::exchange(*factor, name)));
      }
      const Expr value = times(product->first, product->second);
      if (!product->isChosen)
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
  NameSet joined_;
  Products products_;
  int factors_ = 0;
};

}  // namespace

// A sum's `value` has two bits for each seat.
static_assert(2 * ir::kSeats <= 64);

Fusing MultiplyAdd::fusing() const {
  Fusing fusing{};
  for (int seat = 0; seat < ir::kSeats; ++seat) {
    const auto side = static_cast<Fuses>(static_cast<uint64_t>(sum->value) >> (2 * seat) & 3);
    fusing[seat] = side != Fuses::None && product(side) ? side : Fuses::None;
  }
  return fusing;
}

Fusing MultiplyAdd::withinExpression() const {
  const auto isAtHand = [](const auto& side) {
    return side && side->local.empty() && !side->isCall && !side->isChosen;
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
  bool passesThroughLocal = false;
  NameSet joined;
  for (const MultiplyAdd& sum : multiplyAddsIn(code)) {
    for (const std::optional<Product>& product : {sum.left, sum.right}) {
      if (!product) continue;
      passesThroughLocal = passesThroughLocal || !product->local.empty() || product->isChosen;
      joined.insert(product->joined.begin(), product->joined.end());
    }
  }
  return Walker(replace, passesThroughLocal, std::move(joined)).walk(code);
}

Block withFusings(const Block& code, const std::vector<Fusing>& fusings) {
  auto next = fusings.begin();
  const Replace record = [&](const MultiplyAdd& one) {
    ir::Node sum = *one.sum;
    sum.value = 0;
    for (int seat = 0; seat < ir::kSeats; ++seat)
      sum.value |= static_cast<int64_t>(static_cast<uint64_t>((*next)[seat]) << (2 * seat));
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

Expr leftOver(const Lap& lap) { return binary(Op::Modulo, lap.total, integer(ir::kGroup)); }
Expr placeInGroup(const Lap& lap) { return binary(Op::Modulo, lap.before, integer(ir::kGroup)); }

std::vector<std::vector<int>> partiesAt(int level,
                                        const std::function<std::vector<Fuses>(int)>& sidesAt) {
  std::map<std::vector<Fuses>, std::vector<int>> bySides;
  for (int seat = 0; seat < ir::kSeats; ++seat) {
    if (ir::kSeating[seat].level == level) bySides[sidesAt(seat)].push_back(seat);
  }
  auto parties = mapped(bySides, [](const auto& party) { return party.second; });
  // No step can single out the seat that is spared.
  std::ranges::stable_sort(parties, std::greater(), [](const std::vector<int>& seats) {
    return std::pair(contains(seats, ir::kSparedSeat), seats.size());
  });
  return parties;
}

}  // namespace tunectl::model
