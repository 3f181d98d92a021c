#include "search/cost/profile.h"

#include <algorithm>

#include "compiler/analysis/iolb/subspace.h"
#include "compiler/codegen/vectors/lane_code.h"
#include "compiler/codegen/vectors/masks.h"
#include "compiler/codegen/vectors/paths.h"
#include "compiler/model/borders.h"
#include "compiler/model/legality.h"
#include "search/cost/body_work.h"
#include "search/nest/properties.h"

namespace tunectl::search {
namespace {

/// Statements with less than this share of the busiest one's instances do not shape the nest.
constexpr double kNegligibleWork = 0.1;
/// Volumes are estimates, so the first statement stays the busiest unless another has this more.
constexpr double kClearlyBusier = 1.5;
constexpr double kCyclesPerClampedAccess = 1.2;

/// The constants of the subscripts in each copy that unrolled loops make.
std::set<Offsets> offsetsOf(const Motion& motion, const Loops& loops) {
  std::set<Offsets> all = {motion.constants};
  for (size_t depth = 0; depth < loops.size(); ++depth) {
    if (!loops[depth]->isInRegisterTile()) continue;
    for (Offsets offsets : std::set(all)) {
      for (int copy = 1; copy < loops[depth]->count; ++copy) {
        for (size_t i = 0; i < offsets.size(); ++i) offsets[i] += motion.strides[i][depth];
        all.insert(offsets);
      }
    }
  }
  return all;
}

/// A loop comes back to the same elements if the loops inside it can undo its step.
std::vector<int> revisitsOf(const Family& family, int loops) {
  std::vector<int> revisits;
  analysis::Subspace reached(family.coefficients.size(), {});
  for (int loop = loops; loop-- > 0;) {
    analysis::Subspace::Vector step;
    for (const auto& byLoop : family.coefficients) step.emplace_back(byLoop[loop]);
    const int before = reached.rank();
    reached = reached + analysis::Subspace(step.size(), {step});
    if (reached.rank() == before) revisits.insert(revisits.begin(), loop);
  }
  return revisits;
}

int64_t stepOf(const Family& family, const ir::Array& array, int loop, const ir::Sizes& sizes) {
  if (array.isTemporary) return 0;
  int64_t step = 0;
  for (size_t i = 0; i < array.strides.size(); ++i) {
    if (family.coefficients[i][loop] == 0) continue;
    const auto stride = array.strides[i] ? ir::evaluate(array.strides[i], sizes) : std::nullopt;
    if (!stride) return 0;
    step += family.coefficients[i][loop] * *stride;
  }
  return step;
}

bool isStaged(const Draft& draft, int statement, const std::string& array) {
  return draft.expectedStages().contains(array) ||
         std::ranges::any_of(draft.plan().copies, [&](const model::Copy& copy) {
           return copy.array == array && !copy.isKeyedByLoops() && copy.scope.holds(statement);
         });
}

/// How many loops the statement shares with the nearest use of the array in a nest before its own.
/// A temporary lives in those around all its uses.
size_t depthOfReuse(const Draft& draft, int index, const ir::Array& array, size_t outer) {
  const Schedule& root = draft.plan().schedule;
  size_t depth = array.isTemporary ? outer : 0;
  for (const int other : statementsOf(root)) {
    if (!draft.statement(other).touches(array.name)) continue;
    const size_t shared = commonLoops(root, other, index).size();
    if (array.isTemporary) {
      depth = std::min(depth, shared);
    } else if (shared <= outer && precedesInText(root, other, index)) {
      depth = std::max(depth, shared);
    }
  }
  return depth;
}

/// `extents` are those of the loops around the statement, up to the end of its chain.
void addResidence(const Draft& draft, const Motion& motion, const std::vector<int64_t>& extents,
                  Family& family, Profile& profile) {
  const Machine& machine = draft.target().machine;
  const ir::Array& array = draft.scop().array(family.array);
  const size_t outer = extents.size() - profile.loops.size();
  const size_t depth = depthOfReuse(draft, motion.statement, array, outer);
  double bytes = family.elementSize;
  for (size_t loop = depth; loop < extents.size(); ++loop) {
    if (motion.changesRowAlong(loop) || motion.changesColumnAlong(loop)) bytes *= extents[loop];
  }
  const auto isUser = [&](int index) { return draft.statement(index).touches(array.name); };
  const std::vector<int> users = filtered(statementsOf(draft.plan().schedule), isUser);
  const bool staysInNest = std::ranges::all_of(users, [&](int user) {
    return commonLoops(draft.plan().schedule, user, motion.statement).size() > outer;
  });
  if (array.isTemporary && (array.isConfined || staysInNest)) {
    family.residentIn = array.isConfined ? machine.cacheForTiles() : 0;
    return;
  }
  if (array.isTemporary && users[0] == motion.statement &&
      bytes > machine.cacheBytes.at(machine.cacheForTiles()))
    profile.freshBytes += bytes;
  // A scalar spread over a tile is mostly read across its rows, which costs what a cache saves.
  if (depth == 0 || array.origin == ir::Array::Origin::Privatized) return;
  NameSet neighbours;
  for (const int index : statementsOf(*draft.around(motion.statement)[depth - 1])) {
    for (const Access& access : draft.statement(index).accesses) {
      if (access.rank() >= motion.access->rank()) neighbours.insert(access.array());
    }
  }
  family.residentIn = machine.cacheHolding(bytes * static_cast<double>(neighbours.size()));
}

void addAccesses(const Draft& draft, int index, const std::vector<int64_t>& extents,
                 Profile& profile) {
  const size_t outer = extents.size() - profile.loops.size();
  const int loops = std::ssize(profile.loops);
  std::map<std::string, int> reads;
  for (const Motion& motion : motionsOf(draft, {index})) {
    const Access& access = *motion.access;
    const ir::Array& array = draft.scop().array(access.array());
    const bool dense =
        array.strides.empty() || (array.strides.back() && isConstant(array.strides.back(), 1));
    Family family{array.name, sizeOf(array.element),
                  array.isTemporary || isStaged(draft, index, array.name), dense};
    family.isRecord = draft.expectedStages().contains(array.name);
    family.fields = std::ranges::count_if(draft.scop().arrays, [&](const ir::Array& other) {
      return !array.record.empty() && other.record == array.record &&
             other.element == array.element;
    });
    for (const std::vector<int64_t>& byLoop : motion.strides) {
      const auto chain = byLoop.begin() + static_cast<ptrdiff_t>(outer);
      family.coefficients.emplace_back(chain, chain + loops);
      family.around.emplace_back(chain - std::ssize(profile.around), chain);
    }
    for (int loop = 0; access.fold && loop < loops; ++loop)
      profile.loops[loop].folds = profile.loops[loop].folds || !family.dependsOn(loop);
    auto known = std::ranges::find_if(profile.families, [&](const Family& other) {
      return other.array == family.array && other.coefficients == family.coefficients;
    });
    if (known == profile.families.end()) {
      family.revisitedBy = revisitsOf(family, loops);
      const ir::Sizes likely = likelyValues(draft.scop(), draft.target().sizes);
      for (int loop = 0; loop < loops; ++loop) {
        family.steps.push_back(stepOf(family, array, loop, {}));
        family.likelySteps.push_back(stepOf(family, array, loop, likely));
      }
      addResidence(draft, motion, extents, family, profile);
      known = profile.families.insert(known, std::move(family));
    }
    for (const size_t loop : motion.hidden) {
      if (loop >= outer) known->hidden.insert(static_cast<int64_t>(loop - outer));
    }
    (access.isWrite ? known->writes : known->reads).merge(offsetsOf(motion, draft.around(index)));
    known->isMasked |= !known->isBuffer && storesUnderMask(draft, index, access);
    if (access.isWrite) continue;
    const std::string& name = array.sourceName();
    const int number = ++reads[name];
    const auto isOtherRead = [&](const Access& other) {
      return &other != &access && !other.isWrite &&
             draft.scop().array(other.array()).sourceName() == name;
    };
    if (!access.isRegular || !access.isCertain || motion.strides.empty()) continue;
    const bool ambiguous = std::ranges::any_of(draft.statement(index).accesses, isOtherRead);
    known->packable.emplace_back(index, ambiguous ? name + "." + std::to_string(number) : name);
  }
}

/// Extents are taken through the middle of the domain, so that a skew does not stretch them.
/// Returns those of the loops outside too.
std::vector<int64_t> addLoops(const Draft& draft, const Chain& chain, int busiest,
                              Profile& profile) {
  std::vector<int64_t> extents;
  const auto outer = draft.outside(chain[0]);
  const isl::map time = prefixOf(draft.plan(), busiest);
  const isl::set exact = draft.statement(busiest).domain.apply(time);
  isl::set rest = likelyDomain(draft.scop(), busiest, draft.target().sizes).apply(time);
  for (size_t depth = 0; depth < outer.size() + chain.size(); ++depth) {
    const int64_t lowest = poly::integer(rest.dim_min_val(0)).value_or(0);
    const int64_t highest = poly::integer(rest.dim_max_val(0)).value_or(0);
    const isl::set middle = poly::slice(rest, 0, (lowest + highest) / 2);
    rest = middle.is_empty() ? poly::slice(rest, 0, lowest) : middle;
    extents.push_back(highest - lowest + 1);
    if (depth >= outer.size()) {
      profile.loops.push_back(
          {highest - lowest + 1, poly::integer(exact.dim_min_val(static_cast<int>(depth)))});
    } else if (outer[depth]->role == Role::Tile) {
      profile.around.clear();
    } else {
      profile.around.push_back(highest - lowest + 1);
    }
  }
  return extents;
}

void addDependences(const Draft& draft, const Chain& chain, const std::set<int>& busy,
                    Profile& profile) {
  // From the inside, since the last band decides which loop may be innermost.
  for (size_t end = chain.size(); end > 0;) {
    const size_t begin = end - bandAtEnd(draft, {chain.begin(), chain.begin() + end});
    for (; end > begin; --end) profile.loops[end - 1].band = begin;
  }
  for (const Pairs& pairs : pairsInside(draft, chain[0])) {
    const auto gaps =
        mapped(chain, [&](const Loop& loop) { return pairs.gapAlong(draft.node(loop)); });
    const bool isBusy = busy.contains(pairs.source) && busy.contains(pairs.sink);
    // A dependence that runs forwards through the text survives vectors.
    const bool isForward = precedesInText(draft.plan().schedule, pairs.source, pairs.sink);
    for (size_t i = 0; i < chain.size(); ++i) {
      Profile::Loop& loop = profile.loops[i];
      loop.isFree = loop.isFree && pairs.set.is_subset(model::isZero(gaps[i]));
      if (isForward || loop.isFree || (loop.blocksLanes && (loop.chains || !isBusy))) continue;
      isl::set along = pairs.set.intersect(model::isNegative(gaps[i].neg()));
      for (size_t other = 0; other < chain.size(); ++other) {
        if (other != i) along = along.intersect(model::isZero(gaps[other]));
      }
      if (along.is_empty()) continue;
      for (const auto& one : dependencesOf(draft.scop(), pairs.source, pairs.sink).each) {
        if (one.readsAhead || one.pairs.is_disjoint(along)) continue;
        loop.carries = true;
        const auto isShared = [&, depth = draft.outside(chain[i]).size()](const Motion& motion) {
          return motion.access->isWrite && motion.access->array() == one.array &&
                 (scatters(draft.statement(motion.statement), *motion.access) ||
                  (!motion.changesRowAlong(depth) && !motion.changesColumnAlong(depth)));
        };
        const bool takesTurns =
            one.isUpdate || (pairs.source == pairs.sink &&
                             std::ranges::any_of(motionsOf(draft, {pairs.source}), isShared));
        loop.blocksLanes = loop.blocksLanes || !takesTurns;
        loop.chains = loop.chains || isBusy;
      }
    }
  }
}

void addGaps(const Draft& draft, int index, size_t outer, Profile& profile) {
  if (!draft.statement(index).domain.involves_locals()) return;
  const isl::set points = pointsOf(draft.plan(), index, outer + profile.loops.size());
  for (size_t loop = 0; loop < profile.loops.size(); ++loop)
    profile.loops[loop].hasGaps |=
        poly::strideOf(points, static_cast<int>(outer + loop)).stride > 1;
}

double streamedBytesOf(const Profile& profile) {
  std::map<std::string, double> sizes;
  for (const Family& family : profile.families) {
    if (!family.isBuffer && family.revisitedBy.empty()) sizes[family.array] = family.elementSize;
  }
  double bytes = 0;
  for (const auto& [array, size] : sizes) bytes += size * profile.points();
  return bytes;
}

}  // namespace

bool Family::dependsOn(int64_t loop) const {
  return loop != kNoLoop &&
         std::ranges::any_of(coefficients, [&](const auto& row) { return row[loop] != 0; });
}

bool Family::staysInRowAlong(int64_t loop) const {
  return unitStride && dependsOn(loop) &&
         std::all_of(coefficients.begin(), coefficients.end() - 1,
                     [&](const auto& row) { return row[loop] == 0; });
}

bool Family::isContiguousAlong(int64_t loop) const {
  return staysInRowAlong(loop) && std::abs(coefficients.back()[loop]) == 1;
}

bool Family::streamsAlong(int64_t loop) const {
  return staysInRowAlong(loop) || (dependsOn(loop) && steps[loop] != 0 &&
                                   std::abs(steps[loop]) * elementSize <= kLargestStruct);
}

Offsets Family::moved(Offsets offsets, int64_t loop, int64_t steps) const {
  for (size_t i = 0; loop != kNoLoop && i < offsets.size(); ++i)
    offsets[i] += steps * coefficients[i][loop];
  return offsets;
}

double Profile::points() const {
  double points = 1;
  for (const Loop& loop : loops) points *= static_cast<double>(loop.extent);
  return points;
}

bool Profile::accumulatesOver(int64_t loop) const {
  return std::ranges::none_of(families, [&](const Family& family) {
    return !family.writes.empty() && family.dependsOn(loop);
  });
}

std::pair<int, int> Profile::longestBand() const {
  std::pair<int, int> best{0, 0};
  for (int last = 0; last < std::ssize(loops); ++last) {
    const int first = static_cast<int>(loops[last].band);
    if (last - first >= best.second - best.first) best = {first, last};
  }
  return best;
}

Profile profileOf(const Draft& draft, const Chain& chain) {
  Profile profile;
  std::map<int, double> instances;
  std::map<int, double> copies;
  int busiest = chain[0].statement;
  for (const int index : draft.statementsIn(chain[0])) {
    copies[index] = 1;
    for (const Schedule* loop : filtered(draft.around(index), &Schedule::isInRegisterTile))
      copies[index] *= loop->count;
    instances[index] = draft.instancesOf(index) / copies[index];
    if (instances[index] > kClearlyBusier * profile.instances) busiest = index;
    profile.instances = std::max(profile.instances, instances[index]);
  }
  const std::vector<int64_t> extents = addLoops(draft, chain, busiest, profile);
  std::set<int> busy;
  for (const auto& [index, count] : instances) {
    const Statement& statement = draft.statement(index);
    if (index != busiest && model::isClampedBorder(statement)) {
      profile.borderCycles +=
          kCyclesPerClampedAccess * statement.accesses.size() * draft.instancesOf(index);
    } else if (count >= kNegligibleWork * profile.instances) {
      busy.insert(index);
    }
  }
  addDependences(draft, chain, busy, profile);
  ir::Block body;
  std::set<bool> areRecords;
  for (const int index : busy) {
    const Statement& statement = draft.statement(index);
    addAccesses(draft, index, extents, profile);
    addGaps(draft, index, extents.size() - chain.size(), profile);
    const Operations all = operationsIn(statement.code);
    const Operations inTurn = operationsInTurn(statement.code, statement.iterators.back());
    profile.operations += copies[index] * all.plain;
    profile.divisions += copies[index] * all.slow;
    profile.rareCalls += copies[index] * all.rareCalls;
    profile.operationsInTurn += copies[index] * inTurn.plain;
    profile.divisionsInTurn += copies[index] * inTurn.slow;
    profile.widestValue = std::max(profile.widestValue, widestValue(statement));
    const std::string& lane = statement.iterators.back();
    const Names inner = {statement.iterators[std::max(statement.depth() - 2, 0)], lane};
    const ir::Block code =
        codegen::laneCodeOf(draft.scop(), index, statement.code, inner, std::identity()).code;
    extend(body, code);
    if (const auto are = turnsAreAtRecords(code, lane)) areRecords.insert(*are);
    const bool isStraight = codegen::isStraight(code);
    const bool hasPaths =
        !isStraight && (codegen::pathsOf(code, lane) || codegen::suitsMasks(code, lane));
    profile.takesPaths = profile.takesPaths || hasPaths;
    profile.loopsOnData = profile.loopsOnData || (hasPaths && codegen::hasLoop(code));
    profile.loadsByLane += loadsByLaneIn(code, lane);
    profile.hasRegularBody = profile.hasRegularBody && (isStraight || hasPaths);
    profile.vectorizable = profile.vectorizable && codegen::hasVectorTypes(statement.code);
  }
  profile.latency = latencyOf(body, draft.target().machine);
  profile.onlyKeepsRecords = areRecords == std::set{true};
  profile.streamedBytes = streamedBytesOf(profile);
  return profile;
}

}  // namespace tunectl::search
