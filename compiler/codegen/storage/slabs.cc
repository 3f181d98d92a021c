#include "compiler/codegen/storage/slabs.h"

#include "compiler/analysis/transfers.h"

namespace tunectl::codegen {

Slabs::Slabs(const Plan& plan, const Copy& copy, const Locator& locate, Storage& storage)
    : copy_(copy),
      locate_(locate),
      array_(plan.array(copy.array)),
      keys_(plan, copy),
      twin_(addTwinOnHost(storage.arrays.at(locate(keys_.element->operands)->name), copy.isDoubled,
                          storage)),
      whole_{poly::boxOf(copy.region).offset(), paddedExtentsOf(copy, sizeOf(array_.element))},
      slab_(keys_.loops.size(), 1) {
  whole_.extents.resize(slab_.size());
  // The rows of a vector's slab lie end to end.
  if (!slab_.empty()) slab_.back() = copy.slab->bytes / sizeOf(array_.element);
  if (!slab_.empty()) slab_.end()[slab_.size() > 1 ? -2 : -1] *= copy.slab->rows;
}

Expr Slabs::inTwin(const Expr& local) const {
  return ir::element(twin_.name, local->type, local->operands);
}

isl::set Slabs::visitsWithin(const Box& box, const isl::map& elements) const {
  const int depth = copy_.scope.depth;
  const int rank = std::ssize(slab_);
  if (rank == 0 || array_.isTemporary || !analysis::hasDenseRows(array_) ||
      (rank > 1 && !array_.strides[rank - 2]))
    return poly::empty(depth);
  isl::set points = poly::addDimensions(elements.domain(), rank);
  for (int axis = 0; axis < rank; ++axis) {
    const isl::aff first = poly::insertDimensions(box.first.at(axis), depth, rank);
    points = points.intersect(model::runFrom(first, box.extents[axis], depth + axis));
  }
  return elements.domain().subtract(poly::splitAfter(points, depth).subtract(elements).domain());
}

Nest Slabs::overSlabs(const Box& box, const isl::set& visits, const Expr& tag, bool isOut,
                      bool isDirect) const {
  const int depth = copy_.scope.depth;
  const int rank = std::ssize(slab_);
  isDirect = isDirect && !visits.is_empty();  // Otherwise the array may have no pitch.
  isl::set points = poly::addDimensions(visits, rank);
  std::vector<Nest> loops = keys_.loops;
  std::vector<Expr> key;
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t count = box.extents[axis] / slab_[axis];
    points = points.intersect(model::runFrom(poly::constant(depth + rank, 0), count, depth + axis));
    loops[axis].directive = "TUNECTL_COMPACT";
    key.push_back(plus(model::toExpr(box.first.at(axis), keys_.around),
                       times(keys_.element->operands[axis], slab_[axis])));
  }
  const Expr local = locate_(key);
  const Expr host = isDirect ? ir::element(array_.name, array_.element, key) : inTwin(local);
  const auto pitchOf = [&](const Array& array) {
    return rank > 1 ? times(array.strides.end()[-2], sizeOf(array.element))
                    : integer(copy_.slab->bytes);
  };
  std::pair ends(addressOf(local), addressOf(host));
  std::pair pitches(pitchOf(twin_), pitchOf(isDirect ? array_ : twin_));
  if (isOut) {
    std::swap(ends.first, ends.second);
    std::swap(pitches.first, pitches.second);
  }
  const Stmt call = ir::invocation(isOut ? "TUNECTL_COPY_OUT" : "TUNECTL_COPY_IN",
                                   {tag, ends.first, ends.second, integer(copy_.slab->bytes),
                                    integer(copy_.slab->rows), pitches.first, pitches.second});
  return nestOver(keys_.around, loops, points, mapExpressions({call}, ir::simplify));
}

std::vector<Nest> Slabs::fetches(const isl::set& visits, const Expr& tag) const {
  const isl::set wanted = visits.intersect(copy_.in.domain());
  const isl::set known = copy_.in.unite(copy_.out).range().coalesce();
  const isl::set direct = visitsWithin(
      whole_, isl::map::universe(copy_.in.space()).intersect_domain(wanted).intersect_range(known));
  const isl::set edges = wanted.subtract(direct).coalesce();
  const Expr place = inTwin(locate_(keys_.element->operands));
  return {overSlabs(whole_, direct.coalesce(), tag, /*isOut=*/false, /*isDirect=*/true),
          keys_.over(copy_.in.intersect_domain(edges), {assign(place, keys_.element)}),
          overSlabs(whole_, edges, tag, /*isOut=*/false, /*isDirect=*/false)};
}

std::vector<Nest> Slabs::stores(const isl::set& visits, const Expr& tag) const {
  const isl::map out = copy_.out.intersect_domain(visits);
  if (out.is_empty()) return {};
  std::vector<Nest> nests;
  isl::set edges = out.domain();
  if (const isl::fixed_box results = poly::boxOf(out); results.is_valid()) {
    const Box box = {results.offset(), mapped(indices(slab_.size()), [&](int axis) {
                       return results.size().at(axis).num_si();
                     })};
    const auto isWhole = [](int64_t extent, int64_t slab) { return extent % slab == 0; };
    if (std::ranges::equal(box.extents, slab_, isWhole)) {
      const isl::set direct = visitsWithin(box, out).coalesce();
      nests.push_back(overSlabs(box, direct, tag, /*isOut=*/true, /*isDirect=*/true));
      edges = edges.subtract(direct).coalesce();
    }
  }
  const Expr place = inTwin(locate_(keys_.element->operands));
  nests.push_back(overSlabs(whole_, edges, tag, /*isOut=*/true, /*isDirect=*/false));
  nests.push_back(nestOver(keys_.around, {}, edges, {ir::invocation("TUNECTL_WAIT", {tag})}));
  nests.push_back(
      keys_.over(out.intersect_domain(edges),
                 {ir::invocation("TUNECTL_STORE_CHANGE", {keys_.element, place, keys_.element})}));
  return nests;
}

}  // namespace tunectl::codegen
