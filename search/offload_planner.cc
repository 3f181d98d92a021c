#include "search/offload_planner.h"

#include <fmt/core.h>

#include <span>

#include "compiler/analysis/bands.h"
#include "compiler/analysis/regions.h"
#include "compiler/model/legality.h"
#include "compiler/model/value_flow.h"
#include "compiler/transform/operands.h"
#include "compiler/transform/order/band_steps.h"
#include "compiler/transform/replay.h"

namespace tunectl::search {
namespace {

using model::Copy, model::Plan, model::Schedule, model::Scop, model::Use;
using transform::Offload, transform::Recipe, transform::refuse;

/// Some steps, and the plan that they lead to.
struct Attempt {
  Plan plan;
  Recipe steps;

  void add(const transform::Step& step) { transform::applyStep(plan, steps.emplace_back(step)); }
  const std::string& nameOf(int statement) const { return plan.statement(statement).name; }
  /// The last of the statement's first `depth` loops.
  transform::LoopName loopAt(int statement, int depth) const {
    const auto loops = plan.around(statement);
    return {nameOf(statement), depth == 0 ? "" : loops[depth - 1]->rows.at(statement).name};
  }
  bool isLegal(const std::vector<int>& statements) const {
    return keepsDependences(*plan.scop, plan.schedule, statements);
  }
};

/// Elements of one array that lie close enough to share a buffer.
struct Neighbours {
  std::vector<Use> uses;
  isl::map region;  ///< { tile -> element }

  bool isWritten() const {
    return std::ranges::any_of(uses, [](const Use& use) { return use.access.isWrite; });
  }
};

std::vector<Neighbours> neighboursIn(const Plan& plan, const model::Scope& tile,
                                     const std::string& array) {
  constexpr double kSpareElements = 64;
  std::vector<Neighbours> all;
  for (const Use& use : usesOf(*plan.scop, tile.statements, array)) {
    const isl::map own =
        use.access.relation.apply_domain(prefixOf(plan, use.statement, tile.depth));
    auto near = std::ranges::find_if(all, [&](const Neighbours& some) {
      return model::volumeOf(some.region.unite(own)) <=
             2 * (model::volumeOf(some.region) + model::volumeOf(own)) + kSpareElements;
    });
    if (near == all.end()) near = all.insert(near, {{}, own});
    near->uses.push_back(use);
    near->region = near->region.unite(own).coalesce();
  }
  return all;
}

/// As far out as the buffer's box does not grow.
int depthFor(isl::map region, const model::Launch& launch) {
  const double volume = model::volumeOf(region);
  for (int depth = launch.tile.depth; depth > launch.outer; --depth) {
    region = poly::splitAfter(poly::projectOut(poly::flatten(region), depth - 1, 1), depth - 1);
    if (model::volumeOf(region.coalesce()) > volume) return depth;
  }
  return launch.outer;
}

void addBuffers(Attempt& attempt, const std::string& array, bool overlapsCopies) {
  const model::Launch launch = attempt.plan.launches.back();
  const Scop& scop = *attempt.plan.scop;
  const std::string& name = scop.array(array).sourceName();
  const std::vector<Neighbours> all = neighboursIn(attempt.plan, launch.tile, array);
  // Otherwise one buffer may hold what another has changed, and each lasts for one tile only.
  const bool isCoherent = all.size() == 1 || std::ranges::none_of(all, &Neighbours::isWritten);
  for (const Neighbours& some : all) {
    const int depth = isCoherent ? depthFor(some.region, launch) : launch.tile.depth;
    transform::Local step{name, {}, attempt.loopAt(launch.tile.statements[0], depth)};
    for (const Use& use : some.uses) {
      const std::string element = transform::Local::nameOf(scop, use);
      const bool isAmbiguous = all.size() > 1 || name != array;
      if (isAmbiguous && !contains(step.elements, element)) step.elements.push_back(element);
    }
    const bool hasNextTile = isCoherent && depth > launch.outer;
    if (hasNextTile && !launch.slab) step.keep = 1;
    if (hasNextTile && overlapsCopies) {
      Attempt doubled = attempt;
      doubled.add(transform::Local{name, step.elements, step.at, 2, step.keep});
      if (!some.isWritten() || !findFault(doubled.plan, doubled.plan.copies.back())) {
        attempt = std::move(doubled);
        continue;
      }
    }
    attempt.add(step);
  }
  const auto own = std::span(attempt.plan.copies).last(isCoherent ? 0 : all.size());
  for (const Copy& one : own) {
    for (const Copy& other : own) {
      if (&one == &other || one.out.is_disjoint(other.in.unite(other.out))) continue;
      refuse("a tile reaches an element of '{}' that it writes through two subscripts", name);
    }
  }
}

/// Those of the band that an array's subscripts follow.
std::set<size_t> loopsFollowed(const analysis::BandArray& array) {
  std::set<size_t> loops;
  for (const analysis::Subscript& subscript : array.subscripts) {
    for (size_t loop = 0; loop < subscript.coefficients.size(); ++loop) {
      if (subscript.coefficients[loop] != 0) loops.insert(loop);
    }
  }
  return loops;
}

class OffloadPlanner {
 public:
  OffloadPlanner(Plan plan, const Offload& wish)
      : made_{std::move(plan)},
        wish_(wish),
        memory_(wish.bytes()),
        overlaps_(transform::checked(wish.buffers.value_or(1), 1, 2) == 2) {}

