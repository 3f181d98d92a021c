#include "compiler/analysis/transfers.h"

#include "compiler/analysis/counting.h"

namespace tunectl::analysis {
namespace {

constexpr unsigned kMostPolyhedra = 12;

bool isScattered(const isl::set& points) {
  return points.involves_locals() || points.n_basic_set() > kMostPolyhedra;
}

/// Along its last dimension.
Burst::Run runOf(const isl::set& points) {
  const isl::map values = poly::splitAfter(points, poly::dimensions(points) - 1);
  return {values.lexmin_pw_multi_aff().at(0), values.lexmax_pw_multi_aff().at(0)};
}

/// As one rectangle for each value of its other dimensions, if that is what it is.
std::optional<Burst> rectanglesOf(const isl::set& points) {
  const int all = poly::dimensions(points);
  const isl::set rows = poly::keepFirst(points, all - 1);
  const isl::set columns = poly::projectOut(points, all - 2, 1);
  std::vector<isl::aff> butRow = poly::variables(all);
  butRow.erase(butRow.end() - 2);
  const isl::set product =
      poly::addDimensions(rows, 1).intersect(columns.preimage(poly::tuple(all, butRow)));
  if (isScattered(rows) || points.n_basic_set() > 1 || !product.is_subset(points))
    return std::nullopt;
  return Burst{poly::keepFirst(points, all - 2), {runOf(rows), runOf(columns)}};
}

}  // namespace

isl::map copiable(const isl::map& elements) {
  const isl::set points = poly::flatten(elements).coalesce();
  const int outer = static_cast<int>(elements.domain_tuple_dim());
  if (elements.range_tuple_dim() == 0 || !isScattered(points))
    return poly::splitAfter(points, outer);
  const isl::map onwards = poly::laterInLast(poly::dimensions(points), false);
  return poly::splitAfter(
      points.apply(onwards).intersect(points.apply(onwards.reverse())).coalesce(), outer);
}

bool hasDenseRows(const ir::Array& array) {
  return array.isTemporary || (array.strides.back() && isConstant(array.strides.back(), 1));
}

std::vector<Burst> burstsOf(const isl::map& elements, const ir::Array& array) {
  const isl::set points = poly::flatten(elements);
  const size_t rank = elements.range_tuple_dim();
  if (points.is_empty()) return {};
  if (rank == 0) return {{points, {}}};
  std::vector<isl::set> pieces = {points};
  if (!isScattered(points)) {
    const std::vector<isl::basic_set> parts = poly::parts(poly::disjoint(points));
    pieces.assign(parts.begin(), parts.end());
  }
  const bool hasPitch =
      rank > 1 && !array.isTemporary && hasDenseRows(array) && array.strides[rank - 2];
  std::vector<Burst> bursts;
  for (const isl::set& piece : pieces) {
    if (piece.is_empty()) continue;
    const std::optional<Burst> rectangles = hasPitch ? rectanglesOf(piece) : std::nullopt;
    bursts.push_back(
        rectangles ? *rectangles
                   : Burst{poly::keepFirst(piece, poly::dimensions(piece) - 1), {runOf(piece)}});
  }
  return bursts;
}

std::optional<std::vector<int64_t>> stepOfBox(const model::Copy& copy) {
  const isl::multi_aff origin = poly::boxOf(copy.region).offset();
  std::vector<int64_t> steps;
  for (int axis = 0; axis < std::ssize(copy.layout.axes); ++axis) {
    const poly::Terms terms = poly::terms(origin.at(axis));
    if (!terms.floors.empty() || terms.denominator != 1) return std::nullopt;
    steps.push_back(terms.variables.back());
  }
  return steps;
}

std::pair<Transfers, Transfers> transfersOf(const Plan& plan, const Sizes& values) {
  const auto sizeOf = [&](const isl::set& points) {
    return valueAt(count(poly::fixParameters(points, values), {}), {});
  };
  Transfers all;
  Transfers overlapped;
  for (const model::Copy& copy : plan.copies) {
    const ir::Array& array = plan.array(copy.array);
    Transfers own{sizeOf(poly::flatten(copy.in)) * ir::sizeOf(array.element),
                  sizeOf(poly::flatten(copy.out)) * ir::sizeOf(array.element)};
    for (const isl::map& elements : {copy.in, copy.out}) {
      for (const Burst& burst : burstsOf(elements, array)) own.copies += sizeOf(burst.where);
    }
    all += own;
    if (copy.isDoubled) overlapped += own;
  }
  return {all, overlapped};
}

}  // namespace tunectl::analysis
