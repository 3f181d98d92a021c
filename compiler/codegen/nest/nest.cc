#include "compiler/codegen/nest/nest.h"

#include <algorithm>

namespace tunectl::codegen {

Piece::Piece(Names counters, const isl::set& points, Block code)
    : code(std::move(code)),
      counters_(std::move(counters)),
      points_(points.detect_equalities().coalesce()),
      shadows_(counters_.size() + 1) {
  for (isl::basic_set part : poly::parts(points_)) {
    for (int count = depth(); count >= 0; --count) {
      part = poly::shadow(part, count);
      shadows_[count].push_back(part);
    }
  }
}

bool Nest::isInnermost() const {
  return !counter.empty() && !isInRegisterTile() &&
         std::ranges::all_of(
             children, [](const Nest& child) { return child.piece || child.isInRegisterTile(); });
}

std::vector<Descent> piecesIn(const Nest& nest) {
  std::vector<Descent> found;
  for (const Nest& child : nest.children) {
    if (child.piece) found.push_back({child.piece.get()});
    for (Descent& inside : piecesIn(child)) {
      inside.loops.insert(inside.loops.begin(), &child);
      found.push_back(std::move(inside));
    }
  }
  return found;
}

Nest headOf(const Schedule& loop, int depth) {
  Nest head = {counterOf(loop, depth), loop.role, loop.count, loop.width, loop.isThreaded};
  head.isLockstep = loop.isLockstep;
  head.phase = loop.phase;
  return head;
}

Nest nestOver(Names outer, std::vector<Nest> loops, const isl::set& points, Block code) {
  for (const Nest& loop : loops) outer.push_back(loop.counter);
  Nest nest{.piece = std::make_shared<Piece>(std::move(outer), points, std::move(code))};
  for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
    loop->children = {std::move(nest)};
    nest = std::move(*loop);
  }
  return nest;
}

std::pair<int64_t, int64_t> Descent::spanOf(int loop) const {
  if (loops[loop]->role == Role::Lane) return {0, loops[loop]->count - 1};
  const isl::set& points = piece->points();
  return {points.dim_min_val(outer() + loop).num_si(), points.dim_max_val(outer() + loop).num_si()};
}

std::optional<isl::set> wholeTiles(const isl::basic_set& set, const Descent& descent) {
  const int points = std::ssize(descent.loops);
  const int outer = descent.outer();
  if (poly::hasFloorsOf(set, outer - 1, points + 1)) return std::nullopt;
  // A polyhedron holds a box if it holds its corners.
  isl::set whole = set;
  for (int i = points; i-- > 0;) {
    const auto [lowest, highest] = descent.spanOf(i);
    whole = poly::slice(whole, outer + i, lowest).intersect(poly::slice(whole, outer + i, highest));
  }
  return whole;
}

}  // namespace tunectl::codegen
