#include "compiler/frontend/finish/passes.h"

#include <algorithm>
#include <ranges>

#include "compiler/ir/failures.h"

namespace tunectl::frontend {
namespace {

using Kind = ir::Stmt::Kind;

bool isScalar(const Expr& expr) { return expr->op == Op::Element && expr->operands.empty(); }

void addReads(const Expr& expr, Names& live) {
  ir::visit(expr, [&](const Expr& node) {
    if (isScalar(node)) live.insert(node->name);
  });
}

bool matters(const ir::Stmt& stmt, const Names& live) {
  return ir::hasStatement({stmt}, [&](const ir::Stmt& one) {
    return ir::isFailure(one) ||
           (one.target && (!isScalar(one.target) || live.contains(one.target->name)));
  });
}

/// What is live where each kind of jump lands.
struct Targets {
  const Names* afterBreak = nullptr;
  const Names* afterContinue = nullptr;
};

/// A store is needed only for the sake of another that is, so that `i = i + 1` keeps nothing alive.
struct Sweep {
  IdleLoops idle;
  std::map<const void*, Names> heads;
  std::set<const ir::Stmt*> needed;

  Names before(const Body& body, Names live) {
    for (const Control& control : body | std::views::reverse) {
      if (control.kind == Control::Kind::Statement) {
        live = before(control.code, std::move(live), {});
      } else if (control.kind == Control::Kind::Branch) {
        Names other = before(control.otherwise, live);
        live = before(control.body, std::move(live));
        live.merge(other);
      } else {
        live =
            atHead(&control, live, [&](const Names& next) { return before(control.body, next); });
      }
    }
    return live;
  }

  void remove(Body& body) const {
    for (Control& control : body) {
      remove(control.body);
      remove(control.otherwise);
      control.code = onlyNeeded(control.code);
    }
    std::erase_if(body, isIdle);
  }

  /// An empty loop may still vouch, by its assumptions, for the values that it leaves behind.
  static bool isIdle(const Control& control) {
    return control.code.empty() && control.body.empty() && control.otherwise.empty() &&
           control.exitValueTo.empty() && !hasAssumption(control.start) &&
           !hasAssumption(control.condition);
  }

  /// Sets only grow, so an inner loop resumes from its last fixed point.
  Names atHead(const void* loop, const Names& after,
               const std::function<Names(const Names&)>& beforeIteration) {
    Names& head = heads[loop];
    head.insert(after.begin(), after.end());
    for (size_t size = SIZE_MAX; size != head.size();) {
      size = head.size();
      head.merge(beforeIteration(head));
    }
    return head;
  }

  Names before(const ir::Block& code, Names live, const Targets& targets) {
    for (const ir::Stmt& stmt : code | std::views::reverse) {
      if (!passBack(stmt, live, targets)) continue;
      needed.insert(&stmt);
      if (stmt.value) addReads(stmt.value, live);
      if (stmt.target && !isScalar(stmt.target)) addReads(stmt.target, live);
    }
    return live;
  }

  /// Takes `live` to before the statement, but for its own reads. Returns whether it is needed.
  bool passBack(const ir::Stmt& stmt, Names& live, const Targets& targets) {
    if (ir::isFailure(stmt)) return true;
    if (stmt.kind == Kind::Assign) {
      return !isScalar(stmt.target) || live.erase(stmt.target->name) > 0;
    }
    if (stmt.kind == Kind::If) {
      Names other = before(stmt.otherwise, live, targets);
      live = before(stmt.body, std::move(live), targets);
      live.merge(other);
      const auto isNeeded = [&](const ir::Stmt& inner) { return needed.contains(&inner); };
      return std::ranges::any_of(stmt.body, isNeeded) ||
             std::ranges::any_of(stmt.otherwise, isNeeded);
    }
    if (stmt.kind == Kind::While) {
      if (idle == IdleLoops::Go && !matters(stmt, live)) return false;
      Names tested = live;
      addReads(stmt.value, tested);
      live = atHead(&stmt, tested, [&](const Names& next) {
        const Names advancing = before(stmt.otherwise, next, {});
        return before(stmt.body, advancing, {&live, &advancing});
      });
    } else {
      live = stmt.kind == Kind::Break ? *targets.afterBreak : *targets.afterContinue;
    }
    return true;
  }

  ir::Block onlyNeeded(const ir::Block& code) const {
    ir::Block kept;
    for (const ir::Stmt& stmt : code) {
      if (!needed.contains(&stmt)) continue;
      ir::Stmt& copy = kept.emplace_back(stmt);
      copy.body = onlyNeeded(stmt.body);
      copy.otherwise = onlyNeeded(stmt.otherwise);
    }
    return kept;
  }
};

}  // namespace

Names removeDeadStores(Body& body, const Names& liveAfter, IdleLoops idle) {
  Sweep sweep{idle};
  Names exposed = sweep.before(body, liveAfter);
  sweep.remove(body);
  return exposed;
}

}  // namespace tunectl::frontend
