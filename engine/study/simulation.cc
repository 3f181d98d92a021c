// The pebble game, at the largest sizes that it plays in a few seconds.

#include <fmt/core.h>

#include <cmath>

#include "compiler/analysis/counting.h"
#include "compiler/analysis/iolb/pebbles.h"
#include "engine/study/study.h"

namespace tunectl::engine {
namespace {

/// In accesses. Given sizes are kept up to the first, and else scaled down to the second.
constexpr double kLongestGame = 16e6;
constexpr double kUsualGame = 4e6;

double accessesIn(const Study& study) {
  double accesses = 0;
  for (const StudiedRegion& region : study.regions) {
    for (const int index : model::statementsOf(region.scop->original)) {
      const model::Statement& statement = region.scop->statements[index];
      accesses +=
          analysis::valueAt(analysis::count(statement.domain, region.values), region.values) *
          static_cast<double>(statement.accesses.size());
    }
  }
  return accesses;
}

/// Nothing where the loops are too long at any sizes.
std::optional<double> playableScale(const Study& study) {
  if (accessesIn(study) <= kLongestGame) return 1;
  constexpr double kStep = 0.85;
  for (double scale = kStep; scale > 1e-12; scale *= kStep) {
    if (accessesIn(study.scaled(scale)) <= kUsualGame) return scale;
  }
  return std::nullopt;
}

}  // namespace

void addSimulation(const Study& study, const std::string& recipe, int64_t words) {
  if (const model::Statement* statement = study.findStatement(hasIrregularAccess)) {
    study.addGap("simulation", fmt::format("data choose the elements that line {} touches",
                                           statement->location.line));
    return;
  }
  study.attempt("simulation", [&] {
    const std::optional<double> scale = playableScale(study);
    if (!scale) {
      study.addGap("simulation", "the loops' bounds are constants, too large to play through");
      return;
    }
    Study small = study.scaled(*scale);
    v1::Simulation simulation;
    small.listValues(*simulation.mutable_sizes());
    simulation.set_words(words);
    auto region = small.regions.begin();
    for (const model::Plan& plan : study.plansFor(recipe)) {
      const analysis::Game game = analysis::play(plan, region++->values, words);
      simulation.set_instances(simulation.instances() + game.instances);
      simulation.set_optimal(simulation.optimal() + game.optimal);
      simulation.set_least_recently_used(simulation.least_recently_used() + game.leastRecentlyUsed);
    }
    simulation.set_lower_bound(std::floor(small.leastLoads(static_cast<double>(words))));
    *study.report.mutable_simulation() = simulation;
  });
}

}  // namespace tunectl::engine
