#include "compiler/transform/replay.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "compiler/model/fusing.h"
#include "compiler/model/legality.h"

namespace tunectl::transform {
namespace {

using Plans = std::vector<std::optional<model::Plan>>;

size_t regionOf(const Recipe& recipe, size_t step, const Plans& plans) {
  const std::string wanted = statementOf(recipe[step]);
  std::vector<std::string> outline;
  for (size_t region = 0; region < plans.size(); ++region) {
    if (!plans[region]) continue;
    for (const model::Statement& statement : plans[region]->scop->statements) {
      if (statement.name == wanted) return region;
      outline.push_back(
          fmt::format("{}({})", statement.name, fmt::join(statement.iterators, ", ")));
    }
  }
  Diagnostic unknown = diagnose(recipe, step, "it names no statement of the kernel");
  unknown.remedy += fmt::format(", and the statements are {}", fmt::join(outline, ", "));
  throw InputError(unknown);
}

/// Records the usual fusing before any rewrite can bring a product and a sum together.
model::Plan startingPlan(const std::shared_ptr<const model::Scop>& original) {
  if (original->relaxed) return model::originalPlan(original);
  model::Scop scop = *original;
  for (model::Statement& statement : scop.statements) {
    std::vector<model::Fusing> fusings;
    for (const model::MultiplyAdd& sum : model::multiplyAddsIn(statement.code))
      fusings.push_back(sum.withinExpression());
    statement.code = model::withFusings(statement.code, fusings);
  }
  return model::originalPlan(std::make_shared<const model::Scop>(std::move(scop)));
}

}  // namespace

bool suitsToBuild(const Step& step) { return is<Contract, Target>(step); }

void applyStep(model::Plan& plan, const Step& step) {
  std::visit([&](const auto& typed) { typed.kDefinition.apply(typed, plan); }, step);
}

Plans replay(const model::Program& program, const Recipe& recipe) {
  Plans plans;
  for (const auto& scop : program.scops()) {
    plans.push_back(scop ? std::optional(startingPlan(scop)) : std::nullopt);
  }
  std::vector<size_t> order(recipe.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t step) { return kindOf(recipe[step]).phase; });

  std::vector<bool> named(plans.size(), std::ranges::all_of(recipe, suitsToBuild));
  for (const size_t step : order) {
    const bool isForAll = is<Target>(recipe[step]);
    const size_t only = isForAll ? 0 : regionOf(recipe, step, plans);
    for (size_t region = 0; region < plans.size(); ++region) {
      if (!plans[region] || (!isForAll && region != only)) continue;
      try {
        applyStep(*plans[region], recipe[step]);
      } catch (const Misfit& misfit) {
        throw InputError(diagnose(recipe, step, misfit.cause()));
      }
      named[region] = named[region] || !suitsToBuild(recipe[step]);
    }
  }
  for (size_t region = 0; region < plans.size(); ++region) {
    if (!named[region]) plans[region].reset();
    if (!plans[region]) continue;
    if (auto violation = model::findViolation(*plans[region])) {
      throw InputError(*std::move(violation));
    }
  }
  return plans;
}

}  // namespace tunectl::transform
