// InnermostTuner: the order of its rules, and those for the register tile.

#include <algorithm>
#include <sstream>

#include "search/innermost_tuner.h"
#include "search/restructure.h"

namespace tunectl::search {
namespace {

constexpr int64_t kLargestLag = 4;

}  // namespace

InnermostTuner::InnermostTuner(RuleContext& context, const std::vector<LoopName>& chain)
    : context_(context),
      draft_(context.draft),
      chain_(chain),
      main_(chain[0].statement),
      statements_(model::statementsOf(draft_.node(chain[0]))),
      key_(draft_.nameOf(main_) + " "),
      analysis_(analyse()),
      profile_(analysis_.profile) {
  for (const auto& [statement, row] : draft_.node(chain[0]).rows) {
    for (const LoopName& loop : chain)
      names_[statement].push_back(draft_.node(loop).rows.at(statement).name);
  }
}

void InnermostTuner::run() {
  chooseRegisterTile();
  alignStrips();
  const bool keepsToXfor = context_.target.keepsToXfor;
  keepsToXfor ? orderLoops(-1) : tileForCaches();
  if (keepsToXfor) widenRows();
  separateStatements();
  makeRegisterTile();
  if (!keepsToXfor) {
    addStages();
    addPacks();
    addHints();
  }
  context_.cost.add(costOfNest(nestOf(tiles_, order_), packed_));
}

std::vector<analysis::NestLoop> InnermostTuner::nestOf(std::vector<analysis::NestLoop> tiles,
                                                       const std::vector<int>& order) const {
  for (const int loop : order) tiles.push_back({loop, granules_[loop]});
  return tiles;
}

Cost InnermostTuner::costOfNest(std::vector<analysis::NestLoop> nest,
                                const std::vector<const Family*>& packed) const {
  double packing = 0;
  for (const Family* family : packed) packing += cyclesToPack(profile_, *family, nest);
  // Tile loops stand at the head of their own band.
  std::ranges::stable_sort(nest.begin(), nest.end() - 1, {}, [&](const analysis::NestLoop& one) {
    return profile_.loops[one.loop].band;
  });
  Cost cost = costOf(profile_, tile_, nest, context_.target);
  cost.cycles += packing;
  return cost;
}

const Analysis& InnermostTuner::analyse() const {
  std::ostringstream key;
  key << draft_.plan().stages.size();
  for (const int statement : statements_) {
    key << statement << draft_.outside(chain_[0]).size() << chain_.size()
        << model::timeOf(draft_.plan().schedule, statement,
                         draft_.scop().statements[statement].depth());
  }
  auto found = context_.analyses.find(key.str());
  if (found == context_.analyses.end()) {
    Profile profile = profileOf(draft_, chain_, context_.target);
    std::vector<RegisterTile> tiles = registerTiles(profile, context_.target);
    found =
        context_.analyses.emplace(key.str(), Analysis{std::move(profile), std::move(tiles)}).first;
  }
  return found->second;
}

/// Each decision defaults to that of the cheapest tile which agrees with those before it.
void InnermostTuner::chooseRegisterTile() {
  std::vector<RegisterTile> tiles = analysis_.tiles;
  const auto decide = [&](const char* what, int64_t RegisterTile::* field, bool isSize) {
    Options options;
    for (const RegisterTile& tile : tiles) options.push_back(tile.*field);
    const int64_t chosen = isSize ? chooser().size(key_ + what, options[0], options)
                                  : chooser().structure(key_ + what, options);
    std::erase_if(tiles, [&](const RegisterTile& tile) { return tile.*field != chosen; });
  };
  decide("inner", &RegisterTile::inner, false);
  decide("vector", &RegisterTile::vector, false);
  decide("jam", &RegisterTile::jam, false);
  decide("lanes", &RegisterTile::lanes, true);
  decide("vectors", &RegisterTile::vectors, true);
  decide("copies", &RegisterTile::copies, true);
  tile_ = tiles.at(0);
  granules_ = granulesOf(profile_, tile_);
}

bool InnermostTuner::isTiled(int loop) const {
  return std::ranges::any_of(draft_.outside(chain_[0]), [&](const Schedule* around) {
    return around->rows.at(main_).name.starts_with(chain_[loop].name + ".");
  });
}

/// Starts the first strip at the loop's first iteration, which saves an edge.
void InnermostTuner::alignStrips() {
  std::map<int, int64_t> shifts;
  for (int loop = 0; loop < std::ssize(chain_); ++loop) {
    const auto first = profile_.loops[loop].first;
    if (first && std::abs(*first) < 1000 && *first % granules_[loop] != 0 && !isTiled(loop))
      shifts[loop] = -*first;
  }
  if (shifts.empty() || !chooser().flag(key_ + "align", statements_.size() == 1)) return;
  for (const int statement : statements_) {
    std::vector<std::string> items;
    for (const auto& [loop, by] : shifts)
      items.push_back(fmt::format("{}={}", names_[statement][loop], by));
    draft_.apply(fmt::format("shift({}: {})", draft_.nameOf(statement), fmt::join(items, ", ")));
  }
}

/// Statements of a fused nest may part again for its innermost loops, or trail each other there.
void InnermostTuner::separateStatements() {
  if (statements_.size() < 2) return;
  // Vectors that one sweep has just stored are slow for the next to load at another offset.
  const auto isOfAnotherSweep = [&](int statement) {
    return !shareSweep(draft_, main_, statement);
  };
  const bool isFused = std::ranges::any_of(statements_, isOfAnotherSweep);
  const bool parts = isFused && tile_.vector == tile_.inner;
  const int64_t loops = chooser().form(key_ + "separate", {parts ? 1 : 0, 0, 1, 2});
  if (loops > 0 && loops <= std::ssize(order_)) {
    distributeLoop(draft_, chain_[order_[order_.size() - loops]],
                   isFused ? Bodies::KeepSweeps : Bodies::Split);
    return;
  }
  stagger(tile_.inner, chooser().size(key_ + "offset", 0, {0, 1, 2, 4, 5, 7, 15, 31, 63}));
}

/// Rows further apart leave the innermost loop with no dependence, for vectors or for threads.
void InnermostTuner::widenRows() {
  if (statements_.size() < 2 || order_.size() < 2) return;
  stagger(order_[order_.size() - 2], chooser().size(key_ + "row offset", 0, {0, 1, 2, 4, 8}));
}

void InnermostTuner::stagger(int64_t loop, int64_t offset) {
  if (offset > 0) draft_.tryApply(staggering(draft_, chain_[loop], offset), statements_);
}

/// Applies a step to each copy of a loop, with the least lag that makes it legal and some slack,
/// which shortens the chain from one copy to the next.
bool InnermostTuner::stripEach(int64_t loop, const std::string& step,
                               const std::string& arguments) {
  const bool lags = step == "jam" ? copiesLag(profile_, tile_) : lanesLag(profile_, tile_);
  const int64_t usual = step == "jam" ? 1 : slackOfLanes(profile_, tile_);
  const int64_t slack =
      lags ? chooser().size(key_ + step + " slack", usual, {0, 1, 2, 3, 6, 2 * usual}) : 0;
  std::set<int> done;
  bool all = true;
  for (const int statement : statements_) {
    if (done.contains(statement)) continue;
    const LoopName name{statement, names_[statement][loop]};
    const std::vector<int> inside = model::statementsOf(draft_.node(name));
    done.insert(inside.begin(), inside.end());
    const auto lagging = [&](int64_t lag) {
      return fmt::format("{}({}, {}{})", step, draft_.spell(name), arguments,
                         lag > 0 ? fmt::format(", lag={}", lag) : "");
    };
    int64_t least = 0;
    while (lags && least < kLargestLag && !Draft(draft_).tryApply(lagging(least), inside)) ++least;
    all = (draft_.tryApply(lagging(least + slack), inside) ||
           (slack > 0 && draft_.tryApply(lagging(least), inside))) &&
          all;
  }
  return all;
}

void InnermostTuner::makeRegisterTile() {
  // Lanes then lag by single iterations of the inner loop, not by whole strips.
  const bool lanesFirst = tile_.jam == tile_.inner;
  if (lanesFirst) makeLanes();
  if (tile_.jam >= 0 && !stripEach(tile_.jam, "jam", std::to_string(tile_.copies)))
    tile_.cycles *= 1.5;
  if (!lanesFirst) makeLanes();
}

void InnermostTuner::makeLanes() {
  if (tile_.vector < 0) return;
  constexpr int kDefaultVectorBytes = 64;
  const int64_t lanes = tile_.lanes;
  const bool isDefault =
      lanes * profile_.widestValue == kDefaultVectorBytes || tile_.vectors % 2 == 1;
  const std::string width = isDefault ? "" : fmt::format(", width={}", lanes);
  if (!stripEach(tile_.vector, "vector", std::to_string(lanes * tile_.vectors) + width))
    tile_.cycles *= static_cast<double>(lanes);
}

void tuneInnermost(RuleContext& context, const std::vector<LoopName>& chain) {
  InnermostTuner(context, raiseFreeLoops(context.draft, chain)).run();
}

}  // namespace tunectl::search
