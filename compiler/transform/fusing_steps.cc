#include "compiler/transform/fusing_steps.h"

#include <span>

#include "compiler/ir/linear.h"
#include "compiler/model/fusing.h"
#include "compiler/transform/operands.h"
#include "compiler/transform/replay.h"

namespace tunectl::transform {
namespace {

using model::MultiplyAdd;

Recipe unpairIfComplex(Plan& plan) try {
  const std::vector<int> running = plan.scop->running();
  if (running.empty()) return {};
  const Step step = Unpair{plan.statement(running[0]).name};
  applyStep(plan, step);
  return {step};
} catch (const Misfit&) {
  return {};
}

/// The variable that the statement leaves a product in, for later statements.
std::optional<std::string> holderOfProduct(const Scop& scop, const Statement& statement) {
  const auto store = std::ranges::find_if(statement.code, [&](const Stmt& stmt) {
    return stmt.kind == Stmt::Kind::Assign && stmt.target->op == Op::Element &&
           scop.array(stmt.target->name).origin == Array::Origin::Privatized &&
           stmt.value->op == Op::Multiply && !isInteger(stmt.value->type);
  });
  return store == statement.code.end() ? std::nullopt : std::optional(store->target->name);
}

bool addsProductOf(const Statement& joined, const std::string& holder) {
  return std::ranges::any_of(model::multiplyAddsIn(joined.code), [&](const MultiplyAdd& sum) {
    return (sum.left && sum.left->local.starts_with(holder + '_')) ||
           (sum.right && sum.right->local.starts_with(holder + '_'));
  });
}

/// Whether the loops inside this one slide a window, in which neighbours meet the same product. A
/// compiler may then round it once for all of them.
bool sharesProducts(const Scop& scop, const Statement& statement, int loop) {
  if (loop < 0) return false;
  const auto inner = std::span(statement.iterators).subspan(loop + 1);
  const auto slides = [&](const Expr& node) {
    return node->op == Op::Element &&
           std::ranges::any_of(node->operands, [&](const Expr& subscript) {
             const ir::Linear sum = linearize(subscript);
             const int64_t pace = std::abs(sum.coefficient(statement.iterators[loop]));
             return pace != 0 && std::ranges::any_of(inner, [&](const std::string& one) {
                      return std::abs(sum.coefficient(one)) == pace;
                    });
           });
  };
  const auto isWeight = [&](const Expr& node) {
    const auto movesIt = [&](const std::string& iterator) { return mentions(node, iterator); };
    return node->op == Op::Element && std::ranges::any_of(inner, movesIt) &&
           !movesIt(statement.iterators[loop]) && !scop.array(node->name).isConstant;
  };
  const auto isShared = [&](const std::optional<model::Product>& product) {
    if (!product) return false;
    const Expr whole = times(product->first, product->second);
    return anyOf(whole, slides) && !anyOf(whole, isWeight);
  };
  return std::ranges::any_of(model::multiplyAddsIn(statement.code), [&](const MultiplyAdd& sum) {
    return isShared(sum.left) || isShared(sum.right);
  });
}

/// The same for loops that start where this one is, whose subscripts do not show the window.
bool sumsMovingWindow(const Plan& plan, int statement, int loop) {
  const auto moves = [&](const Schedule* inner) { return !constantSpan(plan, *inner); };
  const Loops loops = plan.around(statement);
  return loop >= 0 && !model::multiplyAddsIn(plan.statement(statement).code).empty() &&
         std::any_of(loops.begin() + loop + 1, loops.end(), moves);
}

}  // namespace

int innermostLongLoop(const Scop& scop, int statement) {
  // gcc unrolls loops of up to this many iterations before it vectorises.
  constexpr int64_t kLongestUnrolled = 16;
  Sizes macros;
  for (const ir::Symbol& symbol : scop.symbols) {
    if (symbol.estimate && symbol.estimate->op == Op::Integer)
      macros[symbol.name] = symbol.estimate->value;
  }
  int depth = scop.statements[statement].depth();
  while (depth-- > 0) {
    const auto total = ir::evaluate(lapOf(scop, statement, depth).total, macros);
    if (!total || *total > kLongestUnrolled) break;
  }
  return depth;
}

Recipe stepsForFusing(const std::shared_ptr<const Scop>& written) {
  Plan plan = originalPlan(written);
  Recipe steps = unpairIfComplex(plan);
  const std::shared_ptr<const Scop> region = plan.scop;
  for (const int index : region->relaxed ? std::vector<int>() : region->running()) {
    if (!contains(plan.scop->running(), index)) continue;
    const Statement& statement = plan.statement(index);
    const int longLoop = innermostLongLoop(*plan.scop, index);
    const bool shares =
        sharesProducts(*plan.scop, statement, longLoop) || sumsMovingWindow(plan, index, longLoop);
    const std::optional<std::string> holder = holderOfProduct(*plan.scop, statement);
    if (!shares && !holder) continue;
    const Schedule& loop = *plan.around(index).at(shares ? longLoop : statement.depth() - 1);
    const int first = statementsOf(loop)[0];
    const Join join{{plan.statement(first).name, loop.rows.at(first).name}};
    try {
      Plan next = plan;
      applyStep(next, join);
      if (!shares && !addsProductOf(next.statement(first), *holder)) continue;
      plan = std::move(next);
      steps.emplace_back(join);
    } catch (const Misfit&) {
      continue;  // A compiler does not unroll it either.
    }
  }
  return steps;
}

}  // namespace tunectl::transform
