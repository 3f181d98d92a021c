#include "compiler/transform/replay.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/model/device.h"
#include "compiler/model/legality.h"

namespace tunectl::transform {
namespace {

using Plans = std::vector<std::optional<Plan>>;

size_t regionOf(const Recipe& recipe, size_t step, const Plans& plans) {
  const std::string wanted = statementOf(recipe[step]);
  Names outline;
  for (size_t region = 0; region < plans.size(); ++region) {
    if (!plans[region]) continue;
    for (const Statement& statement : plans[region]->scop->statements) {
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
Plan startingPlan(const std::shared_ptr<const Scop>& original) {
  if (original->relaxed) return originalPlan(original);
  Scop scop = *original;
  for (Statement& statement : scop.statements) {
    const auto fusings =
        mapped(model::multiplyAddsIn(statement.code), &model::MultiplyAdd::withinExpression);
    statement.code = model::withFusings(statement.code, fusings);
  }
  return originalPlan(std::move(scop));
}

}  // namespace

bool suitsToBuild(const Step& step) { return is<Contract, Target>(step); }

void applyStep(Plan& plan, const Step& step) {
  std::visit([&](const auto& typed) { typed.kDefinition.apply(typed, plan); }, step);
}

Plans replay(const model::Program& program, const Recipe& recipe) {
  Plans plans = mapped(program.scops(), [](const auto& scop) {
    return scop ? std::optional(startingPlan(scop)) : std::nullopt;
  });
  std::vector<size_t> order = indices<size_t>(recipe.size());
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
    for (Copy& copy : plans[region]->copies) {
      if (copy.isKeyedByLoops()) copy = withRegions(*plans[region], copy);
    }
    if (!plans[region]->grids.empty()) extend(plans[region]->copies, mirrorsOf(*plans[region]));
    if (auto violation = findViolation(*plans[region])) {
      throw InputError(*std::move(violation));
    }
  }
  return plans;
}

}  // namespace tunectl::transform
