#include "compiler/model/choices.h"

namespace tunectl::model {
namespace {

using Kind = Stmt::Kind;

/// Each doubles the elements.
constexpr int kMostConditions = 2;

bool isWhole(Scalar type) {
  return type == Scalar::Int || type == Scalar::Long || type == Scalar::LongLong;
}

bool isChoice(const Expr& node) {
  return node->op == Op::Select && node->operands[0]->type != Scalar::Index;
}

class ElementChooser {
 public:
  explicit ElementChooser(const std::vector<Array>& arrays) : arrays_(arrays) {}

  Block run(const Block& code) {
    const Block changed = walk(code);
    extend(conditions_, changed);
    return hasChosen_ ? conditions_ : Block();
  }

 private:
  Block walk(const Block& code) {
    Block result;
    for (Stmt stmt : code) {
      if (stmt.kind == Kind::While) {
        forget(stmt);
      } else if (stmt.value) {
        stmt.value = rewrite(stmt.value, [&](const Expr& node) { return chosen(node); });
      }
      if (stmt.kind == Kind::If) branch(stmt, result);
      if (stmt.target) follow(stmt, result);
      result.push_back(std::move(stmt));
    }
    return result;
  }

  /// As an Index, with choices on data in it; null for any other value.
  Expr asIndex(const Expr& expr) const {
    if (const auto found = known_.find(expr); found != known_.end()) return found->second;
    if (expr->op == Op::Element || (expr->op == Op::Variable && expr->type != Scalar::Index))
      return nullptr;
    if (expr->type != Scalar::Index && !isWhole(expr->type)) return nullptr;
    if (expr->op == Op::Integer) return integer(expr->value);
    if (expr->op == Op::Cast) {
      const bool narrows = expr->operands[0]->type != Scalar::Index &&
                           sizeOf(expr->type) < sizeOf(expr->operands[0]->type);
      return narrows ? nullptr : asIndex(expr->operands[0]);
    }
    const bool isExact = expr->op == Op::Add || expr->op == Op::Subtract ||
                         expr->op == Op::Select || isComparison(expr->op);
    if (expr->type != Scalar::Index && !isExact) return nullptr;
    ir::Node node = *expr;
    node.type = Scalar::Index;
    for (Expr& operand : node.operands) {
      const Expr index = asIndex(operand);
      const bool isCondition = expr->op == Op::Select && &operand == node.operands.data();
      if (!index && !isCondition) return nullptr;
      if (index && !(isCondition && anyOf(index, isChoice))) operand = index;
    }
    return ir::make(std::move(node));
  }

  /// Null past the limit.
  static Expr split(const Expr& element, int conditions) {
    Expr condition;
    ir::visit(element, [&](const Expr& node) {
      condition = isChoice(node) ? node->operands[0] : condition;
    });
    if (!condition) return AffineReader({}).isRegular(element) ? element : nullptr;
    if (conditions == kMostConditions) return nullptr;
    const auto arm = [&](int place) {
      const auto decide = [&](const Expr& node) {
        return isChoice(node) && same(node->operands[0], condition) ? node->operands[place] : node;
      };
      return split(rewrite(element, decide), conditions + 1);
    };
    const Expr taken = arm(1);
    const Expr left = arm(2);
    return taken && left ? ir::select(condition, taken, left) : nullptr;
  }

  /// Whether it is a choice whose condition has yet to be evaluated.
  bool isUnsaved(const Expr& node) const {
    return isChoice(node) && !contains(conditions_, node->operands[0], &Stmt::target);
  }

  /// Whether a test of the iterators guards such a condition, which must then stay behind it.
  bool guardsCondition(const Expr& node) const {
    const auto hasUnsaved = [&](const Expr& operand) {
      return anyOf(operand, [&](const Expr& part) { return isUnsaved(part); });
    };
    return branches(node) && !isChoice(node) && std::ranges::any_of(node->operands, hasUnsaved);
  }

  Expr chosen(const Expr& node) {
    if (node->op != Op::Element || AffineReader({}).isRegular(node)) return node;
    // A table of rows must not be read for a row that is never chosen.
    const Array& array = *std::ranges::find(arrays_, node->name, &Array::name);
    const auto subscripts = mapped(node->operands, [&](const Expr& one) { return asIndex(one); });
    if (contains(array.strides, nullptr) || contains(subscripts, nullptr)) return node;
    const Expr element = ir::element(node->name, node->type, subscripts);
    if (anyOf(element, [&](const Expr& part) { return guardsCondition(part); })) return node;
    const Expr choice = split(element, 0);
    hasChosen_ = hasChosen_ || choice;
    return choice ? choice : node;
  }

  /// What it tested may change before it is needed again.
  Expr saved(const Expr& condition, Block& before) {
    const Expr name = ir::variable("chose#" + std::to_string(conditions_.size()), Scalar::Int);
    conditions_.push_back(declare(name, nullptr));
    before.push_back(
        assign(name, ir::select(condition, integer(1, Scalar::Int), integer(0, Scalar::Int))));
    return name;
  }

  void follow(Stmt& stmt, Block& before) {
    if (stmt.value && isWhole(stmt.value->type) && isChoice(stmt.value) && asIndex(stmt.value)) {
      const auto& parts = stmt.value->operands;
      stmt.value = ir::select(saved(parts[0], before), parts[1], parts[2]);
    }
    const Expr index = stmt.value && isWhole(stmt.target->type) ? asIndex(stmt.value) : nullptr;
    forget(stmt);
    const bool isFixed = stmt.target->op == Op::Variable || AffineReader({}).isRegular(stmt.target);
    if (index && isFixed && !anyOf(index, [&](const Expr& part) { return isUnsaved(part); }))
      known_[stmt.target] = index;
  }

  void branch(Stmt& stmt, Block& before) {
    const auto atStart = known_;
    stmt.body = walk(stmt.body);
    const auto taken = std::exchange(known_, atStart);
    stmt.otherwise = walk(stmt.otherwise);
    std::erase_if(known_, [&](const auto& local) { return !taken.contains(local.first); });
    bool isSaved = stmt.value->type == Scalar::Index;
    for (auto& [target, left] : known_) {
      if (same(taken.at(target), left)) continue;
      if (!std::exchange(isSaved, true)) stmt.value = saved(stmt.value, before);
      left = ir::make({Op::Select, Scalar::Index, 1, 0, "", {stmt.value, taken.at(target), left}});
    }
  }

  void forget(const Stmt& code) {
    ir::visitStatements({code}, [&](const Stmt& stmt) {
      if (!stmt.target) return;
      std::erase_if(known_, [&](const auto& one) { return one.first->name == stmt.target->name; });
    });
  }

  const std::vector<Array>& arrays_;
  Block conditions_;                          ///< Their declarations.
  std::map<Expr, Expr, ir::ExprLess> known_;  ///< The values of the integers that it assigns.
  bool hasChosen_ = false;
};

}  // namespace

Block withChosenElements(const Block& code, const std::vector<Array>& arrays) {
  return ElementChooser(arrays).run(code);
}

}  // namespace tunectl::model
