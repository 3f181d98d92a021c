// Needs a free loop around sweeps that each pass values along, as the columns of a model have them.
// A block of its iterations goes through all the sweeps together, to be their lanes. Rows that are
// swept often are copied, so that those lanes lie side by side.

#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// Lanes that have a row each transpose it in every sweep. A copy takes as long as a few of those.
constexpr double kLeastSweepsOfCopy = 3;
constexpr double kCyclesPerCopiedElement = 1.5;
constexpr int64_t kVectorsInBlock = 4;  ///< They hide each other's chains.
constexpr int64_t kLargestUsualBlock = 32;

/// The user's arrays that repay a copy, each with its number of elements.
std::map<std::string, double> oftenSweptRows(const Draft& draft, const Loop& columns) {
  const size_t depth = draft.outside(columns).size();
  std::map<std::string, double> elements;
  std::map<std::string, std::set<int>> users;
  for (const Motion& motion : motionsOf(draft, draft.statementsIn(columns))) {
    const std::string& array = motion.access->array();
    if (draft.scop().array(array).isTemporary || !motion.changesRowAlong(depth) ||
        !motion.changesColumnAlong(draft.around(motion.statement).size() - 1))
      continue;
    const isl::set touched = poly::fixParameters(motion.access->relation.range(),
                                                 likelyValues(draft.scop(), draft.target().sizes));
    elements[array] = std::max(elements[array], model::estimateVolume(touched));
    users[array].insert(motion.statement);
  }
  std::erase_if(elements, [&](const auto& one) {
    std::map<const Schedule*, double> sweeps;
    for (const int index : users.at(one.first))
      sweeps[draft.around(index).back()] = draft.instancesOf(index);
    double visits = 0;
    for (const auto& [sweep, instances] : sweeps) visits += instances;
    return visits < kLeastSweepsOfCopy * one.second;
  });
  return elements;
}

/// Whether the loop holds several nests, and another loop lies between.
bool holdsRepeatedSweeps(const Draft& draft, const Loop& loop) {
  return std::ranges::any_of(draft.loopsBelow(loop), [&](const Loop& inner) {
    return !draft.isInnermost(inner) && draft.node(inner).children.size() > 1;
  });
}

/// Takes a free loop down to where it is in one chain with each innermost loop.
void sink(Draft& draft, const Loop& columns) {
  Chain chain = draft.chainFrom(columns);
  if (draft.isInnermost(chain.back())) return;
  if (chain.size() > 1) {
    std::ranges::rotate(chain, chain.begin() + 1);
    draft.apply(permutation(draft, chain));
  }
  const std::vector<int> statements = draft.statementsIn(columns);
  const Loop parent = loopOf(*draft.outside(columns).back(), columns.statement);
  distributeLoop(draft, columns, Bodies::Keep);
  const std::vector<Loop> parts = draft.nestsOf(statements, parent);
  if (parts.size() == 1) return;  // Its nests depend on each other both ways.
  for (const Loop& part : parts) sink(draft, part);
}

}  // namespace

std::optional<Loop> blockColumns(Tuning& tuning, const Chain& chain) {
  Draft& draft = tuning.draft;
  const auto isFreeLoop = [&](const Loop& loop) { return isFree(draft, loop, loop); };
  const auto isSweep = [&](const Loop& loop) {
    return draft.isInnermost(loop) && !isFreeLoop(loop);
  };
  const auto free = std::find_if(chain.rbegin(), chain.rend(), isFreeLoop);
  if (draft.isInnermost(chain.back()) || free == chain.rend() ||
      std::ranges::none_of(draft.loopsBelow(*free), isSweep))
    return std::nullopt;
  const Loop& columns = *free;
  const std::map<std::string, double> rows = oftenSweptRows(draft, columns);
  // Otherwise blockSiblings does the same.
  if ((rows.empty() && !holdsRepeatedSweeps(draft, columns)) ||
      tuning.chooser.pick({"", "columns"}, {0, 1}, Decision::Kind::Fork) == 0)
    return std::nullopt;

  const int64_t lanes = draft.target().machine.vectorBytes /
                        widestValue(draft.statement(draft.deepestIn(draft.node(columns))));
  const int64_t size = tuning.chooser.size(tuning.about(columns, "block size"),
                                           std::min(kVectorsInBlock * lanes, kLargestUsualBlock),
                                           {4, 8, 16, 32, 64});
  draft.apply(transform::Tile{draft.nameOf(columns.statement), {{columns.name, size}}});
  const Loop tiles = loopOf(*draft.outside(columns).back(), columns.statement);
  sink(draft, columns);
  for (const auto& [array, elements] : rows) {
    if (draft.tryApply({transform::Stage{array, draft.nameOf(tiles)}}))
      tuning.cost.cycles += kCyclesPerCopiedElement * elements;
  }
  return tiles;
}

}  // namespace tunectl::search
