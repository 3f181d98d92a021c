// Needs a band around several nests, with a loop that repeats them, one to stream along, and at
// least one more to cut. A column of tiles then streams through the data once for many repeats, and
// each nest runs whole over a tile.

#include <cmath>
#include <span>

#include "search/rules/blocks/wave.h"
#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// Along the stream a tile only has to hold a register tile's copies.
constexpr int64_t kStreamedTile = 4;

/// What one iteration of the loop writes.
double bytesInside(const Draft& draft, const Loop& loop) {
  double bytes = 0;
  for (const Loop& inner : draft.loopsInside(loop))
    bytes += draft.extentOf(inner) * bytesInside(draft, inner);
  if (!draft.isInnermost(loop)) return bytes;
  for (const int index : draft.statementsIn(loop)) {
    for (const Access& access : draft.statement(index).accesses)
      bytes += access.isWrite ? sizeOf(access.element->type) : 0;
  }
  return bytes;
}

}  // namespace

std::optional<Loop> blockSweeps(Tuning& tuning, const Chain& chain) {
  Draft& draft = tuning.draft;
  if (chain.size() < 3 || draft.loopsInside(chain.back()).size() < 2) return std::nullopt;
  // Loops over independent problems stay outside.
  const auto carries = [&](const Loop& loop) { return !isFree(draft, loop, loop); };
  const Chain band(std::ranges::find_if(chain, carries), chain.end());
  if (band.size() < 3 || !isBand(draft, band)) return std::nullopt;

  // What is live is a cube of iterations: the skew of the repeats, by the cuts with their skew.
  const Machine& machine = draft.target().machine;
  const double iterations = machine.cacheBytes.at(machine.cacheForTiles()) /
                            std::max(bytesInside(draft, band.back()), 1.0);
  const auto side = static_cast<int64_t>(std::pow(iterations, 1.0 / (band.size() - 1)));
  transform::Tile tile{draft.nameOf(band[0].statement)};
  const auto cut = [&](const Loop& loop, int64_t usual) {
    const Options ladder = {2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64};
    usual = std::clamp(usual, ladder.front(), ladder.back());
    tile.sizes.push_back(
        {loop.name, tuning.chooser.size(tuning.about(loop, "block size"), usual, ladder)});
  };
  // A repeat skews by about two, so these take half the side. Cuts take two thirds, in fours.
  cut(band[0], (side + 2) / 4);
  for (size_t place = 2; place < band.size(); ++place) cut(band[place], (side + 4) / 6 * 4);
  cut(band[1], kStreamedTile);
  // A column loads its own cut, and the part of its neighbour's that the skew takes it over.
  const int64_t steps = draft.extentOf(band[0]);
  const int64_t length = tile.sizes[0].value;
  double live = bytesInside(draft, band.back());
  double loaded = live * roundedUp(steps, length) / length;
  for (const Loop& loop : band | std::views::drop(1)) {
    const int64_t size = std::ranges::find(tile.sizes, loop.name, &transform::Amount::loop)->value;
    const int64_t skew = poly::coefficient(draft.node(loop).rows.at(loop.statement).value,
                                           static_cast<int>(draft.outside(band[0]).size()));
    const auto reach = static_cast<double>(size + std::abs(skew) * length);
    live *= reach;
    loaded *= (draft.extentOf(loop) - std::abs(skew) * (steps - 1)) *
              (&loop == &band[1] ? 1 : reach / size);
  }
  for (const Loop& loop : std::span(chain).first(chain.size() - band.size()))
    loaded *= draft.extentOf(loop);
  draft.apply(tile);
  distributeLoop(draft, band[1], Bodies::Keep);
  settleWave(tuning, band[0], live, std::max(loaded, live));
  return band[0];
}

}  // namespace tunectl::search
