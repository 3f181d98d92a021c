#include "search/nest/draft.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "compiler/model/alignment.h"
#include "compiler/model/legality.h"
#include "compiler/transform/replay.h"

namespace tunectl::search {
namespace {

/// Replay makes stages after all steps of order, so they must fit the order as it is now.
void restage(Plan& plan, const Recipe& steps) {
  std::erase_if(plan.copies, std::not_fn(&model::Copy::isKeyedByLoops));
  for (const Step& step : steps) {
    if (transform::is<transform::Stage>(step)) transform::applyStep(plan, step);
  }
}

/// Replay aligns last of all, so that step gives way to later ones that leave it no room.
void withdrawUnfitAlignments(Plan& plan, Recipe& steps) {
  for (auto& [index, hints] : plan.hints) {
    if (!hints.aligns || obstacleToAligning(plan, index).empty()) continue;
    hints.aligns = false;
    std::erase_if(steps, [&name = plan.statement(index).name](const Step& step) {
      return transform::is<transform::Align>(step) && transform::statementOf(step) == name;
    });
  }
}

}  // namespace

void Draft::apply(const Step& step) {
  if (const Verdict verdict = tryApply({step}); !verdict)
    throw InternalError("the search could not apply " + *verdict.refusal);
}

Verdict Draft::tryApply(const Recipe& steps, const std::vector<int>& reordered) {
  const std::string key =
      fmt::format("{}\n{}\n{}", transform::toString(steps), reordered, transform::toString(steps_));
  const auto* known = attempts_->find(key);
  if (known == nullptr) known = &attempts_->add(key, attempt(steps, reordered));
  if (const auto* refused = std::get_if<Verdict>(known)) return *refused;
  plan_ = std::get<Plan>(*known);
  extend(steps_, steps);
  withdrawUnfitAlignments(plan_, steps_);
  return {};
}

std::variant<Verdict, Plan> Draft::attempt(const Recipe& steps,
                                           const std::vector<int>& reordered) const {
  const auto refusal = [&](const std::string& cause) {
    return Verdict{transform::toString(steps) + ": " + cause};
  };
  Plan next = plan_;
  try {
    for (const Step& step : steps) transform::applyStep(next, step);
    if (!keepsDependences(*next.scop, next.schedule, reordered))
      return refusal("it breaks a dependence");
    const auto reorders = [](const Step& step) {
      return kindOf(step).phase == transform::Phase::Order;
    };
    if (std::ranges::any_of(steps, reorders)) restage(next, steps_);
  } catch (const InputError& misfit) {
    return refusal(misfit.diagnostic().cause);
  }
  return next;
}

const Schedule& Draft::node(const Loop& loop) const {
  if (loop.statement == kRoot.statement) return plan_.schedule;
  for (const Schedule* one : around(loop.statement)) {
    if (one->rows.at(loop.statement).name == loop.name) return *one;
  }
  throw InternalError("the search lost loop " + loop.name + " of " + nameOf(loop.statement));
}

int Draft::deepestIn(const Schedule& loop) const {
  return std::ranges::max(statementsOf(loop), {},
                          [&](int index) { return statement(index).depth(); });
}

Loops Draft::outside(const Loop& loop) const {
  return plan_.around(loop.statement, indexOf(around(loop.statement), &node(loop)));
}

std::vector<Loop> Draft::loopsInside(const Loop& parent) const {
  std::vector<Loop> loops;
  for (const Schedule& child : node(parent).children) {
    if (child.isRolled()) loops.push_back(loopOf(child, deepestIn(child)));
  }
  return loops;
}

std::vector<Loop> Draft::loopsBelow(const Loop& parent) const {
  std::vector<Loop> loops;
  for (const Loop& loop : loopsInside(parent)) {
    extend(loops, loopsBelow(loop));
    loops.push_back(loop);
  }
  return loops;
}

std::vector<Loop> Draft::nestsOf(const std::vector<int>& statements, const Loop& parent) const {
  return filtered(loopsInside(parent),
                  [&](const Loop& nest) { return contains(statements, nest.statement); });
}

Chain Draft::chainFrom(const Loop& loop) const {
  const int deepest = deepestIn(node(loop));
  Chain chain;
  for (const Schedule* at = &node(loop); at->isRolled(); at = at->children.data()) {
    chain.push_back(loopOf(*at, deepest));
    if (at->children.size() != 1) break;
  }
  return chain;
}

double Draft::instancesOf(int index) const {
  const std::pair key(plan_.scop, index);
  if (!instances_->contains(key))
    instances_->emplace(key, model::estimateVolume(likelyDomain(scop(), index, target_->sizes)));
  return instances_->at(key);
}

int64_t Draft::extentOf(const Loop& loop) const {
  const isl::set values = likelyDomain(scop(), loop.statement, target_->sizes)
                              .apply(node(loop).rows.at(loop.statement).value.as_map());
  return poly::integer(values.dim_max_val(0).sub(values.dim_min_val(0))).value_or(0) + 1;
}

}  // namespace tunectl::search
