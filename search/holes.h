#pragma once

#include "compiler/model/scop.h"
#include "search/chooser.h"

namespace tunectl::search {

struct Filling {
  std::vector<int64_t> values;  ///< For the region's holes.
  bool isLegal = false;
  int64_t widening = 0;  ///< How far its offsets lie from the tightest, in all.
};

/// Each offset starts from the least that its dependences allow, which is the shortest reuse
/// distance. The chooser may widen it, to free the pipeline or the vector lanes. Where no legal
/// values are found, it gives the nearest miss. Throws InputError as `transform::orderWith` does.
Filling fillHoles(const model::Scop& scop, Chooser& chooser);

/// The step that puts those values in.
std::string stepOf(const Filling& filling, const model::Scop& scop);

}  // namespace tunectl::search