  Recipe run() {
    // What no tile can mend is refused first.
    for (const Schedule& nest : made_.plan.schedule.children) {
      if (!nest.isRolled()) continue;
      Attempt(made_).add(
          Offload{wish_.memory, {}, made_.loopAt(firstIn(nest), 1), {}, wish_.rows, wish_.width});
    }
    distributeInside(made_.plan.schedule, 0);
    placeInside(made_.plan.schedule, 0);
    return std::move(made_.steps);
  }

 private:
  static constexpr int kMostAttempts = 6;

  static int firstIn(const Schedule& node) { return statementsOf(node)[0]; }

  /// Deeper perfect nests make tiles that reuse more. Takes a copy, as it changes the plan.
  void distributeInside(Schedule parent, int outer) {
    for (const Schedule& loop : parent.children) {
      int first = firstIn(loop);
      if (!loop.isRolled() || analysis::tileDepthOf(made_.plan, first) > 0) continue;
      distributeInside(loop, outer + 1);
      const auto body = made_.plan.around(first)[outer]->children;
      for (size_t cut = 1; cut < body.size(); ++cut) {
        if (!body[cut - 1].isRolled() && !body[cut].isRolled()) continue;
        Attempt apart = made_;
        apart.add(transform::Distribute{{{apart.nameOf(first)}, {apart.nameOf(firstIn(body[cut]))}},
                                        apart.loopAt(first, outer + 1).loop});
        if (!apart.isLegal(statementsOf(loop))) continue;
        made_ = std::move(apart);
        first = firstIn(body[cut]);
      }
    }
  }

  void placeInside(Schedule parent, int outer) {
    for (Schedule& loop : parent.children) {
      if (!loop.isRolled() || place(loop, outer)) continue;
      if (std::ranges::none_of(loop.children, &Schedule::isRolled)) {
        refuse("{} has no tile to offload: {}", made_.nameOf(firstIn(loop)), obstacle_);
      }
      placeInside(std::move(loop), outer + 1);
    }
  }

  bool place(const Schedule& loop, int outer) {
    const int statement = firstIn(loop);
    const int tiles = static_cast<int>(analysis::tileDepthOf(made_.plan, statement)) - outer;
    int chain = transform::perfectDepthOf(loop);
    if (tiles > 0) return tiles <= chain && adopt(made_, statement, outer, tiles) == Fit::Yes;
    for (; chain > 0; --chain) {
      if (tileToFit(statement, outer, chain)) return true;
    }
    return false;
  }

  enum class Fit { Yes, TooLarge, No };

  Fit adopt(Attempt attempt, int statement, int outer, int tiles) {
    const size_t step = attempt.steps.size();
    attempt.add(Offload{{{}, transform::kLargestMemory},
                        {},
                        attempt.loopAt(statement, outer + 1),
                        tiles,
                        wish_.rows,
                        wish_.width});
    const model::Launch launch = attempt.plan.launches.back();
    try {
      for (const std::string& array : arraysNeedingBuffers(attempt.plan, launch))
        addBuffers(attempt, array, overlaps_);
    } catch (const transform::Misfit& misfit) {
      obstacle_ = misfit.cause();
      return Fit::No;
    }
    needed_ = attempt.plan.launches.back().bytes;
    if (needed_ > memory_) {
      obstacle_ = fmt::format("the smallest needs {} bytes", needed_);
      return Fit::TooLarge;
    }
    std::get<Offload>(attempt.steps[step]).memory = wish_.memory;
    made_ = std::move(attempt);
    return Fit::Yes;
  }

  /// In bytes, for any sizes. Copies out cost as much as copies in.
  analysis::Band bandOf(int statement, int outer, int count) const {
    const Scop& scop = *made_.plan.scop;
    analysis::Band band = analysis::PlacedBand(made_.plan, statement, outer, count, {}).band();
    std::erase_if(band.arrays, [&](const analysis::BandArray& array) {
      return scop.array(array.name).isTemporary &&
             loopsFollowed(array).size() == band.extents.size();
    });
    for (analysis::BandArray& array : band.arrays) {
      array.elementSize = sizeOf(scop.array(array.name).element);
      array.isRead = true;
    }
    return band;
  }

