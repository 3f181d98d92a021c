#include "compiler/frontend/finish/passes.h"

#include <fmt/core.h>
#include <llvm/ADT/SetOperations.h>

#include <algorithm>

#include "compiler/frontend/values/bounds.h"
#include "compiler/ir/failures.h"

namespace tunectl::frontend {
namespace {

void eraseStatements(ir::Block& code, const std::function<bool(const ir::Stmt&)>& isUnwanted) {
  std::erase_if(code, isUnwanted);
  for (ir::Stmt& stmt : code) {
    eraseStatements(stmt.body, isUnwanted);
    eraseStatements(stmt.otherwise, isUnwanted);
  }
}

void eraseFailures(Body& body) {
  std::erase_if(body, [](const Control& control) { return ir::onlyFails({&control, 1}); });
  for (Control& control : body) {
    eraseStatements(control.code, ir::isOnlyFailure);
    eraseFailures(control.body);
    eraseFailures(control.otherwise);
  }
}

bool mayFail(const Body& body) {
  return llvm::any_of(controlsOf(body), [](const Control* one) {
    return ir::hasStatement(one->code, ir::isFailure);
  });
}

Names writtenIn(const Body& body) {
  Names written;
  for (const auto& [name, accesses] : accessesIn(body)) {
    if (std::ranges::any_of(accesses, &Access::isWrite)) written.insert(name);
  }
  return written;
}

/// Of an integer in C's own types, where only a narrow or unsigned one may wrap around.
bool isLinear(const Expr& typed, const std::string& iterator) {
  if (!ir::mentions(typed, iterator) || typed->op == Op::Variable) return true;
  const int bytes = ir::sizeOf(typed->type);
  if (!ir::isInteger(typed->type) || bytes < (ir::isUnsigned(typed->type) ? 8 : 4)) return false;
  const auto& operands = typed->operands;
  const auto varies = [&](const Expr& operand) { return ir::mentions(operand, iterator); };
  const bool widens = typed->op == Op::Cast && (operands[0]->type == Scalar::Index ||
                                                ir::sizeOf(operands[0]->type) <= bytes);
  const bool scales = typed->op == Op::Multiply && !std::ranges::all_of(operands, varies);
  return (widens || scales || typed->op == Op::Add || typed->op == Op::Subtract) &&
         std::ranges::all_of(operands, [&](const Expr& one) { return isLinear(one, iterator); });
}

/// Whether a condition that has this outcome at two values of the iterator has it between them.
bool holdsBetween(const Expr& condition, bool outcome, const std::string& iterator) {
  if (!ir::mentions(condition, iterator)) return true;
  const auto& operands = condition->operands;
  if (condition->op == Op::Not) return holdsBetween(operands[0], !outcome, iterator);
  if (condition->op == (outcome ? Op::And : Op::Or)) {
    return holdsBetween(operands[0], outcome, iterator) &&
           holdsBetween(operands[1], outcome, iterator);
  }
  if (condition->op < Op::Less || condition->op > Op::GreaterEqual) return false;
  // A negative value looks huge when unsigned, so it keeps only a lower bound by wrapping around.
  const bool isLess = condition->op == Op::Less || condition->op == Op::LessEqual;
  const Expr& greater = operands[isLess == outcome ? 1 : 0];
  return !(ir::isUnsigned(greater->type) && ir::mentions(greater, iterator)) &&
         isLinear(operands[0], iterator) && isLinear(operands[1], iterator);
}

/// Whether the body fails in no iteration if it fails in neither the first nor the last.
bool failsAtEnds(const Body& body, const std::string& iterator) {
  const auto isLinearTest = [&](const ir::Stmt& stmt) {
    return stmt.kind == ir::Stmt::Kind::If && !readsMemory(stmt.value) && stmt.otherwise.empty() &&
           stmt.body.size() == 1 && ir::isFailure(stmt.body[0]) &&
           holdsBetween(stmt.value, false, iterator);
  };
  return std::ranges::all_of(body, [&](const Control& control) {
    if (control.kind == Control::Kind::Statement)
      return std::ranges::all_of(control.code, isLinearTest);
    return control.kind == Control::Kind::Branch && !ir::mentions(control.condition, iterator) &&
           failsAtEnds(control.body, iterator) && failsAtEnds(control.otherwise, iterator);
  });
}

bool areIterationsAlike(const Control& loop) {
  if (llvm::any_of(nodesOf(loop.body), [&](const Expr& node) { return node->name == loop.name; }))
    return false;
  const Names written = writtenIn(loop.body);
  Body once = loop.body;
  return llvm::set_intersection(removeDeadStores(once, written), written).empty();
}

/// Keeps only the first iteration where all are alike, and the two ends where they decide, as they
/// do for `assert(i * n + j < size)`.
void shortenLoops(Body& body) {
  for (Control& control : body) {
    shortenLoops(control.body);
    shortenLoops(control.otherwise);
    if (control.kind != Control::Kind::Loop) continue;
    Body kept = control.body;
    if (!areIterationsAlike(control)) {
      if (!failsAtEnds(control.body, control.name) || std::abs(control.step) != 1) continue;
      const auto last = farBoundOf(control);
      if (!last) continue;
      kept = atIteration(control, control.start);
      std::ranges::move(atIteration(control, last->toExpr()), std::back_inserter(kept));
    }
    control = {.kind = Control::Kind::Branch,
               .location = control.location,
               .condition = ir::substitute(control.condition, {{control.name, control.start}}),
               .body = std::move(kept)};
  }
}

}  // namespace

std::optional<Control> takeFailures(Body& body, Families& families, SourceLocation where) {
  if (!mayFail(body)) return std::nullopt;
  Body tests = body;
  eraseFailures(body);
  const Names written = writtenIn(body);

  for (Control* control : controlsOf(tests)) {
    control->exitValueTo.clear();
    control->parallel = false;
    if (control->kind == Control::Kind::Statement) control->name.clear();
    eraseStatements(control->code, [](const ir::Stmt& stmt) {
      return stmt.target && !stmt.target->operands.empty();
    });
  }
  const Names exposed = removeDeadStores(tests, {}, IdleLoops::Go);
  shortenLoops(tests);

  replaceNodes(tests, [&](const Expr& node) {
    if (node->op != Op::Element) return node;
    const Family& family = families.at(node->name);
    const std::string shown = shownNameOf(node->name);
    const bool isOwn = family.array.isTemporary;
    if (!family.dimensions.empty() && !isOwn && !family.dimensions[0].stride) {
      refuse(where, fmt::format("this check reads '{}' through a table of pointers", shown),
             "check the data in loops of their own");
    }
    if (!written.contains(node->name) && !isOwn) return node;
    if (!node->operands.empty() || (!isOwn && exposed.contains(node->name))) {
      refuse(where,
             fmt::format("whether this check fails depends on '{}', which the loops change", shown),
             "check the data before or after the loops, or tune and build with the check off");
    }
    const std::string name = makeName(kArraySigil, "tested " + node->name, shown + "_tested");
    families[name].array = {.name = name, .element = node->type, .liveOut = false};
    return ir::element(name, node->type, {});
  });
  Control failures = branch(integer(1), std::move(tests));
  failures.name = ir::kFailures;
  return failures;
}

}  // namespace tunectl::frontend
