#include "compiler/codegen/vectors/paths.h"

#include "compiler/codegen/vectors/lanes.h"
#include "compiler/codegen/vectors/masks.h"
#include "compiler/codegen/vectors/rounding.h"

namespace tunectl::codegen {
namespace {

using Kind = Stmt::Kind;

/// The first choice in it that must not compute both ways.
Expr hazardIn(const Expr& expr, const ExprSet& certain) {
  const auto isUnsafe = [&](const Expr& node) {
    return mayTrap(node) || readsData(node) || (node->op == Op::Element && !certain.contains(node));
  };
  for (const Expr& operand : expr->operands) {
    const bool isArm = branches(expr) && !isUsualChoice(expr) && &operand != expr->operands.data();
    if (isArm && anyOf(operand, isUnsafe)) return expr;
    if (const Expr inside = isArm ? nullptr : hazardIn(operand, certain)) return inside;
  }
  return nullptr;
}

/// The value of a choice whose first operand holds, or fails.
Expr outcomeOf(const Expr& choice, bool holds) {
  if (choice->op == Op::Select) return choice->operands[holds ? 1 : 2];
  const auto truth = [&](bool value) { return integer(value ? 1 : 0, choice->type); };
  return holds == (choice->op == Op::Or)
             ? truth(holds)
             : ir::select(choice->operands[1], truth(true), truth(false));
}

/// The code with its further choices on that variable made, unless it changes.
Block knowing(const Block& code, const Expr& condition, bool holds) {
  const auto changesIt = [&](const Stmt& stmt) {
    return stmt.target && same(stmt.target, condition);
  };
  if (condition->op != Op::Variable || hasStatement(code, changesIt)) return code;
  return rewrite(code, [&](const Expr& node) {
    return branches(node) && same(node->operands[0], condition) ? outcomeOf(node, holds) : node;
  });
}

/// What is left for all paths together, each of which has its own copy of what follows a branch.
struct Allowance {
  int branches = 7;
  int statements = 600;
  int locals = 0;
};

/// One way through the code, as far as it has been followed.
class Path {
 public:
  Path(const Block& code, NameSet shared, Allowance& allowance)
      : rest_(code), inTurn_(std::move(shared)), allowance_(allowance) {}

  std::optional<Block> follow() {
    while (!rest_.empty() && fits_) {
      fits_ = --allowance_.statements >= 0;
      const Stmt stmt = rest_.front();
      rest_.erase(rest_.begin());
      take(stmt);
    }
    if (!fits_) return std::nullopt;
    if (!tail_.empty()) code_.push_back(ir::scope(tail_));
    extend(code_, stores_);
    return code_;
  }

 private:
  void comesNext(const Block& code) { rest_.insert(rest_.begin(), code.begin(), code.end()); }

  void take(Stmt stmt) {
    if (goesInTurn(stmt)) {
      addToTail(stmt);
    } else {
      if (stmt.value) stmt.value = resolved(stmt.value);
      if (stmt.target)
        stmt.target = mapOperands(stmt.target, [&](auto& one) { return resolved(one); });
      if (!forksOnHazard(stmt)) stmt.kind == Kind::If ? branch(stmt) : assign(stmt);
    }
  }

  /// With the waiting stores of this path put in.
  Expr resolved(const Expr& expr) {
    return rewrite(expr, [&](const Expr& node) {
      for (const Stmt& store : stores_ | std::views::reverse) {
        if (node->op != Op::Element || store.target->name != node->name) continue;
        const auto gap = offsetBetween(store.target, node);
        if (gap && std::ranges::all_of(*gap, std::logical_not())) return store.value;
        if (!gap) return flush(), node;
      }
      return node;
    });
  }

  void flush() {
    extend(code_, std::exchange(stores_, {}));
    hasStored_ = true;
    fits_ &= tail_.empty();
  }

  Expr saved(const Expr& value) {
    const Expr local = ir::variable("saved#" + std::to_string(allowance_.locals++), value->type);
    code_.push_back(declare(local, value));
    return local;
  }

  void assign(const Stmt& stmt) {
    accessed_.merge(certainIn({stmt}));
    if (stmt.target->op == Op::Variable) return code_.push_back(stmt);
    std::erase_if(stores_, [&](const Stmt& store) { return same(store.target, stmt.target); });
    stores_.push_back(ir::assign(stmt.target, saved(stmt.value)));
    if (anyOf(stmt.target, readsData)) flush();  // Its subscripts may change.
  }

  Block restFrom(const Stmt& stmt) const {
    Block code = {stmt};
    extend(code, rest_);
    return code;
  }

  ExprSet certainFrom(const Stmt& stmt) const {
    ExprSet certain = certainIn(restFrom(stmt));
    certain.insert(accessed_.begin(), accessed_.end());
    return certain;
  }

  bool forksOnHazard(const Stmt& stmt) {
    for (const Expr& part : {stmt.value, stmt.target}) {
      const Expr choice = part && hazardIn(part, {}) ? hazardIn(part, certainFrom(stmt)) : nullptr;
      if (!choice) continue;
      const auto where = [&](bool holds) {
        const auto decide = [&](auto& node) {
          return same(node, choice) ? outcomeOf(choice, holds) : node;
        };
        Stmt decided = stmt;
        (&*part == stmt.value.get() ? decided.value : decided.target) = rewrite(part, decide);
        return Block{decided};
      };
      fork(choice->operands[0], where(true), where(false));
      return true;
    }
    return false;
  }

