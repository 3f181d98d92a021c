#include "search/draft.h"

#include <algorithm>

#include "compiler/codegen/packs.h"
#include "compiler/model/legality.h"
#include "compiler/model/program.h"
#include "compiler/transform/replay.h"

namespace tunectl::search {

namespace {

/// Replay makes stages after all steps of order, so they must fit the order as it is now.
void restage(model::Plan& plan, const std::vector<std::string>& steps, size_t count) {
  if (plan.stages.size() > count) return;
  plan.stages.clear();
  for (const std::string& step : steps) {
    if (step.starts_with("stage(")) transform::applyStep(plan, transform::parseRecipe(step).at(0));
  }
}

}  // namespace

bool Draft::tryApply(const std::vector<std::string>& steps, const std::vector<int>& affected) {
  model::Plan next = plan_;
  try {
    for (const std::string& step : steps)
      transform::applyStep(next, transform::parseRecipe(step).at(0));
    if (!model::keepsDependences(*next.scop, next.schedule, affected)) return false;
    if (!plan_.stages.empty()) restage(next, steps_, plan_.stages.size());
    if (next.packs.size() > plan_.packs.size())
      codegen::freshPoints(next, next.packs.back().statement);
  } catch (const InputError&) {
    return false;
  }
  plan_ = std::move(next);
  steps_.insert(steps_.end(), steps.begin(), steps.end());
  return true;
}

const Schedule& Draft::node(const LoopName& loop) const {
  if (loop.name.empty()) return plan_.schedule;
  for (const Schedule* around : model::loopsAround(plan_.schedule, loop.statement)) {
    if (around->rows.at(loop.statement).name == loop.name) return *around;
  }
  throw InternalError("the search lost loop " + spell(loop));
}

std::vector<const Schedule*> Draft::outside(const LoopName& loop) const {
  if (loop.name.empty()) return {};
  auto loops = model::loopsAround(plan_.schedule, loop.statement);
  loops.erase(std::ranges::find(loops, &node(loop)), loops.end());
  return loops;
}

std::vector<LoopName> Draft::loopsInside(const LoopName& parent) const {
  std::vector<LoopName> loops;
  for (const Schedule& child : node(parent).children) {
    if (!child.isLoop() || child.isPoint()) continue;
    const int statement = deepestStatement(child, scop());
    loops.push_back({statement, child.rows.at(statement).name});
  }
  return loops;
}

std::vector<LoopName> Draft::chainFrom(const LoopName& loop) const {
  const int statement = deepestStatement(node(loop), scop());
  std::vector<LoopName> chain;
  for (const Schedule* at = &node(loop); at->isLoop() && !at->isPoint(); at = at->children.data()) {
    chain.push_back({statement, at->rows.at(statement).name});
    if (at->children.size() != 1) break;
  }
  return chain;
}

int deepestStatement(const Schedule& loop, const model::Scop& scop) {
  return std::ranges::max(model::statementsOf(loop), {},
                          [&](int statement) { return scop.statements[statement].depth(); });
}

}  // namespace tunectl::search
