#include <algorithm>
#include <numeric>
#include <sstream>

#include "compiler/model/dependences.h"
#include "search/restructure.h"
#include "search/rules.h"

namespace tunectl::search {
namespace {

constexpr int64_t kUsualCube = 96;
constexpr int64_t kStagedRun = 1536;
constexpr int64_t kStagedSweeps = 32;
constexpr int64_t kLargestLag = 4;

/// Loops are places in the chain as it stood at the start.
class InnermostTuner {
 public:
  InnermostTuner(RuleContext& context, const std::vector<LoopName>& chain)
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

  void run() {
    chooseRegisterTile();
    alignStrips();
    tileForCaches();
    separateStatements();
    makeRegisterTile();
    addStages();
    addPacks();
    addHints();
    for (const int loop : order_) nest_.push_back({loop, granules_[loop]});
    // Tile loops stand at the head of their own band.
    std::ranges::stable_sort(
        nest_.begin(), nest_.end() - 1, {},
        [&](const analysis::NestLoop& one) { return profile_.loops[one.loop].band; });
    context_.cost.add(costOf(profile_, tile_, nest_, context_.target));
  }

 private:
  Chooser& chooser() const { return context_.chooser; }

  const Analysis& analyse() const {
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
      found = context_.analyses.emplace(key.str(), Analysis{std::move(profile), std::move(tiles)})
                  .first;
    }
    return found->second;
  }

