#include "compiler/analysis/regions.h"

#include <algorithm>

namespace tunectl::analysis {

std::vector<ArrayRegion> regionsOf(const Plan& plan, const std::vector<int>& statements,
                                   size_t depth) {
  std::vector<ArrayRegion> regions;
  for (const int index : statements) {
    const isl::map prefix = prefixOf(plan, index, depth);
    for (const Access& access : plan.statement(index).accesses) {
      const isl::map touched = access.relation.apply_domain(prefix);
      auto region = std::ranges::find_if(regions, [&](const ArrayRegion& known) {
        return known.array == access.array() && known.isWrite == access.isWrite;
      });
      if (region == regions.end()) {
        const isl::map none = isl::map::empty(touched.space());
        region = regions.insert(region, {access.array(), access.isWrite, none, none, true});
      }
      region->may = region->may.unite(touched).coalesce();
      region->isRegular = region->isRegular && access.isRegular;
      if (access.isCertain && access.isRegular)
        region->certain = region->certain.unite(touched).coalesce();
    }
  }
  return regions;
}

size_t tileDepthOf(const Plan& plan, int statement) {
  auto loops = plan.around(statement);
  while (!loops.empty() && loops.back()->role != model::Role::Tile) loops.pop_back();
  return loops.size();
}

std::optional<isl::set> iterationAt(const Plan& plan, int statement, size_t depth,
                                    const Sizes& values, double share) {
  isl::set instances = poly::fixParameters(plan.statement(statement).domain, values);
  if (instances.is_empty()) return std::nullopt;
  const int rank = poly::dimensions(instances);
  for (int i = 0; i < rank; ++i) {
    const long lowest = instances.dim_min_val(i).num_si();
    const auto extent = static_cast<double>(instances.dim_max_val(i).num_si() - lowest);
    const isl::aff at = poly::variable(rank, i);
    instances = instances.intersect(
        poly::nonNegative(at.add_constant(-lowest - static_cast<long>(share * extent))));
    instances =
        instances.intersect(at.eq_set(poly::constant(rank, instances.dim_min_val(i).num_si())));
  }
  return instances.apply(prefixOf(plan, statement, depth));
}

}  // namespace tunectl::analysis
