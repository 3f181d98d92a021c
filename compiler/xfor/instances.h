#pragma once

// What an xfor means: the iterations of each body, and the point at which each runs.

#include "compiler/model/affine.h"
#include "compiler/xfor/cursor.h"
#include "compiler/xfor/syntax.h"

namespace tunectl::xfor {

/// Expressions and sets are over the counters, which here count each loop's iterations from 0.
struct Instances {
  const Body* body;
  std::vector<const Level*> levels;  ///< Outermost first.
  std::vector<int> places;           ///< Among the items of each.
  isl::set points;
  std::vector<ir::Expr> indices;
  std::vector<ir::Expr> offsets;  ///< They may be holes, as may the grains.
  std::vector<ir::Expr> grains;

  int depth() const { return static_cast<int>(levels.size()); }
  const Loop& loopAt(int level) const { return levels[level]->loops[body->label]; }
};

/// For each body, in the order of the items. There is a counter for each level. With `onAxes`, the
/// counters are the reference axes, and holes have the values given for them. Throws InputError.
std::vector<Instances> instancesOf(const Xfor& xfor, const model::Names& counters, bool onAxes,
                                   const Locator& locator);

/// The expression with each hole's given value in its place.
ir::Expr withGivenValues(const ir::Expr& expr, const Xfor& xfor);

}  // namespace tunectl::xfor