  /// Each decision defaults to that of the cheapest tile which agrees with those before it.
  void chooseRegisterTile() {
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

  bool isTiled(int loop) const {
    return std::ranges::any_of(draft_.outside(chain_[0]), [&](const Schedule* around) {
      return around->rows.at(main_).name.starts_with(chain_[loop].name + ".");
    });
  }

  /// Starts the first strip at the loop's first iteration, which saves an edge.
  void alignStrips() {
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

  /// The first and last loop of the longest band.
  std::pair<int, int> longestBand() const {
    std::pair<int, int> best{0, 0};
    for (int first = 0, last = 0; last < std::ssize(chain_); ++last) {
      if (profile_.loops[last].band != profile_.loops[first].band) first = last;
      if (last - first >= best.second - best.first) best = {first, last};
    }
    return best;
  }

  /// Whether it reads one part of an array while it writes another, as a factorisation does.
  bool worksInPlace() const {
    return std::ranges::any_of(profile_.families, [&](const Family& read) {
      return read.writes.empty() &&
             std::ranges::any_of(profile_.families, [&](const Family& other) {
               return other.array == read.array && !other.writes.empty();
             });
    });
  }

  /// Whether each element of its largest array is used once. Tiles would only break up the stream.
  bool onlyStreams() const {
    return std::ranges::any_of(profile_.families,
                               [&](const Family& family) {
                                 return family.coefficients.size() >= chain_.size() &&
                                        family.isContiguousAlong(tile_.inner) &&
                                        std::ranges::all_of(indices(chain_.size()), [&](int loop) {
                                          return family.dependsOn(loop);
                                        });
                               }) &&
           std::ranges::none_of(profile_.families, [&](const Family& family) {
             return family.coefficients.size() > 1 && !family.isContiguousAlong(tile_.inner);
           });
  }

  /// With one size for all loops, a tile lies either on a diagonal or clear of it, and the clear
  /// ones can use packs.
  void tileInCubes(int first, int last) {
    int64_t granule = 1;
    Options order;
    for (int loop = first; loop <= last; ++loop) {
      granule = std::lcm(granule, granules_[loop]);
      order.push_back(loop);
    }
    const int64_t size =
        chooser().size(key_ + "cube", (kUsualCube + granule - 1) / granule * granule,
                       {2 * granule, 3 * granule, 4 * granule, 6 * granule, 8 * granule,
                        12 * granule, 16 * granule});
    for (int64_t turns = chooser().form(key_ + "cube order", indices(6)); turns > 0; --turns)
      std::ranges::next_permutation(order);
    std::vector<std::pair<int, int64_t>> sizes;
    for (const int64_t loop : order) sizes.emplace_back(loop, size);
    orderLoops(-1);
    applyTiles(sizes);
  }

  /// A stage is small only if every loop is tiled, and its lanes want a long run.
  void tileForStages() {
    std::vector<std::pair<int, int64_t>> sizes;
    for (int loop = 0; loop < std::ssize(chain_); ++loop) {
      const int64_t usual = loop == tile_.inner ? kStagedRun : kStagedSweeps;
      const int64_t granule = granules_[loop];
      const int64_t size = chooser().size(
          key_ + "staged tile " + chain_[loop].name, (usual + granule - 1) / granule * granule,
          tileLadder(granule, 2 * profile_.loops[loop].extent, chooser().isRandom()));
      if (size > 0) sizes.emplace_back(loop, size);
    }
    orderLoops(-1);
    applyTiles(sizes);
  }

  void tileForCaches() {
    const auto isStaged = [&](const Family& one) { return isWorthStaging(profile_, one, tile_); };
    if (std::ranges::any_of(profile_.families, isStaged)) return tileForStages();
    const auto [first, last] = longestBand();
    if (last - first >= 2 && worksInPlace() &&
        chooser().flag(key_ + "cubes", statements_.size() > 1)) {
      tileInCubes(first, last);
      return;
    }
    std::vector<analysis::Tiling> tilings;
    if (last > first) {
      const size_t cache =
          chooser().form(key_ + "cache", {context_.target.cacheBytes.size() > 1 ? 1 : 0, 0});
      tilings = solveTiles(profile_, tile_, first, last, cache, context_.target);
    }
    Options options = indices(tilings.size());
    options.insert(onlyStreams() ? options.begin() : options.end(), -1);
    const int64_t choice = chooser().form(key_ + "tiling", options);

    // IOUB's innermost tile loop takes the smallest steps there are: it is best left whole, and
    // outermost in the tile.
    int streaming = -1;
    std::vector<std::pair<int, int64_t>> sizes;
    if (choice >= 0) {
      const analysis::Tiling& tiling = tilings[choice];
      int innermost = static_cast<int>(tile_.inner);
      for (const int place : tiling.order) {
        if (tiling.sizes[place] < profile_.loops[first + place].extent) innermost = first + place;
      }
      if (innermost != tile_.inner &&
          chooser().flag(key_ + "stream", !accumulatesOver(profile_, innermost))) {
        streaming = innermost;
      }
      for (const int place : tiling.order) {
        const int loop = first + place;
        if (loop != streaming) chooseSize(loop, tiling.sizes[place], "tile", sizes);
      }
    }
    orderLoops(streaming);
    applyTiles(sizes);
    if (sizes.empty() || !chooser().flag(key_ + "second level", false)) return;
    std::vector<std::pair<int, int64_t>> smaller;
    const analysis::Tiling nearest =
        solveTiles(profile_, tile_, first, last, 0, context_.target).at(0);
    for (const int place : nearest.order)
      chooseSize(first + place, nearest.sizes[place], "inner tile", smaller);
    applyTiles(smaller);
  }

  void chooseSize(int loop, int64_t solved, const char* what,
                  std::vector<std::pair<int, int64_t>>& sizes) {
    const int64_t extent = profile_.loops[loop].extent;
    // Equal tiles, none a sliver.
    const int64_t count = (extent + solved - 1) / solved;
    const int64_t granule = granules_[loop];
    const int64_t even = ((extent + count - 1) / count + granule - 1) / granule * granule;
    const int64_t size = chooser().size(key_ + what + " " + chain_[loop].name,
                                        count == 1 ? 0 : std::max<int64_t>(even, 2),
                                        tileLadder(granule, extent, chooser().isRandom()));
    if (size > 0) sizes.emplace_back(loop, size);
  }

  void orderLoops(int streaming) {
    const Options all = indices(chain_.size());
    order_.assign(all.begin(), all.end());
    const bool swaps = chain_.size() > 2 && chooser().flag(key_ + "swap", false);
    const bool accumulates = accumulatesOver(profile_, static_cast<int>(tile_.inner));
    std::ranges::stable_sort(order_, {}, [&](int loop) {
      if (loop == tile_.inner) return std::pair(SIZE_MAX, 0);
      const int role = loop == streaming                                ? 0
                       : accumulates && accumulatesOver(profile_, loop) ? 3
                       : loop == tile_.vector                           ? 2
                                                                        : 1;
      return std::pair(profile_.loops[loop].band, role);
    });
    const auto middle = order_.end() - 2;
    if (swaps && profile_.loops[*middle].band == profile_.loops[*(middle - 1)].band)
      std::iter_swap(middle, middle - 1);
    if (std::ranges::is_sorted(order_)) return;
    std::vector<std::string> names;
    for (const int loop : order_) names.push_back(chain_[loop].name);
    draft_.apply(fmt::format("permute({}: {})", draft_.nameOf(main_), fmt::join(names, ", ")));
  }

  void applyTiles(const std::vector<std::pair<int, int64_t>>& sizes) {
    if (sizes.empty()) return;
    std::vector<std::string> items;
    for (const auto& [loop, size] : sizes)
      items.push_back(fmt::format("{}={}", chain_[loop].name, size));
    draft_.apply(fmt::format("tile({}: {})", draft_.nameOf(main_), fmt::join(items, ", ")));

    // The step leaves tile loops next to the loops they cut; take them outside the whole band.
    const size_t band = profile_.loops[sizes[0].first].band;
    const auto outermost =
        *std::ranges::find(order_, band, [&](int loop) { return profile_.loops[loop].band; });
    std::vector<std::string> now;
    for (const LoopName& loop : draft_.chainFrom(chain_[outermost]))
      now.push_back(draft_.node(loop).rows.at(main_).name);
    const auto isTileLoop = [&](const std::string& name) {
      return std::ranges::count(names_[main_], name) == 0;
    };
    now.erase(std::find_if(now.rbegin(), now.rend(), isTileLoop).base(), now.end());
    std::ranges::stable_partition(now, isTileLoop);
    if (!now.empty())
      draft_.apply(fmt::format("permute({}: {})", draft_.nameOf(main_), fmt::join(now, ", ")));
    for (const auto& [loop, size] : sizes) {
      tiled_.push_back(loop);
      nest_.push_back({loop, size});
    }
  }

  /// Statements of a fused nest may part again for its innermost loops, or trail each other there.
  void separateStatements() {
    if (statements_.size() < 2) return;
    // Vectors that one sweep has just stored are slow for the next to load at another offset.
    const auto isOfAnotherSweep = [&](int statement) {
      return model::commonLoops(draft_.scop().original, main_, statement).size() <
             std::min<size_t>(draft_.scop().statements[statement].depth(),
                              depthOutside_ + chain_.size());
    };
    const bool parts =
        tile_.vector == tile_.inner && std::ranges::any_of(statements_, isOfAnotherSweep);
    const int64_t loops = chooser().form(key_ + "separate", {parts ? 1 : 0, 0, 1, 2});
    if (loops > 0 && loops <= std::ssize(order_)) {
      distributeLoop(draft_, chain_[order_[order_.size() - loops]]);
      return;
    }
    const int64_t offset = chooser().size(key_ + "offset", 0, {0, 1, 2, 4, 7, 15, 31, 63});
    std::vector<std::string> steps;
    for (size_t i = 1; offset > 0 && i < statements_.size(); ++i) {
      steps.push_back(fmt::format("shift({}: {}={})", draft_.nameOf(statements_[i]),
                                  names_[statements_[i]][tile_.inner],
                                  offset * static_cast<int64_t>(i)));
    }
    if (!steps.empty()) draft_.tryApply(steps, statements_);
  }

  /// Applies a step to each copy of a loop, with the least lag that makes it legal and some slack,
  /// which shortens the chain from one copy to the next.
  bool stripEach(int64_t loop, const std::string& step, const std::string& arguments) {
    const bool lags = step == "jam" ? copiesLag(profile_, tile_) : lanesLag(profile_, tile_);
    const int64_t slack = lags ? chooser().size(key_ + step + " slack", 1, {0, 1, 2, 3, 6}) : 0;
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
      while (lags && least < kLargestLag && !Draft(draft_).tryApply(lagging(least), inside))
        ++least;
      all = (draft_.tryApply(lagging(least + slack), inside) ||
             (slack > 0 && draft_.tryApply(lagging(least), inside))) &&
            all;
    }
    return all;
  }

  void makeRegisterTile() {
    // Lanes then lag by single iterations of the inner loop, not by whole strips.
    const bool lanesFirst = tile_.jam == tile_.inner;
    if (lanesFirst) makeLanes();
    if (tile_.jam >= 0 && !stripEach(tile_.jam, "jam", std::to_string(tile_.copies)))
      tile_.cycles *= 1.5;
    if (!lanesFirst) makeLanes();
  }

  void addHints() {
    const int64_t distance = chooser().size(key_ + "prefetch", 0, {0, 2, 4, 8, 16, 32, 64});
    const int64_t copies = chooser().form(key_ + "unroll", {0, 2, 4});
    for (const int statement : statements_) {
      const std::string& name = draft_.nameOf(statement);
      if (distance > 0) draft_.apply(fmt::format("prefetch({}, {})", name, distance));
      if (copies > 0) draft_.apply(fmt::format("pragma({}, unroll={})", name, copies));
    }
  }

  void makeLanes() {
    if (tile_.vector < 0) return;
    constexpr int kDefaultVectorBytes = 64;
    const int64_t lanes = tile_.lanes;
    const bool isDefault =
        lanes * profile_.widestValue == kDefaultVectorBytes || tile_.vectors % 2 == 1;
    const std::string width = isDefault ? "" : fmt::format(", width={}", lanes);
    if (!stripEach(tile_.vector, "vector", std::to_string(lanes * tile_.vectors) + width))
      tile_.cycles *= static_cast<double>(lanes);
  }

  /// Stages go inside the leading tile loops. They are for arrays that it passes over in sweeps.
  void addStages() {
    std::map<std::string, bool> worth;
    for (const Family& family : profile_.families) {
      const bool sweeps = family.reads.size() + family.writes.size() > 2;
      if (isWorthStaging(profile_, family, tile_)) worth[family.array] = true;
      if (family.canBeStaged(chain_.size()) && (sweeps || chooser().isRandom()))
        worth.try_emplace(family.array, false);
    }
    const bool anyWorth = std::ranges::any_of(worth, [](const auto& one) { return one.second; });
    if (worth.empty() || !chooser().flag(key_ + "stage", anyWorth)) return;
    const auto loops = model::loopsAround(draft_.plan().schedule, main_);
    size_t depth = depthOutside_;
    while (std::ranges::count(names_[main_], loops[depth]->rows.at(main_).name) == 0) ++depth;
    for (const auto& [array, isWorth] : worth) {
      if (isWorth || !anyWorth) tryCopy("stage", main_, array, static_cast<int>(depth));
    }
  }

  /// A pack goes just outside the outermost loop of a tile that reuses it.
  void addPacks() {
    const int outer = static_cast<int>(depthOutside_);
    for (size_t i = 0; i < profile_.families.size(); ++i) {
      const Family& family = profile_.families[i];
      if (!family.canBePacked() || chain_.size() < 2) continue;
      const auto reuse =
          std::ranges::find_if(order_, [&](int loop) { return !family.dependsOn(loop); });
      if (reuse == order_.end() && !chooser().isRandom()) continue;
      const bool worth = isWorthPacking(profile_, family, tile_);
      if (!chooser().flag(fmt::format("{}pack {}.{}", key_, family.array, i), worth)) continue;

      int depth = static_cast<int>(tiled_.size()) +
                  (reuse == order_.end() ? 0 : static_cast<int>(reuse - order_.begin()));
      const int preferred = depth;
      while (depth > 0 && depth <= std::ssize(tiled_) && !family.dependsOn(tiled_[depth - 1]))
        --depth;
      for (const auto& [statement, name] : family.packable) {
        for (int at = outer + depth; at <= outer + preferred + 1; ++at) {
          if (tryCopy("pack", statement, name, at)) break;
        }
      }
    }
  }

  bool tryCopy(const char* step, int statement, const std::string& name, int depth) {
    const auto loops = model::loopsAround(draft_.plan().schedule, statement);
    if (depth >= std::ssize(loops)) return false;
    const std::string at =
        depth == 0 ? draft_.nameOf(statement)
                   : draft_.spell({statement, loops[depth - 1]->rows.at(statement).name});
    return draft_.apply(fmt::format("{}({}, at={})", step, name, at));
  }

  RuleContext& context_;
  Draft& draft_;
  const std::vector<LoopName>& chain_;
  int main_;
  std::vector<int> statements_;
  std::string key_;
  size_t depthOutside_ = draft_.outside(chain_[0]).size();
  const Analysis& analysis_;
  const Profile& profile_;
  std::map<int, std::vector<std::string>> names_;  ///< What each statement calls the loops.
  RegisterTile tile_;
  std::vector<int64_t> granules_;
  std::vector<int> order_;  ///< Of the loops inside a tile.
  std::vector<int> tiled_;  ///< The loop that each tile loop cuts, outermost first.
  std::vector<analysis::NestLoop> nest_;
};

}  // namespace

void tuneInnermost(RuleContext& context, const std::vector<LoopName>& chain) {
  InnermostTuner(context, raiseFreeLoops(context.draft, chain)).run();
}

}  // namespace tunectl::search
