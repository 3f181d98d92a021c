#include "compiler/codegen/vectors/selects.h"

#include "compiler/codegen/vectors/lanes.h"
#include "compiler/codegen/vectors/like_arms.h"
#include "compiler/codegen/vectors/predicates.h"
#include "compiler/ir/complex.h"
#include "compiler/model/program.h"

namespace tunectl::codegen {
namespace {

using Kind = Stmt::Kind;

/// Past this many nodes, computing both ways costs more than the branch.
constexpr int kLargestChoice = 600;

bool mayTrapUnderCondition(const Expr& expr) {
  return branches(expr) && std::any_of(expr->operands.begin() + 1, expr->operands.end(),
                                       [](const Expr& operand) { return anyOf(operand, mayTrap); });
}

/// The elements that only a branch reaches, but for guarded reads.
ExprSet uncertainIn(const Block& code) {
  const ExprSet certain = certainIn(code);
  ExprSet uncertain;
  ExprSet guarded;
  visitExpressions(code, [&](const Expr& node) {
    if (node->op == Op::Element && !certain.contains(node)) uncertain.insert(node);
    if (isGuardedRead(node)) guarded.insert(node->operands[0]);
  });
  std::erase_if(uncertain, [&](const Expr& element) { return guarded.contains(element); });
  return uncertain;
}

/// A comparison of two values of that type, which C has widened, in the type itself.
Expr withoutPromotion(const Expr& test, Scalar type) {
  const auto isPromoted = [&](const Expr& side) {
    return side->op == Op::Cast && side->operands[0]->type == type && isInteger(type) &&
           isInteger(side->type) && !isUnsigned(side->type) && sizeOf(side->type) > sizeOf(type);
  };
  if (!isComparison(test->op) || !std::ranges::all_of(test->operands, isPromoted)) return test;
  return mapOperands(test, [](const Expr& side) { return side->operands[0]; });
}

bool isFromData(const Expr& node) { return node->op == Op::Element && anyOf(node, readsData); }

/// Whether all elements that data choose are read outside every branch, and not written.
bool gathersOutsideBranches(const Block& code) {
  NameSet gathered;
  visitExpressions(code, [&](const Expr& node) {
    if (isFromData(node)) gathered.insert(node->name);
  });
  const auto gathersInArm = [](const Expr& node) {
    return branches(node) && std::any_of(node->operands.begin() + 1, node->operands.end(),
                                         [](const Expr& arm) { return anyOf(arm, isFromData); });
  };
  return !anyOf(code, gathersInArm) && !hasStatement(code, [&](const Stmt& stmt) {
    return (stmt.target && stmt.target->op == Op::Element &&
            gathered.contains(stmt.target->name)) ||
           anyOf(stmt.body, isFromData) || anyOf(stmt.otherwise, isFromData);
  });
}

/// With a variable in the place of each.
Block withoutGathers(const Block& code) {
  return rewrite(code, [](const Expr& node) {
    return isFromData(node) ? ir::variable("gathered#", node->type) : node;
  });
}

/// Runs a branch on values: each target that it assigns, with what that ends as.
class Outcome {
 public:
  bool run(const Block& code) {
    return std::ranges::all_of(code, [&](const Stmt& stmt) {
      return stmt.kind == Kind::If ? branch(stmt) : stmt.kind == Kind::Assign && assign(stmt);
    });
  }

  /// Every value is in terms of those before the branch, so all are computed before any is stored.
  Block code(int& locals) const {
    Block values;
    Block stores;
    for (const auto& [target, value] : values_) {
      const Expr local = ir::variable("chosen#" + std::to_string(locals++), target->type);
      values.push_back(declare(local, value));
      stores.push_back(ir::assign(target, local));
    }
    append(values, std::move(stores));
    return values;
  }

 private:
  bool assign(const Stmt& stmt) {
    const Expr value = read(stmt.value);
    if (stmt.fold || !value || !isAlone(stmt.target)) return false;
    values_[stmt.target] = value;
    return true;
  }

  bool branch(const Stmt& stmt) {
    const Expr condition = read(stmt.value);
    Outcome taken = *this;
    Outcome left = *this;
    if (!condition || !taken.run(stmt.body) || !left.run(stmt.otherwise)) return false;
    for (const Outcome* side : {&taken, &left}) {
      for (const auto& [target, value] : side->values_) {
        const Expr a = taken.read(target);
        const Expr b = left.read(target);
        if (!a || !b) return false;
        values_[target] = a == b ? a : ir::select(condition, a, b);
      }
    }
    return true;
  }

  /// Whether no other element of its array, which could be the same one, has been assigned.
  bool isAlone(const Expr& target) const {
    return std::ranges::none_of(
        values_, [&](const auto& other) { return mayCoincide(other.first, target); });
  }

  Expr read(const Expr& expr) const {
    bool known = true;
    const Expr value = rewrite(expr, [&](const Expr& node) {
      if (node->op != Op::Element && node->op != Op::Variable) return node;
      known = known && isAlone(node);
      const auto found = values_.find(node);
      return found == values_.end() ? node : found->second;
    });
    int nodes = 0;
    const bool isLarge = anyOf(value, [&](const Expr&) { return ++nodes > kLargestChoice; });
    return known && !isLarge ? value : nullptr;
  }

