#pragma once

#include "search/rules/rules.h"

namespace tunectl::search {

/// For a loop that repeats sweeps over a tile, which keeps `liveBytes` in use and loads
/// `loadedBytes` in all. Counts that traffic, and asks whether the sweeps are to mesh.
void settleWave(Tuning& tuning, const Loop& repeats, double liveBytes, double loadedBytes);

}  // namespace tunectl::search
