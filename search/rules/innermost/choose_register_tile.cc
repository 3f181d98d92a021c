// Needs nothing. Each decision defaults to that of the cheapest tile which agrees with those
// before.

#include "search/rules/innermost.h"

namespace tunectl::search {

namespace {

/// A trial's compiler would vectorise such a scalar loop by itself, and the user's may not.
void dropLoopsLeftToCompilers(const Profile& profile, std::vector<RegisterTile>& tiles) {
  std::set<int64_t> inLanes;  // Of the better tiles, which come first.
  std::erase_if(tiles, [&](const RegisterTile& tile) {
    if (tile.vector == tile.inner && !profile.loops[tile.inner].carries) inLanes.insert(tile.inner);
    return tile.vector == kNoLoop && inLanes.contains(tile.inner);
  });
}

/// Every trial pays to compile a large tile. In a minor nest, it must save a share of the whole.
std::vector<RegisterTile> tilesWorthTheirCode(const InnermostNest& nest) {
  constexpr double kMinorShare = 0.05;
  constexpr double kShareForEachBody = 0.002;
  std::vector<RegisterTile> tiles = nest.analysis.suitableTiles;
  const Profile& profile = nest.profile;
  if (profile.instances > kMinorShare * nest.mostInstances) return tiles;
  const double leastOfUnit =
      nest.mostInstances * profile.widestValue / nest.draft.target().machine.vectorBytes;
  std::ranges::stable_sort(tiles, {}, [&](const RegisterTile& tile) {
    return tile.cycles * profile.instances + kShareForEachBody * leastOfUnit * tile.bodies();
  });
  return tiles;
}

}  // namespace

void chooseRegisterTile(InnermostNest& nest) {
  std::vector<RegisterTile> tiles = tilesWorthTheirCode(nest);
  if (!nest.chooser.isRandom() && !nest.profile.loopsOnData)
    dropLoopsLeftToCompilers(nest.profile, tiles);
  const auto decide = [&](const char* what, int64_t RegisterTile::* field, bool isSize) {
    const Options options = mapped(tiles, field);
    const int64_t chosen =
        isSize ? nest.chooser.size(nest.about(what), options[0], options)
               : nest.chooser.pick(nest.about(what), options, Decision::Kind::Structure);
    std::erase_if(tiles, [&](const RegisterTile& tile) { return tile.*field != chosen; });
  };
  decide("inner", &RegisterTile::inner, false);
  decide("vector", &RegisterTile::vector, false);
  decide("jam", &RegisterTile::jam, false);
  decide("lanes", &RegisterTile::lanes, true);
  decide("vectors", &RegisterTile::vectors, true);
  decide("copies", &RegisterTile::copies, true);
  nest.tile = tiles.at(0);
}

}  // namespace tunectl::search
