// for i { A }  ->  for i.1 { copy in; tile(); copy out }, where tile() is  for i { A }  on buffers

#include <fmt/core.h>

#include <algorithm>

#include "compiler/analysis/bands.h"
#include "compiler/analysis/local_buffers.h"
#include "compiler/analysis/regions.h"
#include "compiler/model/legality.h"
#include "compiler/transform/band_steps.h"
#include "compiler/transform/replay.h"
#include "compiler/transform/steps.h"

namespace tunectl::transform {
namespace {

using model::Schedule;

constexpr int64_t kLargestMemory = int64_t{1} << 40;
constexpr int kMostAttempts = 6;

bool isRolled(const Schedule& node) { return node.isLoop() && !node.isPoint(); }

int64_t bytesIn(const Operands& operands, const Argument& memory) {
  static const std::map<std::string, int> shifts = {{"K", 10}, {"M", 20}, {"G", 30}};
  if (memory.terms.empty()) return operands.number(memory, 1, kLargestMemory);
  const auto& [count, unit] = memory.terms[0];
  if (memory.terms.size() > 1 || memory.constant != 0 || !shifts.contains(unit) || count < 1 ||
      count > kLargestMemory >> shifts.at(unit)) {
    operands.fail("the memory is a number of bytes up to 1024G, such as 65536, 64K or 2M");
  }
  return count << shifts.at(unit);
}

class Offloader {
 public:
  Offloader(const Operands& operands, int64_t memory, bool overlapsCopies)
      : operands_(operands), plan_(operands.plan), memory_(memory), overlaps_(overlapsCopies) {}

  model::Offload run() {
    distributeInside(plan_.schedule);
    placeInside(plan_.schedule, 0);
    return std::move(made_);
  }

 private:
  bool isLegal(const model::Plan& plan, const std::vector<int>& statements) const {
    return model::keepsDependences(*plan.scop, plan.schedule, statements);
  }

  /// Deeper perfect nests make tiles that reuse more.
  void distributeInside(Schedule& parent) {
    std::vector<Schedule>& siblings = parent.children;
    for (size_t i = 0; i < siblings.size(); ++i) {
      const std::vector<int> statements = model::statementsOf(siblings[i]);
      if (!isRolled(siblings[i]) || analysis::tileDepthOf(plan_, statements[0]) > 0) continue;
      distributeInside(siblings[i]);
      const Schedule whole = siblings[i];
      std::set<int> before;
      for (size_t cut = 1; cut < whole.children.size(); ++cut) {
        for (const int index : model::statementsOf(whole.children[cut - 1])) before.insert(index);
        if (!isRolled(whole.children[cut - 1]) && !isRolled(whole.children[cut])) continue;
        const Schedule rest = siblings[i];
        std::set<int> after(statements.begin(), statements.end());
        std::erase_if(after, [&](int index) { return before.contains(index); });
        siblings[i] = model::restrictTo(rest, before);
        const auto next = siblings.insert(siblings.begin() + static_cast<ptrdiff_t>(i) + 1,
                                          model::restrictTo(rest, after));
        if (isLegal(plan_, statements)) {
          ++i;
          continue;
        }
        siblings.erase(next);
        siblings[i] = rest;
      }
    }
  }

  /// Takes a copy, since placing a nest changes the plan.
  void placeInside(Schedule parent, int outer) {
    for (Schedule& loop : parent.children) {
      if (!isRolled(loop) || place(loop, outer)) continue;
      if (std::ranges::none_of(loop.children, isRolled)) {
        operands_.fail(fmt::format("{} has no tile to offload: {}",
                                   operands_.statementAt(model::statementsOf(loop)[0]).name,
                                   obstacle_));
      }
      placeInside(std::move(loop), outer + 1);
    }
  }

  bool place(const Schedule& loop, int outer) {
    const int statement = model::statementsOf(loop)[0];
    int chain = 1;
    for (const Schedule* at = &loop; at->children.size() == 1 && isRolled(at->children[0]); ++chain)
      at = at->children.data();
    if (const int tiles = static_cast<int>(analysis::tileDepthOf(plan_, statement)); tiles > outer)
      return tiles <= outer + chain && adopt(plan_, {statement, outer, tiles}) == Fit::Yes;
    for (; chain > 0; --chain) {
      if (tileToFit(statement, outer, chain)) return true;
    }
    return false;
  }

  enum class Fit { Yes, TooLarge, No };

  Fit adopt(const model::Plan& plan, model::OffloadSite site) {
    if (const auto obstacle = analysis::planBuffers(plan, overlaps_, site)) {
      obstacle_ = *obstacle;
      return Fit::No;
    }
    needed_ = site.bytes;
    if (site.bytes > memory_) {
      obstacle_ = fmt::format("the smallest needs {} bytes", site.bytes);
      return Fit::TooLarge;
    }
    made_.sites.push_back(std::move(site));
    plan_.schedule = Schedule(plan.schedule);
    return Fit::Yes;
  }

