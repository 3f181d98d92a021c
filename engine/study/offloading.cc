// Whether an accelerator would beat the host, once its copies are paid for.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compiler/analysis/operations.h"
#include "compiler/analysis/transfers.h"
#include "compiler/transform/recipe.h"
#include "engine/study/study.h"
#include "proto/roofline.h"
#include "search/space/least_loads.h"

namespace tunectl::engine {
namespace {

/// Both processors are taken to keep, at every size, the speed that they have at the given one.
struct Speeds {
  double host;
  double accelerator;
};

v1::Offloading predict(const Study& study, const std::vector<model::Plan>& plans,
                       const v1::Accelerator& accelerator, const Speeds& speeds) {
  const auto secondsFor = [&](const analysis::Transfers& transfers) {
    return transfers.copies * accelerator.latency_seconds() +
           (transfers.bytesIn + transfers.bytesOut) / accelerator.bytes_per_second();
  };
  v1::Offloading total;
  auto plan = plans.begin();
  for (const StudiedRegion& region : study.regions) {
    const double operations =
        analysis::valueAt(analysis::operationsOf(*region.scop, region.values), region.values);
    double seconds = operations / speeds.host;
    total.set_host_seconds(total.host_seconds() + seconds);
    if (!plan->launches.empty()) {
      const auto [all, overlapped] = analysis::transfersOf(*plan, region.values);
      seconds =
          secondsFor(all) + std::max(0.0, operations / speeds.accelerator - secondsFor(overlapped));
      total.set_bytes_in(total.bytes_in() + all.bytesIn);
      total.set_bytes_out(total.bytes_out() + all.bytesOut);
      total.set_copies(total.copies() + all.copies);
    }
    total.set_seconds(total.seconds() + seconds);
    ++plan;
  }
  return total;
}

/// What IOUB does before it tiles, such as skewing, which `offload` does not do by itself.
std::string preparationFor(const Study& study, int64_t memory) {
  transform::Recipe steps;
  for (const StudiedRegion& region : study.regions) {
    const auto bounds =
        search::upperBounds(region.scop, study.target.sizes, {memory / study.report.word_bytes()});
    bool followsTile = false;
    for (const transform::Step& step : bounds[0].steps) {
      const bool isTile = transform::is<transform::Tile>(step);
      if (!isTile && !(followsTile && transform::is<transform::Permute>(step)))
        steps.push_back(step);
      followsTile = isTile;
    }
  }
  return transform::toString(steps);
}

std::vector<std::string> recipesFor(const Study& study, const std::string& given, int64_t memory) {
  const auto isOffloaded = [](const model::Plan& plan) { return !plan.launches.empty(); };
  if (std::ranges::any_of(study.plansFor(given), isOffloaded)) return {given};
  std::vector<std::string> recipes;
  for (const std::string& start :
       std::set{given, given.empty() ? preparationFor(study, memory) : given}) {
    for (const char* buffers : {"", ", buffers=2"}) {
      recipes.push_back(fmt::format("{}{}offload(memory={}{})", start, start.empty() ? "" : "; ",
                                    memory, buffers));
    }
  }
  return recipes;
}

Speeds speedsOf(const v1::Accelerator& accelerator, const v1::Demands& demands) {
  const double seconds = accelerator.host_seconds() > 0
                             ? accelerator.host_seconds()
                             : bindingCeiling(accelerator.host(), demands, demands.least()).seconds;
  const double host = demands.operations() / seconds;
  return {host, accelerator.speedup() > 0 ? host * accelerator.speedup()
                                          : accelerator.operations_per_second()};
}

}  // namespace

void addOffloading(const Study& study, const std::string& recipe,
                   const v1::Accelerator& accelerator) {
  const Speeds speeds = speedsOf(accelerator, study.report.demands());
  if (!std::isnormal(speeds.host)) {
    study.addGap("offloading", "there is no count of operations to weigh the copies against");
    return;
  }
  study.attempt("offloading", [&] {
    const poly::TimeLimit time(4 * study.patience);
    std::optional<v1::Offloading> best;
    std::vector<model::Plan> bestPlans;
    std::string obstacle;
    for (const std::string& candidate : recipesFor(study, recipe, accelerator.memory_bytes())) {
      try {
        const std::vector<model::Plan> plans = study.plansFor(candidate);
        v1::Offloading own = predict(study, plans, accelerator, speeds);
        own.set_recipe(candidate);
        if (!best || own.seconds() < best->seconds())
          std::tie(best, bestPlans) = std::tie(own, plans);
      } catch (const InputError& error) {
        if (obstacle.empty()) obstacle = error.diagnostic().cause;
      }
    }
    if (!best) {
      study.addGap("offloading", obstacle);
      return;
    }
    const std::optional<double> scale = breakEven([&](double tried) {
      const v1::Offloading there = predict(study.scaled(tried), bestPlans, accelerator, speeds);
      return there.seconds() < there.host_seconds();
    });
    if (scale) study.scaled(*scale).listValues(*best->mutable_pays_from());
    *study.report.mutable_offloading() = *best;
  });
}

}  // namespace tunectl::engine
