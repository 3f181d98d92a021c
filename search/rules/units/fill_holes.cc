// Needs a source whose order has holes. Each offset starts from the least that its dependences
// allow, which reuses soonest. The chooser may widen it, to free the pipeline or the vector lanes.

#include "search/rules/units/fill_holes.h"

#include <cmath>

#include "compiler/model/legality.h"
#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// So many outer levels are tried both with ties and without. Each doubles the tries.
constexpr int kMostLevelsTried = 3;
constexpr double kLargestUsualGrain = 4096;  ///< Keeps the bounds of many nests from overflowing.
/// The model knows only that wider offsets reuse later, so this just breaks ties.
constexpr double kCostOfWidening = 0.001;

/// What the dependences on settled statements allow of a change to one offset.
struct Room {
  std::optional<int64_t> least;
  std::optional<int64_t> most;
  bool hasPartner = false;
  bool isInnermost = true;
};

class Solver {
 public:
  /// Each nest's bare grains are usually `slowing` times those of the nest before it.
  Solver(const Scop& scop, Chooser& chooser, int slowing)
      : scop_(scop), chooser_(chooser), slowing_(slowing) {}

  /// At each level whose bit is set, no two dependent iterations of different nests share a point.
  Filling solve(unsigned untiedLevels) {
    filling_ = {};
    std::multimap<int, size_t> byLevel;
    for (const ir::Hole& hole : scop_.holes) {
      if (!hole.isGrain) byLevel.emplace(hole.level, filling_.values.size());
      filling_.values.push_back(hole.isGrain ? grainFor(hole) : hole.given.value_or(0));
    }
    open_.clear();
    for (const auto& [level, hole] : byLevel) open_.insert(hole);
    for (const auto& [level, hole] : byLevel) settle(hole, (untiedLevels >> level & 1) != 0);
    filling_.isLegal = keepsDependences(
        scop_, transform::Offsets::orderWith(scop_, filling_.values), scop_.running());
    return filling_;
  }

 private:
  int64_t ask(const ir::Hole& hole, const std::function<int64_t(const Topic&)>& question) {
    if (!answers_.contains(hole.number))
      answers_[hole.number] = question({"hole", std::to_string(hole.number)});
    return answers_[hole.number];
  }

  int nestOf(const ir::Hole& hole) const {
    for (const int statement : scop_.running()) {
      if (uses(statement, &hole - scop_.holes.data()))
        return scop_.statements[statement].placement->nest;
    }
    return 0;
  }

  int64_t grainFor(const ir::Hole& hole) {
    return ask(hole, [&](const Topic& topic) {
      const auto usual =
          static_cast<int64_t>(std::min(std::pow(slowing_, nestOf(hole)), kLargestUsualGrain));
      return chooser_.pick(topic, {hole.given.value_or(usual), 1, 2, 3, 4});
    });
  }

  bool uses(int statement, size_t hole) const {
    const auto& placement = scop_.statements[statement].placement;
    const ir::Hole& wanted = scop_.holes[hole];
    return placement && wanted.level < std::ssize(placement->positions) &&
           mentions(placement->positions[wanted.level], ir::holeVariable(wanted.number)->name);
  }

  /// By how much the sink could run earlier in the loop; nothing if that is open, or has no bound.
  std::optional<int64_t> slack(const Schedule& order, size_t depth, int source, int sink,
                               bool isUntied) const {
    Loops loops = commonLoops(order, source, sink);
    const bool isLast = loops.size() == depth + 1;
    const Schedule& loop = *loops[depth];
    loops.resize(depth);
    const auto pairs = pairsWithin(scop_, loops, source, sink);
    if (!pairs) return std::nullopt;
    const auto least =
        poly::integer(pairs->apply(model::distance(loop, source, sink).as_map()).dim_min_val(0));
    const bool mayTie = isLast ? precedesInText(order, source, sink) : !isUntied;
    return least ? std::optional(*least - (mayTie ? 0 : 1)) : std::nullopt;
  }