  /// In bytes, for any sizes. Copies out cost as much as copies in.
  analysis::Band bandOf(int statement, int outer, int count) const {
    analysis::Band band = analysis::PlacedBand(plan_, statement, outer, count, {}).band();
    std::erase_if(band.arrays, [&](const analysis::BandArray& array) {
      return plan_.scop->array(array.name).base.empty() &&
             usedLoops(array).size() == band.extents.size();
    });
    for (analysis::BandArray& array : band.arrays) {
      array.elementSize = ir::sizeOf(plan_.scop->array(array.name).element);
      array.isRead = true;
    }
    return band;
  }

  static std::set<size_t> usedLoops(const analysis::BandArray& array) {
    std::set<size_t> loops;
    for (const analysis::Subscript& subscript : array.subscripts) {
      for (size_t loop = 0; loop < subscript.coefficients.size(); ++loop) {
        if (subscript.coefficients[loop] != 0) loops.insert(loop);
      }
    }
    return loops;
  }

  /// The tiles that move the least are thin, and so make for many small copies.
  static std::vector<int64_t> granulesOf(const analysis::Band& band, int64_t capacity) {
    constexpr int64_t kThickest = 64;
    for (int64_t side = kThickest;; side /= 2) {
      std::vector<int64_t> granules(band.extents.size(), side);
      if (side == 1 || 4 * analysis::footprint(band, granules) <= static_cast<double>(capacity))
        return granules;
    }
  }

  /// Sums over several loops must take their terms in order.
  std::vector<bool> sumsOf(const analysis::Band& band, int statement) const {
    std::vector<bool> sums(band.extents.size());
    for (const model::Access& access : operands_.statementAt(statement).accesses) {
      const auto array = std::ranges::find(band.arrays, access.array(), &analysis::BandArray::name);
      for (size_t loop = 0; access.isWrite && array != band.arrays.end() && loop < sums.size();
           ++loop)
        sums[loop] = sums[loop] || !usedLoops(*array).contains(loop);
    }
    return sums;
  }

  /// The cheapest that is legal, and how many loops it leaves over tiles.
  std::optional<std::pair<model::Plan, int>> tiled(const analysis::Band& band, int statement,
                                                   int outer, int64_t capacity) const {
    const auto solutions = analysis::solve(band, {{capacity}}, granulesOf(band, capacity));
    const std::vector<int> inside =
        model::statementsOf(*model::loopsAround(plan_.schedule, statement)[outer]);
    for (const std::vector<bool>& pinned :
         {std::vector<bool>(band.extents.size()), sumsOf(band, statement)}) {
      for (const analysis::Solution& solution : solutions) {
        const analysis::Tiling tiling =
            withinLimits(analysis::pinning(solution.levels[0], pinned), band.extents);
        model::Plan plan = plan_;
        for (const std::string& step : stepsOf(tiling, band.extents, plan_, statement, outer))
          applyStep(plan, parseRecipe(step).at(0));
        int overTiles = 0;
        for (size_t loop = 0; loop < band.extents.size(); ++loop)
          overTiles += tiling.sizes[loop] == 1 || tiling.sizes[loop] < band.extents[loop] ? 1 : 0;
        if (isLegal(plan, inside)) return std::pair(std::move(plan), overTiles);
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
      const Fit fit = adopt(found->first, {statement, outer, outer + found->second});
      if (fit != Fit::TooLarge || capacity == 0) return fit == Fit::Yes;
      const double excess = static_cast<double>(needed_) / static_cast<double>(memory_);
      capacity = attempt + 2 == kMostAttempts
                     ? 0
                     : static_cast<int64_t>(static_cast<double>(capacity) /
                                            (excess * (1.01 + 0.1 * attempt)));
    }
    return false;
  }

  const Operands& operands_;
  model::Plan& plan_;
  int64_t memory_;
  bool overlaps_;
  model::Offload made_;
  std::string obstacle_;  ///< To the last site that was tried, which needed this many bytes.
  int64_t needed_ = 0;
};

}  // namespace

void offload(const Operands& operands) {
  model::Plan& plan = operands.plan;
  operands.positional(0, 0, {"memory", "buffers"});
  const std::optional<Argument> memory = operands.option("memory");
  const std::optional<Argument> buffers = operands.option("buffers");
  if (!memory) operands.fail("the size of the memory is missing");
  if (plan.offload) operands.fail("the kernel is offloaded already");
  for (const int index : model::statementsOf(plan.schedule)) {
    const model::Statement& statement = operands.statementAt(index);
    if (!std::ranges::all_of(statement.accesses, &model::Access::isRegular))
      operands.fail("data choose the elements that " + statement.name + " uses");
    if (std::ranges::count(model::loopsAround(plan.schedule, index), model::Mark::Parallel,
                           &Schedule::mark) > 0) {
      operands.fail("one memory serves one tile at a time, so no loop may be parallel");
    }
  }
  if (auto violation = model::findViolation(*plan.scop, plan.schedule))
    throw InputError(*std::move(violation));
  plan.offload = std::make_shared<const model::Offload>(
      Offloader(operands, bytesIn(operands, *memory),
                buffers && operands.number(*buffers, 1, 2) == 2)
          .run());
}

}  // namespace tunectl::transform