  std::map<Expr, Expr, ir::ExprLess> values_;
};

}  // namespace

bool mayTrap(const Expr& node) {
  const bool byCount = node->op == Op::Divide || node->op == Op::Remainder ||
                       node->op == Op::ShiftLeft || node->op == Op::ShiftRight;
  return byCount && isInteger(node->type) &&
         (node->operands[1]->op != Op::Integer || node->operands[1]->value <= 0);
}

bool readsData(const Expr& node) {
  const auto isData = [](const Expr& part) { return part->type != Scalar::Index; };
  return !isData(node) && std::ranges::any_of(node->operands, isData);
}

std::optional<Block> asChoices(const Stmt& branch, int& locals) {
  Outcome outcome;
  return outcome.run({branch}) ? std::optional(outcome.code(locals)) : std::nullopt;
}

NameSet arraysWithIdleStores(const Block& code, const Block& straightened) {
  NameSet arrays;
  for (const Stmt& stmt : straightened) {
    if (stmt.kind == Kind::Assign && stmt.target->op == Op::Element &&
        !alwaysAssigns(code, stmt.target))
      arrays.insert(stmt.target->name);
  }
  visitStatements(straightened, [&](const Stmt& stmt) {
    if (stmt.fold && stmt.wasBranch) arrays.insert(stmt.target->name);
  });
  return arrays;
}

static Block withoutBranches(const Block& code) {
  if (!hasVectorTypes(code)) return code;
  if (!uncertainIn(code).empty()) return code;
  Block result;
  int locals = 0;
  for (const Stmt& stmt : code) {
    std::optional<Block> part = stmt.kind == Kind::If ? asOneArm(stmt, locals) : Block{stmt};
    if (!part) part = asChoices(stmt, locals);
    if (!part) part = predicated(stmt, locals);
    if (!part) return code;
    extend(result, *part);
  }
  const bool gathers = gathersOutsideBranches(code) && gathersOutsideBranches(result);
  return isStraight(gathers ? withoutGathers(result) : result) ? result : code;
}

bool isStraight(const Block& code) {
  const auto isControl = [](const Stmt& stmt) {
    return stmt.kind != Kind::Assign && stmt.kind != Kind::Declare;
  };
  if (std::ranges::any_of(code, isControl)) return false;
  return uncertainIn(code).empty() && !anyOf(code, [&](const Expr& node) {
           return isFromData(node) || mayTrapUnderCondition(node);
         });
}

Block straightened(const Block& code, const Names& counters, const Scop& scop) {
  const ExprSet uncertain = uncertainIn(code);
  const auto isShared = [&](const Expr& element) {
    const auto movesIt = [&](const std::string& counter) { return mentions(element, counter); };
    return !std::ranges::all_of(counters, movesIt) && !isWritten(scop, element->name);
  };
  if (uncertain.empty() || !std::ranges::all_of(uncertain, isShared)) return withoutBranches(code);
  const Block guarded = withoutBranches(rewrite(code, [&](const Expr& node) {
    return uncertain.contains(node) ? ir::call(kIfReached, node->type, {node}) : node;
  }));
  return hasVectorTypes(code) && isStraight(guarded) ? guarded : code;
}

Expr asExtreme(const Expr& choice) {
  if (choice->op != Op::Select || choice->type == Scalar::Index) return nullptr;
  const Expr test = withoutPromotion(choice->operands[0], choice->type);
  const bool isWhole = isInteger(choice->type);
  const bool isLess = test->op == Op::Less || (isWhole && test->op == Op::LessEqual);
  if (!isLess && test->op != Op::Greater && !(isWhole && test->op == Op::GreaterEqual))
    return nullptr;
  const Expr& taken = choice->operands[1];
  const Expr& left = choice->operands[2];
  const bool takesFirst = same(taken, test->operands[0]);
  if (!takesFirst && !same(taken, test->operands[1])) return nullptr;
  const Expr& rival = test->operands[takesFirst ? 1 : 0];
  const Op op = isLess == takesFirst ? Op::Min : Op::Max;
  const Expr extreme = ir::make({.op = op, .type = choice->type, .operands = {taken, left}});
  if (same(left, rival)) return extreme;
  // A clamp: `v < 0 ? 0 : v > 255 ? 255 : v`.
  const Expr inner =
      taken->op == Op::Integer && sizeOf(taken->type) < 8 ? asExtreme(left) : nullptr;
  if (!inner || inner->op == op) return nullptr;
  const bool hasLimitFirst = inner->operands[0]->op == Op::Integer;
  const Expr& limit = inner->operands[hasLimitFirst ? 0 : 1];
  const bool clamps = limit->op == Op::Integer &&
                      same(inner->operands[hasLimitFirst ? 1 : 0], rival) &&
                      (op == Op::Max ? taken->value <= limit->value : taken->value >= limit->value);
  return clamps ? extreme : nullptr;
}

bool hasVectorTypes(const Block& code) {
  const auto setsComplex = [](const Stmt& stmt) {
    return stmt.target && isComplex(stmt.target->type);
  };
  return !hasStatement(code, setsComplex) && !anyOf(code, [](const Expr& node) {
    return makesComplex(node) || node->type == Scalar::LongDouble;
  });
}

}  // namespace tunectl::codegen