  Room roomFor(size_t hole, bool isUntied) const {
    const Schedule order = transform::Offsets::orderWith(scop_, filling_.values);
    const int level = scop_.holes[hole].level;
    Room room;
    for (const int moved : statementsOf(order)) {
      if (!uses(moved, hole)) continue;
      const size_t depth = transform::Offsets::firstPlacedLoop(scop_.statements[moved]) + level;
      const auto loops = loopsAround(order, moved);
      room.isInnermost = room.isInnermost && loops.size() == depth + 1;
      for (const auto& [other, row] : loops[depth]->rows) {
        const auto isOpen = [&, other = other](size_t one) {
          return scop_.holes[one].level == level && uses(other, one);
        };
        if (std::ranges::any_of(open_, isOpen)) continue;
        room.hasPartner = true;
        if (const auto earlier = slack(order, depth, other, moved, isUntied))
          room.least = std::max(room.least.value_or(-*earlier), -*earlier);
        if (const auto later = slack(order, depth, moved, other, isUntied))
          room.most = std::min(room.most.value_or(*later), *later);
      }
    }
    return room;
  }

  void settle(size_t hole, bool isUntied) {
    const Room room = roomFor(hole, isUntied);
    open_.erase(hole);
    if (!room.hasPartner) return;  // All others are placed from it.
    const int64_t wider = ask(scop_.holes[hole], [&](const Topic& topic) {
      return chooser_.size(topic, 0,
                           room.isInnermost ? Options{1, 2, 3, 4, 5, 7, 11, 15, 23, 31, 63}
                                            : Options{1, 2, 3, 4, 8, 16, 32});
    });
    const int64_t change =
        room.least || !room.most ? room.least.value_or(0) + wider : *room.most - wider;
    filling_.values[hole] += std::min(change, room.most.value_or(change));
    filling_.widening += wider;
  }

  const Scop& scop_;
  Chooser& chooser_;
  int slowing_;
  std::map<int, int64_t> answers_;
  std::set<size_t> open_;  ///< The offsets that are not settled yet.
  Filling filling_;
};

Filling fillWith(const Scop& scop, Chooser& chooser, int slowing) {
  const int levels = std::ranges::max(scop.holes, {}, &ir::Hole::level).level + 1;
  Solver solver(scop, chooser, slowing);
  const Filling tightest = solver.solve(0);
  for (unsigned untied = 1; !tightest.isLegal && untied < 1U << std::min(levels, kMostLevelsTried);
       ++untied) {
    if (Filling looser = solver.solve(untied); looser.isLegal) return looser;
  }
  return tightest;
}

/// A nest that reads faster than an earlier one writes can follow it only at a coarser grain.
int leastSlowing(const Scop& scop) {
  const auto isBareGrain = [](const ir::Hole& hole) { return hole.isGrain && !hole.given; };
  if (std::ranges::none_of(scop.holes, isBareGrain)) return 1;
  for (const int slowing : {1, 2, 3, 4, 8, 16}) {
    if (Chooser usual; fillWith(scop, usual, slowing).isLegal) return slowing;
  }
  return 1;
}

}  // namespace

Filling tightestFilling(const Scop& scop) {
  Chooser usual;
  return fillWith(scop, usual, leastSlowing(scop));
}

void fillHoles(Tuning& tuning) {
  Draft& draft = tuning.draft;
  const int slowing = tuning.memo("slowing", [&] { return leastSlowing(draft.scop()); });
  const Filling filling = fillWith(draft.scop(), tuning.chooser, slowing);
  for (const int index : tuning.statements) {
    tuning.cost.cycles += (1 + kCostOfWidening * filling.widening) * draft.instancesOf(index);
  }
  tuning.isRejected =
      !filling.isLegal ||
      !draft.tryApply({transform::Offsets{draft.nameOf(tuning.statements[0]), filling.values}});
}

}  // namespace tunectl::search
