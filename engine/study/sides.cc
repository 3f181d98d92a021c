// From which sizes a GPU beats the processor. Each keeps the rate that it was measured at, but for
// the GPU's transfers and launches, which grow in their own ways.

#include "engine/study/analyze.h"
#include "engine/study/study.h"

namespace tunectl::engine {
namespace {

struct Load {
  double instances = 0;
  double overheadSeconds = 0;
};

Load loadOf(const Study& study, const std::vector<model::Plan>& plans, const v1::Gpu& gpu) {
  Load load;
  auto plan = plans.begin();
  for (const StudiedRegion& region : study.regions) {
    const auto volumeOf = [&](const isl::set& points) {
      return model::estimateVolume(poly::withoutFloors(poly::fixParameters(points, region.values)));
    };
    for (const int index : region.scop->running())
      load.instances += volumeOf(region.scop->statements[index].domain);
    for (const model::Grid& grid : plan->grids) {
      load.overheadSeconds +=
          study.target.gpu->launchSeconds *
          volumeOf(pointsOf(*plan, grid.scope.statements.back(), grid.scope.depth));
    }
    for (const model::Copy& copy : plan->copies) {
      if (copy.memory != model::Memory::Device) continue;
      for (const isl::map& moved : {copy.in, copy.out}) {
        if (moved.is_empty()) continue;
        const double bytes =
            volumeOf(poly::simpleHull(moved.range())) * sizeOf(plan->array(copy.array).element);
        load.overheadSeconds += gpu.round_trip_seconds() + bytes / gpu.transfer_bytes_per_second();
      }
    }
    ++plan;
  }
  return load;
}

}  // namespace

v1::Sides weighSides(const Compiler& compiler, const search::Target& target, const v1::Gpu& gpu,
                     v1::Sides sides) {
  constexpr std::chrono::seconds kPatience{2};
  // The overheads are estimates, and must not leave the kernels no time at all.
  constexpr double kMostOverhead = 0.99;
  v1::Analysis unused;
  const Study study(compiler.program(), target, kPatience, unused);
  const std::vector<model::Plan> plans = study.plansFor(sides.gpu_recipe());
  sides.set_is_weighed(study.attemptInTime("sides", [&] {
    const Load given = loadOf(study, plans, gpu);
    const double overhead = std::min(given.overheadSeconds, kMostOverhead * sides.gpu_seconds());
    const std::optional<double> scale = breakEven([&](double tried) {
      const Load there = loadOf(study.scaled(tried), plans, gpu);
      const double work = there.instances / given.instances;
      return overhead * there.overheadSeconds / given.overheadSeconds +
                 (sides.gpu_seconds() - overhead) * work <
             sides.cpu_seconds() * work;
    });
    if (scale) study.scaled(*scale).listValues(*sides.mutable_gpu_wins_from());
  }));
  return sides;
}

}  // namespace tunectl::engine
