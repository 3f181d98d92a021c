// Translator: the range of a counter in a loop that data may end. It bounds the elements that a
// search reaches, so that the guard need not run the search to find them.

#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>

#include "compiler/frontend/translate/translator.h"

namespace tunectl::frontend {

namespace {

/// What an iteration adds at most once to each variable; 0 where it changes in any other way.
using Steps = std::map<const VarDecl*, int64_t, ByPlace>;

int64_t stepOf(const clang::Stmt& change) {
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(&change))
    return unary->isIncrementOp() ? 1 : -1;
  const auto& binary = llvm::cast<clang::BinaryOperator>(change);
  const auto* amount = dyn_cast<clang::IntegerLiteral>(binary.getRHS()->IgnoreParenImpCasts());
  if (!amount || amount->getValue().getActiveBits() > 16) return 0;
  const auto size = static_cast<int64_t>(amount->getValue().getZExtValue());
  if (binary.getOpcode() == clang::BO_AddAssign) return size;
  return binary.getOpcode() == clang::BO_SubAssign ? -size : 0;
}

void gatherSteps(const clang::Stmt* stmt, bool runsAtMostOnce, Steps& steps) {
  if (!stmt) return;
  if (const clang::Expr* target = targetOf(*stmt); target && variableOf(target)) {
    const auto [entry, isFirst] = steps.try_emplace(variableOf(target));
    entry->second = isFirst && runsAtMostOnce ? stepOf(*stmt) : 0;
  }
  for (const clang::Stmt* child : stmt->children())
    gatherSteps(child, runsAtMostOnce && !loopPartsOf(*stmt), steps);
}

void gatherTests(const clang::Expr& condition, std::vector<const clang::Expr*>& tests) {
  const auto* both = asBinary(condition.IgnoreParens(), clang::BO_LAnd);
  if (!both) return tests.push_back(condition.IgnoreParens());
  gatherTests(*both->getLHS(), tests);
  gatherTests(*both->getRHS(), tests);
}

/// Whether the test compares the variable with something that it cannot wrap around past.
bool bounds(const clang::Expr& test, const VarDecl& variable, int64_t step) {
  const auto* comparison = dyn_cast<clang::BinaryOperator>(&test);
  if (!comparison || !comparison->isRelationalOp()) return false;
  const bool isStrict =
      comparison->getOpcode() == clang::BO_LT || comparison->getOpcode() == clang::BO_GT;
  return (variableOf(comparison->getLHS()) == &variable ||
          variableOf(comparison->getRHS()) == &variable) &&
         (variable.getType()->isSignedIntegerType() || (isStrict && std::abs(step) == 1));
}

}  // namespace

std::vector<Translator::Counter> Translator::countersOf(const LoopParts& parts) {
  if (!parts.condition || isa<clang::DoStmt>(parts.loop)) return {};
  Steps steps;
  gatherSteps(parts.condition, false, steps);
  gatherSteps(parts.body, true, steps);
  gatherSteps(parts.advance, true, steps);
  std::vector<const clang::Expr*> tests;
  gatherTests(*parts.condition, tests);

  std::vector<Counter> counters;
  for (const auto& [variable, step] : steps) {
    const auto test = std::ranges::find_if(tests, [&](const clang::Expr* one) {
      return bounds(*one, *variable, step) && !one->HasSideEffects(context);
    });
    if (step == 0 || test == tests.end() || !variable->getType()->isIntegerType() ||
        !variable->hasLocalStorage() || !program.usesOf(*variable).addresses.empty()) {
      continue;
    }
    const Binding binding = bindingOf(*variable, parts.loop->getBeginLoc());
    if (!binding.known.number || ir::sizeOf(binding.known.number->type) < 4) continue;
    const Expr start = indexer.valueOf(binding.known.number);
    const bool isFirst = test == tests.begin();
    const Expr trips = mostTrips(parts, **test, isFirst, *variable, start, step);
    if (!trips) continue;
    const Expr element = storage.element(binding.home, parts.loop->getBeginLoc());
    const auto after = [&](const Expr& iterations) {
      const Expr end = normalized(plus(start, times(integer(step), iterations)));
      return step > 0 ? Range{element, start, end} : Range{element, end, start};
    };
    const Range inBody = after(minus(trips, integer(1)));
    const Range always = after(maxOf(trips, integer(0)));
    counters.push_back({variable, isFirst ? inBody : always, inBody, always});
  }
  return counters;
}