  /// The tiles that move the least are thin, and so make for many small copies.
  std::vector<int64_t> granulesOf(const analysis::Band& band, int64_t capacity) const {
    constexpr int64_t kThickest = 64;
    std::vector<int64_t> granules(band.extents.size(), kThickest);
    while (granules[0] > 1 && 4 * analysis::footprint(band, granules) > capacity)
      std::ranges::fill(granules, granules[0] / 2);
    if (!wish_.rows) return granules;
    // Tiles of whole transfers need no padding.
    const auto suit = [&](const analysis::Subscript& subscript, int64_t side) {
      for (size_t loop = 0; loop < granules.size(); ++loop) {
        if (subscript.coefficients[loop] != 0) granules[loop] = std::lcm(granules[loop], side);
      }
    };
    for (const auto& [name, subscripts, bytes, isRead] : band.arrays) {
      const int64_t row = std::max<int64_t>(*wish_.width / bytes, 1);
      if (subscripts.size() > 1) suit(subscripts.end()[-2], *wish_.rows);
      if (!subscripts.empty())
        suit(subscripts.back(), subscripts.size() > 1 ? row : row * *wish_.rows);
    }
    return granules;
  }

  /// Sums over several loops must take their terms in order.
  std::vector<bool> sumsOf(const analysis::Band& band, int statement) const {
    std::vector<bool> sums(band.extents.size());
    for (const model::Access& access : made_.plan.statement(statement).accesses) {
      const auto array = std::ranges::find(band.arrays, access.array(), &analysis::BandArray::name);
      if (!access.isWrite || array == band.arrays.end()) continue;
      for (size_t loop = 0; loop < sums.size(); ++loop)
        sums[loop] = sums[loop] || !loopsFollowed(*array).contains(loop);
    }
    return sums;
  }

  /// The cheapest that is legal, and how many loops it leaves over tiles.
  std::optional<std::pair<Attempt, int>> tiled(const analysis::Band& band, int statement, int outer,
                                               int64_t capacity) const {
    const auto solutions = analysis::solve(band, {capacity}, granulesOf(band, capacity));
    const std::vector<int> inside = nestAt(made_.plan.schedule, statement, outer).statements;
    for (const std::vector<bool>& pinned :
         {std::vector<bool>(band.extents.size()), sumsOf(band, statement)}) {
      for (const analysis::Tiling& solution : solutions) {
        const analysis::Tiling tiling =
            transform::withinLimits(analysis::pinning(solution, pinned), band.extents);
        Attempt attempt = made_;
        for (const auto& step :
             transform::stepsOf(tiling, band.extents, made_.plan, statement, outer))
          attempt.add(step);
        int overTiles = 0;
        for (size_t loop = 0; loop < band.extents.size(); ++loop)
          overTiles += tiling.sizes[loop] == 1 || tiling.sizes[loop] < band.extents[loop] ? 1 : 0;
        if (attempt.isLegal(inside)) return std::pair(std::move(attempt), overTiles);
      }
    }
    return std::nullopt;
  }

  bool tileToFit(int statement, int outer, int count) {
    const analysis::Band band = bandOf(statement, outer, count);
    int64_t capacity = overlaps_ ? memory_ / 2 : memory_;
    for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
      const auto found = tiled(band, statement, outer, capacity);
      if (!found) return false;
      const Fit fit = adopt(found->first, statement, outer, found->second);
      if (fit != Fit::TooLarge || capacity == 0) return fit == Fit::Yes;
      const double excess = static_cast<double>(needed_) / memory_ * (1.01 + 0.1 * attempt);
      capacity = attempt + 2 == kMostAttempts ? 0 : static_cast<int64_t>(capacity / excess);
    }
    return false;
  }

  Attempt made_;
  Offload wish_;
  int64_t memory_;
  bool overlaps_;
  std::string obstacle_;  ///< To the last tile that was tried, which needed this many bytes.
  int64_t needed_ = 0;
};

bool isOpenOffload(const transform::Step& step) {
  return transform::is<Offload>(step) && !std::get<Offload>(step).at;
}

}  // namespace

Recipe withOffloadPlanned(const model::Program& program, Recipe recipe) {
  const size_t open = std::ranges::find_if(recipe, isOpenOffload) - recipe.begin();
  if (open == recipe.size()) return recipe;
  Recipe planned = recipe;
  planned.erase(planned.begin() + static_cast<ptrdiff_t>(open));
  try {
    const auto& wish = std::get<Offload>(recipe[open]);
    if (wish.tiles) refuse("tiles= needs at=");
    if (std::ranges::any_of(planned, transform::is<Offload>))
      refuse("the kernel is offloaded already");
    const auto plans = transform::replay(program, planned);
    for (size_t region = 0; region < plans.size(); ++region) {
      const auto& scop = program.scops()[region];
      if (!scop) continue;
      const Plan start = plans[region].value_or(originalPlan(scop));
      if (!start.copies.empty()) refuse("an offloaded tile has its buffers already");
      extend(planned, OffloadPlanner(start, wish).run());
    }
  } catch (const transform::Misfit& misfit) {
    throw InputError(transform::diagnose(recipe, open, misfit.cause()));
  }
  return planned;
}

std::string withOffloadPlanned(const model::Program& program, const std::string& recipe) {
  const Recipe steps = transform::parseRecipe(recipe);
  if (std::ranges::none_of(steps, isOpenOffload)) return recipe;
  return program.withinLimits([&] { return toString(withOffloadPlanned(program, steps)); });
}

}  // namespace tunectl::search
