#include "search/cost/body_work.h"

#include "compiler/codegen/vectors/calls.h"
#include "compiler/codegen/vectors/paths.h"
#include "compiler/codegen/vectors/record_tests.h"

namespace tunectl::search {
namespace {

/// A product with a loop-invariant scalar is mostly shared by copies, or made while packing.
constexpr double kShareOfScaling = 0.2;

bool isSlow(const Expr& node) {
  using enum codegen::CallKind;
  if (node->op == Op::Call) return contains(std::array{Root, Library}, codegen::kindOf(*node));
  return node->op == Op::Divide || node->op == Op::Remainder;
}

Operations countWhere(const ir::Block& code, const std::function<bool(const Expr&)>& counts) {
  Operations found;
  ExprSet seen;
  visitExpressions(code, [&](const Expr& node) {
    if (node->type == ir::Scalar::Index || node->op == Op::Element || node->operands.empty() ||
        !seen.insert(node).second || !counts(node)) {
      return;
    }
    if (node->op == Op::Call && codegen::kindOf(*node) == codegen::CallKind::Rare)
      ++found.rareCalls;
    const auto fuses = [&](const Expr& one) { return one->op == Op::Multiply && counts(one); };
    if ((node->op == Op::Add || node->op == Op::Subtract) &&
        std::ranges::any_of(node->operands, fuses))
      return;
    const bool scales =
        node->op == Op::Multiply && contains(node->operands, Op::Variable, &ir::Node::op);
    (isSlow(node) ? found.slow : found.plain) += scales ? kShareOfScaling : 1;
  });
  return found;
}

/// How long after some arrays are read each value is ready, if it waits for them at all.
class Chains {
 public:
  Chains(NameSet sources, const Machine& machine)
      : sources_(std::move(sources)), machine_(machine) {}

  std::optional<double> readyAt(const Expr& expr) const {
    if (const auto known = assigned_.find(expr); known != assigned_.end()) return known->second;
    if (expr->op == Op::Element)
      return sources_.contains(expr->name) ? std::optional(0.0) : std::nullopt;
    std::optional<double> longest;
    for (const Expr& operand : expr->operands) longest = std::max(longest, readyAt(operand));
    if (!longest) return std::nullopt;
    if (isSlow(expr)) return *longest + machine_.divisionLatency;
    return *longest +
           (isInteger(expr->type) || expr->op == Op::Select ? 1 : machine_.operationLatency);
  }

  double assign(const ir::Stmt& stmt) {
    const std::optional<double> ready = readyAt(stmt.value);
    assigned_[stmt.target] = ready;
    return ready.value_or(0);
  }

 private:
  NameSet sources_;
  const Machine& machine_;
  std::map<Expr, std::optional<double>, ir::ExprLess> assigned_;
};

}  // namespace

Operations operationsIn(const ir::Block& code) {
  return countWhere(code, [](const Expr&) { return true; });
}

Operations operationsInTurn(const ir::Block& code, const std::string& lane) {
  ExprSet carried;
  visitStatements(code, [&](const ir::Stmt& stmt) {
    if (stmt.target && stmt.target->op == Op::Element && !mentions(stmt.target, lane) &&
        !anyOf(stmt.target, codegen::readsData))
      carried.insert(stmt.target);
  });
  const auto waits = [&](const Expr& expr) {
    return anyOf(expr, [&](const Expr& node) { return carried.contains(node); });
  };
  visitStatements(code, [&](const ir::Stmt& stmt) {
    if (stmt.target && stmt.value && waits(stmt.value)) carried.insert(stmt.target);
  });
  return countWhere(code, waits);
}

std::optional<bool> turnsAreAtRecords(const ir::Block& laneCode, const std::string& lane) {
  const auto folds = [](const ir::Stmt& stmt) { return stmt.fold.has_value(); };
  if (codegen::arraysSharedByLanes(laneCode, lane).empty() || hasStatement(laneCode, folds))
    return std::nullopt;
  const std::optional<ir::Block> paths = codegen::pathsOf(laneCode, lane);
  return paths && !hasStatement(*paths, [&](const ir::Stmt& stmt) {
           return stmt.kind == ir::Stmt::Kind::Scope &&
                  codegen::testsForRecord(stmt.body, lane).empty();
         });
}

double latencyOf(const ir::Block& code, const Machine& machine) {
  std::vector<const ir::Stmt*> assignments;
  NameSet written;
  visitStatements(code, [&](const ir::Stmt& stmt) {
    if (!stmt.target || !stmt.value) return;
    assignments.push_back(&stmt);
    if (stmt.target->op == Op::Element) written.insert(stmt.target->name);
  });
  // A chain may pass through several arrays, a statement in each iteration.
  double longest = 0;
  const Chains fromAny(written, machine);
  for (const ir::Stmt* stmt : assignments)
    longest = std::max(longest, fromAny.readyAt(stmt->value).value_or(0));
  for (const std::string& array : written) {
    Chains fromOne({array}, machine);
    for (const ir::Stmt* stmt : assignments) {
      const double ready = fromOne.assign(*stmt);
      if (stmt->target->name == array) longest = std::max(longest, ready);
    }
  }
  return longest;
}

double loadsByLaneIn(const ir::Block& code, const std::string& lane) {
  NameSet varying = {lane};
  const auto varies = [&](const Expr& expr) {
    return anyOf(expr, [&](const Expr& node) { return varying.contains(node->name); });
  };
  visitStatements(code, [&](const ir::Stmt& stmt) {
    if (stmt.target && stmt.value && varies(stmt.value)) varying.insert(stmt.target->name);
  });
  ExprSet loads;
  visitStatements(code, [&](const ir::Stmt& stmt) {
    if (stmt.kind != ir::Stmt::Kind::While) return;
    ir::visitExpressions({stmt}, [&](const Expr& node) {
      if (node->op == Op::Element && anyOf(node, codegen::readsData) &&
          std::ranges::any_of(node->operands, varies))
        loads.insert(node);
    });
  });
  return static_cast<double>(loads.size());
}

}  // namespace tunectl::search