/// How many times the test can hold; null if that is unknown, or rests on an assumption.
Expr Translator::mostTrips(const LoopParts& parts, const clang::Expr& test, bool isFirst,
                           const VarDecl& variable, const Expr& start, int64_t step) {
  const Expr counter = ir::variable(makeName(kIteratorSigil, "counter", "counter"));
  const Scalar type = bindings_.at(&variable).known.number->type;
  const SaveAndRestore bindings(bindings_);
  const SaveAndRestore branches(nest.branches, nest.branches + (isFirst ? 0 : 1));
  const SaveAndRestore eager(eager_, true);
  forget(changedBy(parts), parts.loop->getBeginLoc());
  bindings_.at(&variable).known.number = ir::cast(type, counter);
  Expr typed;
  collect([&] { typed = truth(test); });
  if (readsMemory(typed) || !isAffine(start)) return nullptr;

  // An int that counts up from zero keeps its value beside a size_t.
  const bool staysPositive = step > 0 && start->op == Op::Integer && start->value >= 0;
  const Expr condition = ir::rewrite(indexer.truthOf(typed), [&](const Expr& node) {
    const bool holds = node->op == Op::Within && ir::same(node->operands[0], counter);
    return holds && staysPositive ? counter : node;
  });
  if (hasAssumption(minus(condition, start))) return nullptr;
  const auto found = boundsOf(condition, counter, start, step, symbols);
  return found ? found->trips : nullptr;
}

void Translator::narrowRanges(const Expr& condition, bool outcome) {
  const auto& sides = condition->operands;
  if (condition->op == Op::Not) return narrowRanges(sides[0], !outcome);
  if (condition->op == (outcome ? Op::And : Op::Or)) {
    for (const Expr& side : sides) narrowRanges(side, outcome);
  }
  if (!ir::isComparison(condition->op)) return;
  for (auto& [variable, binding] : bindings_) {
    if (!binding.range || !ir::same(sides[0], binding.range->element) || readsMemory(sides[1]))
      continue;
    const Expr limit = indexer.valueOf(sides[1]);
    if (!isAffine(limit) || hasAssumption(limit)) continue;
    Range& range = *binding.range;
    const auto test = ir::binary(condition->op, ir::variable("counter"), limit);
    if (const auto slack = slackOf(outcome ? test : ir::unary(Op::Not, test))) {
      const auto [sign, rest] = slack->dividedBy(Polynomial::variable("counter"));
      if (sign == -1) range.most = minOf(range.most, rest.toExpr());
      if (sign == 1) range.least = maxOf(range.least, (rest * -1).toExpr());
    } else if ((condition->op == Op::NotEqual) == outcome) {
      const auto stepFrom = [&](const Expr& end, int64_t step) {
        return ir::select(ir::binary(Op::Equal, end, limit), plus(end, integer(step)), end);
      };
      range = {range.element, stepFrom(range.least, 1), stepFrom(range.most, -1)};
    }
  }
}

/// As under `if (p < n)`, which tells that a search has found something.
Translator::Value Translator::withNarrowedRanges(const Expr& condition, bool outcome,
                                                 const Arm& arm) {
  constexpr int kLargestBound = 60;  // Nodes.
  std::map<const VarDecl*, std::pair<Range, Range>> narrowed;
  for (const auto& [variable, binding] : bindings_) {
    if (binding.range) narrowed[variable].first = *binding.range;
  }
  if (narrowed.empty()) return arm();
  narrowRanges(condition, outcome);
  for (auto& [variable, ranges] : narrowed) {
    Range& range = *bindings_.at(variable).range;
    if (!hasAtMost(kLargestBound, plus(range.least, range.most))) range = ranges.first;
    ranges.second = range;
  }
  const Value result = arm();
  for (const auto& [variable, ranges] : narrowed) {
    const auto found = bindings_.find(variable);
    if (found != bindings_.end() && found->second.range == ranges.second)
      found->second.range = ranges.first;
  }
  return result;
}

Expr Translator::withRanges(const Expr& offset) {
  if (!readsMemory(offset)) return offset;
  return ir::rewrite(offset, [&](const Expr& node) {
    if (node->op != Op::Cast || node->type != Scalar::Index) return node;
    for (const auto& [variable, binding] : bindings_) {
      if (binding.range && ir::same(binding.range->element, node->operands[0]))
        return knownBetween(node, binding.range->least, binding.range->most);
    }
    return node;
  });
}

}  // namespace tunectl::frontend
