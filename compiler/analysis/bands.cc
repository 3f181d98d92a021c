#include "compiler/analysis/bands.h"

#include <algorithm>
#include <cmath>

#include "compiler/analysis/counting.h"
#include "compiler/analysis/ioub/footprint.h"
#include "compiler/ir/linear.h"

namespace tunectl::analysis {
namespace {

/// References that lie further apart than this are not taken for neighbours.
constexpr int64_t kWidestGap = 16;
constexpr int64_t kVeryLong = int64_t{1} << 24;

std::pair<int64_t, int64_t> rangeOf(const isl::set& set, const isl::aff& aff) {
  const std::optional<int64_t> lowest = poly::integer(set.min_val(aff));
  const std::optional<int64_t> highest = poly::integer(set.max_val(aff));
  return lowest && highest ? std::pair(*lowest, *highest) : std::pair(int64_t{0}, kVeryLong);
}

Loads times(const Loads& loads, double factor) {
  return {loads.value * factor, loads.formula * recognise(factor)};
}

Loads instancesOf(const Statement& statement, const Sizes& values) {
  const Polynomial instances = count(statement.domain, values);
  return {valueAt(instances, values), instances};
}

}  // namespace

Loads loadsWithoutReuse(const Statement& statement, const Sizes& values) {
  const auto reads = std::ranges::count(statement.accesses, false, &Access::isWrite);
  return times(instancesOf(statement, values), reads);
}

PlacedBand::PlacedBand(const Plan& plan, int statement, size_t outer, size_t count, Sizes values)
    : outer_(static_cast<int>(outer)),
      depth_(static_cast<int>(outer + count)),
      values_(std::move(values)),
      points_(poly::empty(depth_)) {
  general_ = pointsOf(plan, statement, depth_);
  for (const int index : statementsOf(*plan.around(statement).at(outer))) {
    const isl::set own = poly::fixParameters(pointsOf(plan, index, depth_), values_);
    if (own.is_empty()) continue;
    points_ = points_.unite(own);
    addAccesses(plan, index);
  }
  for (int loop = outer_; loop < depth_; ++loop) {
    const auto [first, last] = rangeOf(points_, poly::variable(depth_, loop));
    firsts_.push_back(first);
    band_.extents.push_back(last - first + 1);
  }
  for (size_t a = 0; a < offsets_.size(); ++a) {
    for (const Offset& offset : offsets_[a]) {
      band_.arrays[a].subscripts.push_back({{offset.factors.begin() + outer_, offset.factors.end()},
                                            offset.highest - offset.lowest});
    }
  }
}

void PlacedBand::addAccesses(const Plan& plan, int index) {
  const Statement& statement = plan.statement(index);
  const std::vector<isl::aff> time = valuesOf(plan.around(index), index);
  const model::Counters counters(plan, index);
  int64_t streams = 0;
  for (const Access& access : statement.accesses) {
    if (!access.isRegular) {
      ++streams;
      if (!access.isWrite) streamed_ += instancesOf(statement, values_);
      continue;
    }
    // { [instance..., element...] }
    const isl::set pairs = poly::fixParameters(poly::flatten(access.relation), values_);
    const int rank = access.rank();
    std::vector<Offset> own;
    for (int i = 0; i < rank; ++i) {
      const ir::Linear linear = linearize(counters.restate(access.element->operands[i]));
      Offset& offset = own.emplace_back();
      isl::aff rest = poly::variable(statement.depth() + rank, statement.depth() + i);
      for (int loop = 0; loop < depth_; ++loop) {
        offset.factors.push_back(linear.coefficient(counters.names[loop]));
        rest = rest.sub(poly::insertDimensions(time.at(loop), statement.depth(), rank)
                            .scale(offset.factors.back()));
      }
      isl::pw_aff left = rest;
      for (const std::string& symbol : poly::parameterNames(pairs)) {
        const int64_t factor = offset.symbols[symbol] = linear.coefficient(symbol);
        left =
            left.sub(isl::pw_aff(poly::parameter(poly::dimensions(pairs), symbol).scale(factor)));
      }
      std::erase_if(offset.symbols, [](const auto& term) { return term.second == 0; });
      std::tie(offset.lowest, offset.highest) =
          rangeOf(pairs.apply(left.as_map()), poly::variable(1, 0));
    }
    const auto adjoins = [](const Offset& a, const Offset& b) {
      return a.factors == b.factors && a.symbols == b.symbols &&
             std::max(a.lowest, b.lowest) - std::min(a.highest, b.highest) <= kWidestGap;
    };
    size_t a = 0;
    while (a < offsets_.size() && !(band_.arrays[a].name == access.array() &&
                                    std::ranges::equal(offsets_[a], own, adjoins))) {
      ++a;
    }
    if (a == offsets_.size()) {
      offsets_.push_back(own);
      band_.arrays.push_back({.name = access.array(), .isRead = false});
    }
    band_.arrays[a].isRead = band_.arrays[a].isRead || !access.isWrite;
    for (int i = 0; i < rank; ++i) {
      offsets_[a][i].lowest = std::min(offsets_[a][i].lowest, own[i].lowest);
      offsets_[a][i].highest = std::max(offsets_[a][i].highest, own[i].highest);
    }
  }
  streams_ = std::max(streams_, streams);
}

isl::set PlacedBand::project(const isl::set& points, const std::vector<int>& loops) const {
  std::vector<int> kept = indices(outer_);
  for (const int loop : loops) kept.push_back(outer_ + loop);
  return poly::withoutFloors(points.apply(poly::selection(depth_, kept)));
}

// The tiles that meet each face's half-space form a convex set, so no sweep has a gap. They lie
// within the polyhedron whose faces have moved outwards by a tile.
Loads PlacedBand::tilesAlong(std::vector<int> loops, const Tiling& tiling) const {
  std::erase_if(loops, [&](int loop) { return tiling.sizes[loop] >= band_.extents[loop]; });
  if (loops.empty() && outer_ == 0) return {1, Polynomial(1)};
  std::vector<std::vector<int64_t>> faces;
  for (const isl::aff& face : poly::inequalities(poly::simpleHull(project(points_, loops)))) {
    const poly::Terms terms = poly::terms(face);
    int64_t constant = terms.constant;
    for (size_t i = 0; i < loops.size(); ++i)
      constant += std::abs(terms.variables[outer_ + i]) * (tiling.sizes[loops[i]] - 1);
    faces.emplace_back(terms.variables).push_back(constant);
  }
  Rational volume = 1;
  for (const int loop : loops) volume *= tiling.sizes[loop];
  return {valueAt(count(isl::set(poly::polyhedron(faces)), {}), {}) / volume.get_d(),
          count(project(general_, loops), values_) * (1 / volume)};
}

Loads PlacedBand::loads(const Tiling& tiling, int64_t words) const {
  Box whole = boxOf(band_.extents);
  Box tile = whole;
  for (size_t loop = 0; loop < whole.size(); ++loop) {
    const int64_t size = tiling.sizes[loop];
    if (size >= band_.extents[loop]) continue;
    tile[loop] = size;
    whole[loop] += (firsts_[loop] % size + size) % size;
  }
  const Traffic traffic(band_, cacheOf(words));
  const double inBox = traffic.loads(whole, tiling.order, tile, Edges::Clipped);
  if (std::isinf(inBox)) return {inBox};

  Loads all;
  for (size_t a = 0; a < band_.arrays.size(); ++a) {
    const Footprint& array = traffic.arrays()[a];
    if (!array.isRead()) continue;
    Box box = tile;
    std::vector<int> stepping = tiling.order;
    for (size_t level = 0; level < traffic.levels()[a]; ++level) {
      box[stepping.back()] = whole[stepping.back()];
      stepping.pop_back();
    }
    const int last = stepping.back();
    const double shared = array.size(box) * array.sharedFraction(box, last, tile[last]);
    all += times(tilesAlong(stepping, tiling), array.size(box) - shared);
    stepping.pop_back();
    all += times(tilesAlong(stepping, tiling), shared);
  }
  all.value = std::ceil(std::min(all.value, inBox * tilesAlong({}, tiling).value) - 1e-3);
  return all += streamed_;
}

Tiling pinning(Tiling tiling, const std::vector<bool>& pinned) {
  int next = 0;
  for (int& loop : tiling.order) {
    if (!pinned[loop]) continue;
    while (!pinned[next]) ++next;
    loop = next++;
    tiling.sizes[loop] = 1;
  }
  return tiling;
}

}  // namespace tunectl::analysis