  void branch(const Stmt& stmt) {
    const ExprSet certain = certainFrom(stmt);
    const auto isSafe = [&](const Stmt& one) {
      const auto isTarget = [&](const Stmt& store) { return same(store.target, one.target); };
      return !hazardIn(one.value, certain) &&
             (one.target->op == Op::Variable || std::ranges::any_of(stores_, isTarget) ||
              (!anyOf(one.target, readsData) && alwaysAssigns(restFrom(stmt), one.target)));
    };
    const std::optional<Block> choices = asChoices(stmt, allowance_.locals);
    if (choices && std::ranges::all_of(*choices, isSafe)) return comesNext(*choices);
    fork(stmt.value, stmt.body, stmt.otherwise);
  }

  void fork(const Expr& condition, const Block& whenTrue, const Block& whenFalse) {
    fits_ &= !hasStored_ && --allowance_.branches >= 0;
    accessed_.merge(certainIn({ifThen(condition, {})}));
    const auto along = [&](const Block& arm, bool holds) {
      Path next = *this;
      next.code_.clear();
      next.comesNext(arm);
      next.rest_ = knowing(next.rest_, condition, holds);
      const std::optional<Block> code = next.follow();
      fits_ &= code.has_value();
      return code.value_or(Block());
    };
    Block taken = along(whenTrue, true);
    code_.push_back(ifThen(condition, std::move(taken), along(whenFalse, false)));
    rest_ = tail_ = stores_ = Block();  // The arms have them.
  }

  bool needsTurn(const Expr& expr) const {
    return expr && anyOf(expr, [&](const Expr& node) {
             return (node->op == Op::Element || node->op == Op::Variable) &&
                    inTurn_.contains(node->name);
           });
  }

  bool goesInTurn(const Stmt& stmt) const {
    const auto isParallel = [&](const Stmt& inner) { return !needsTurn(inner.target); };
    return needsTurn(stmt.value) || needsTurn(stmt.target) ||
           (stmt.kind == Kind::If && std::ranges::none_of(stmt.body, isParallel) &&
            std::ranges::none_of(stmt.otherwise, isParallel));
  }

  /// Whatever it assigns is known only in turn from here on.
  void addToTail(const Stmt& stmt) {
    ir::visitStatements({stmt}, [&](const Stmt& inner) {
      const Expr& target = inner.target;
      if (!target || inTurn_.contains(target->name)) return;
      if (target->op == Op::Variable && inner.kind == Kind::Assign)
        tail_.push_back(declare(target, saved(target)));
      fits_ &= !contains(stores_, target->name, [](const Stmt& one) { return one.target->name; });
      inTurn_.insert(target->name);
    });
    const Expr own = stmt.value ? withPartsSaved(resolved(stmt.value), false) : nullptr;
    Stmt rest = stmt;
    rest.value = nullptr;
    extend(tail_, ir::mapExpressions(
                      {rest}, [&](auto& one) { return withPartsSaved(resolved(one), true); }));
    tail_.back().value = own;
  }

  /// All that does not wait for the lane before is computed in vectors, unless it may not run.
  Expr withPartsSaved(const Expr& expr, bool isConditional) {
    const bool computes = !isConditional && !expr->operands.empty() && expr->op != Op::Element;
    if (expr->type != Scalar::Index && !needsTurn(expr) &&
        (expr->op == Op::Variable || (computes && !hazardIn(expr, {})))) {
      return saved(expr);
    }
    int count = 0;
    return mapOperands(expr, [&](const Expr& operand) {
      return withPartsSaved(operand, isConditional || (count++ > 0 && branches(expr)));
    });
  }

  Block rest_;
  Block code_;    ///< Since the last branch.
  Block tail_;    ///< What lanes do in turn, after the code.
  Block stores_;  ///< Of locals, after the tail.
  NameSet inTurn_;
  ExprSet accessed_;
  bool hasStored_ = false;
  bool fits_ = true;
  Allowance& allowance_;
};

bool hasEffect(const Block& path) {
  return hasStatement(path, [](const Stmt& stmt) {
    return stmt.kind == Kind::Scope || (stmt.target && stmt.target->op == Op::Element);
  });
}

Block withoutTurns(Block paths) {
  std::erase_if(paths, [](const Stmt& stmt) { return stmt.kind == Kind::Scope; });
  for (Stmt& stmt : paths) {
    stmt.body = withoutTurns(stmt.body);
    stmt.otherwise = withoutTurns(stmt.otherwise);
  }
  return paths;
}

}  // namespace

std::optional<Stmt> asFilter(const Stmt& branch, const std::string& lane) {
  Stmt filter = branch;
  const Block* end = nullptr;
  for (Stmt* fork = &filter; fork->kind == Kind::If;) {
    const bool isInBody = hasEffect(fork->body);
    if (isInBody == hasEffect(fork->otherwise)) return std::nullopt;
    (isInBody ? fork->otherwise : fork->body).clear();
    Block& way = isInBody ? fork->body : fork->otherwise;
    end = &way;
    fork = &way.back();
  }
  const bool fits = end != nullptr && contains(*end, Kind::Scope, &Stmt::kind) &&
                    suitsMasks(withoutTurns({filter}), lane);
  return fits ? std::optional(filter) : std::nullopt;
}

NameSet arraysSharedByLanes(const Block& code, const std::string& lane) {
  const auto partsLanes = [&](const Expr& index) {
    return movesWith(index, lane) && !anyOf(index, readsData);
  };
  NameSet arrays;
  visitStatements(code, [&](const Stmt& stmt) {
    const Expr& target = stmt.target;
    if (target && target->op == Op::Element && std::ranges::none_of(target->operands, partsLanes))
      arrays.insert(target->name);
  });
  return arrays;
}

std::optional<Block> pathsOf(const Block& code, const std::string& lane) {
  Allowance allowance;
  if (!hasVectorTypes(code) || hasLoop(code)) return std::nullopt;
  return Path(code, arraysSharedByLanes(code, lane), allowance).follow();
}

}  // namespace tunectl::codegen
