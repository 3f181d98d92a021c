#include "compiler/model/copy.h"

#include <bit>
#include <cmath>

#include "compiler/model/dependences.h"
#include "compiler/model/device.h"
#include "compiler/model/value_flow.h"

namespace tunectl::model {
namespace {

/// How many loops, other than those of a register tile, are around all the uses.
int sharedDepth(const Plan& plan, const std::vector<Use>& uses) {
  size_t depth = SIZE_MAX;
  for (const Use& use : uses) {
    const Loops loops = commonLoops(plan.schedule, uses[0].statement, use.statement);
    depth = std::min(depth, filtered(loops, &Schedule::isRolled).size());
  }
  return static_cast<int>(depth);
}

Copy ofTemporary(const Plan& plan, const std::vector<Use>& uses, int depth) {
  const Access& first = uses[0].access;
  Copy copy{first.array(), bodyAt(plan.schedule, uses[0].statement, depth), uses,
            Layout::bySubscripts(first.rank())};
  copy.region = touchedIn(plan, copy).all();
  copy.in = copy.out = copy.kept = isl::map::empty(copy.region.space());
  return copy;
}

/// Puts last the subscript that the innermost of the uses' loops runs along.
Layout alongLoops(const Plan& plan, const Copy& copy) {
  const int rank = copy.layout.rank();
  if (rank < 2) return copy.layout;
  const bool isWorkArray = plan.array(copy.array).isConfined;
  std::vector<int> deepestLoop(rank, -1);
  std::map<int, Counters> known;
  for (const Use& use : copy.uses) {
    if (!use.access.isWrite && plan.hasCopyFor(use)) continue;
    const Counters& counters = known.try_emplace(use.statement, plan, use.statement).first->second;
    const Expr element = counters.restate(use.access.element);
    const Grid* grid = gridOf(plan, use.statement);
    const Loops around = plan.around(use.statement);
    for (int i = 0; i < rank; ++i) {
      for (const int loop : counters.loopsIn(element->operands[i])) {
        if (isWorkArray && around[loop]->role == Role::Jam) continue;  // A filter's taps.
        // On a GPU, it is neighbouring threads that should find their elements side by side.
        if (copy.memory != Memory::Device || !grid || loop < grid->threadDepth())
          deepestLoop[i] = std::max(deepestLoop[i], loop);
      }
    }
  }
  std::vector<int> order = indices(rank);
  std::ranges::stable_sort(order, {}, [&](int i) { return deepestLoop[i]; });
  return {{}, mapped(order, [&](int i) { return copy.layout.axes[i]; })};
}

/// For each axis along which only a few neighbours are needed at once. The last stays whole, for
/// vectors.
std::map<int, int64_t> ringsOf(const Plan& plan, const Copy& copy) {
  constexpr int64_t kLongestRing = 256;
  std::map<int, int64_t> rings;
  if (copy.layout.rank() < 2) return rings;
  isl::set gaps = gapsBetweenLiveKeys(plan, copy);
  for (int axis = 0; axis + 1 < copy.layout.rank(); ++axis) {
    const isl::aff& place = copy.layout.axes[axis];
    const auto widest = poly::integer(gaps.max_val(place));
    gaps = gaps.intersect(isZero(place));
    if (!widest || *widest >= kLongestRing) continue;
    const auto length = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(*widest + 1)));
    if (static_cast<double>(length) < volumeOf(copy.region.apply_range(place.as_map())))
      rings[axis] = length;
  }
  return rings;
}

}  // namespace

std::vector<Use> usesOf(const Scop& scop, const std::vector<int>& statements,
                        const std::string& array) {
  std::vector<Use> uses;
  for (const int statement : statements) {
    for (const Access& access : scop.statements[statement].accesses) {
      if (access.array() == array) uses.push_back({statement, access});
    }
  }
  return uses;
}

Scope bodyAt(const Schedule& root, int statement, int depth) {
  return {depth, statementsOf(depth == 0 ? root : *loopsAround(root, statement)[depth - 1])};
}

Scope nestAt(const Schedule& root, int statement, int depth) {
  return {depth, statementsOf(*loopsAround(root, statement)[depth])};
}

bool Copy::serves(const Use& use) const {
  return std::ranges::any_of(uses, [&](const Use& own) {
    return own.statement == use.statement && same(own.access.element, use.access.element);
  });
}

isl::map placesOf(const Plan& plan, const Copy& copy, const Use& use) {
  const isl::map time = prefixOf(plan, use.statement);
  if (!copy.isKeyedByLoops()) {
    const isl::map all =
        prefixOf(plan, use.statement, copy.scope.depth).range_product(use.access.relation);
    return copy.onlyAt ? all.intersect_domain(copy.onlyAt->apply(time.reverse())) : all;
  }
  const int depth = static_cast<int>(time.range_tuple_dim());
  const isl::map visit = poly::selection(depth, indices(copy.scope.depth));
  const isl::map all = time.intersect_domain(plan.statement(use.statement).domain);
  return (copy.onlyAt ? all.intersect_range(*copy.onlyAt) : all)
      .apply_range(visit.range_product(poly::selection(depth, *copy.layout.loops)));
}

Touched touchedIn(const Plan& plan, const Copy& copy) {
  const isl::map none =
      isl::map::empty(poly::space(copy.scope.depth).add_unnamed_tuple(copy.layout.rank()));
  Touched touched{none, none, none};
  for (const Use& use : copy.uses) {
    const isl::map keys = placesOf(plan, copy, use).range().unwrap();
    const auto add = [&](isl::map& to) { to = to.unite(keys).coalesce(); };
    add(use.access.isWrite ? touched.written : touched.read);
    if (use.access.isWrite && use.access.isCertain) add(touched.surelyWritten);
  }
  return touched;
}

Copy withRegions(const Plan& plan, Copy copy) {
  const Touched touched = touchedIn(plan, copy);
  copy.region = touched.all();
  copy.in = touched.read;
  copy.out = touched.written;
  copy.kept = isl::map::empty(copy.region.space());
  return copy;
}

Copy contractionOf(const Plan& plan, const std::vector<Use>& uses) {
  int depth = sharedDepth(plan, uses);
  bool isTransferred = false;
  for (const Copy& other : plan.copies) {
    if (other.array != uses[0].access.array()) continue;
    depth = std::min(depth, other.scope.depth);
    isTransferred = isTransferred || other.memory == Memory::Separate;
  }
  // Transfers move whole rows, and may run at any time.
  if (isTransferred) return ofTemporary(plan, uses, 0);
  Copy copy = ofTemporary(plan, uses, depth);
  const bool isShrunk = plan.array(copy.array).isConfined && plan.grids.empty();
  const auto isApart = [&] {
    return copy.region.is_injective() ||
           (isShrunk && !unfedRead(*plan.scop, uses, plan.around(uses[0].statement, depth)));
  };
  while (depth > 0 && !isApart()) copy = ofTemporary(plan, uses, --depth);
  if (!plan.grids.empty()) {
    const Grid* grid = gridOf(plan, uses[0].statement);
    const bool isPrivate = grid && depth >= grid->threadDepth() && depth > grid->scope.depth &&
                           volumeOf(copy.region) <= kMostPrivateElements;
    if (grid && !isPrivate && depth > grid->scope.depth)
      copy = ofTemporary(plan, uses, grid->scope.depth);
    const auto isOnDevice = [&](const Use& use) { return gridOf(plan, use.statement) != nullptr; };
    const bool isHosts =
        std::ranges::none_of(uses, isOnDevice) && volumeOf(copy.region) <= kMostPrivateElements;
    copy.memory = isPrivate || isHosts ? Memory::Registers : Memory::Device;
  }
  copy.layout = alongLoops(plan, copy);
  if (isShrunk) copy.layout.rings = ringsOf(plan, copy);
  return copy;
}

NameSet arraysNeedingBuffers(const Plan& plan, const Launch& launch) {
  constexpr double kLargestVariable = 256;
  NameSet arrays;
  for (const int statement : launch.tile.statements) {
    for (const Access& access : plan.statement(statement).accesses) arrays.insert(access.array());
  }
  std::erase_if(arrays, [&](const std::string& array) {
    if (!plan.array(array).isTemporary) return false;
    const std::vector<Use> uses = usesOf(*plan.scop, statementsOf(plan.schedule), array);
    const int depth = sharedDepth(plan, uses);
    if (depth < std::max(launch.tile.depth, launch.outer + 1)) return false;
    const isl::map region = ofTemporary(plan, uses, depth).region;
    return region.is_injective() && volumeOf(region) <= kLargestVariable;
  });
  return arrays;
}

double volumeOf(const isl::map& keys) {
  const isl::fixed_box box = poly::boxOf(keys);
  if (!box.is_valid()) return INFINITY;
  double volume = 1;
  for (unsigned i = 0; i < box.size().size(); ++i)
    volume *= box.size().at(static_cast<int>(i)).num_si();
  return volume;
}

std::vector<int64_t> paddedExtentsOf(const Copy& copy, int elementBytes) {
  const auto padTo = [](int64_t& extent, int64_t unit) { extent += (unit - extent % unit) % unit; };
  const isl::multi_val sizes = poly::boxOf(copy.region).size();
  std::vector<int64_t> extents = mapped(indices(sizes.size()), [&](int axis) {
    return sizes.at(copy.layout.keyAlong(axis)).num_si();
  });
  if (copy.slab) {
    const int64_t row = copy.slab->bytes / elementBytes;
    if (extents.empty()) extents = {1};
    padTo(extents.back(), extents.size() == 1 ? row * copy.slab->rows : row);
    if (extents.size() > 1) padTo(extents.end()[-2], copy.slab->rows);
  } else if (copy.memory == Memory::Shared && extents.size() > 1) {
    // Rows start where the widest load can, and a column meets more than one bank.
    constexpr int kWidestLoad = 16;
    constexpr int kAllBanks = 128;
    padTo(extents.back(), kWidestLoad / elementBytes);
    if (extents.back() * elementBytes % kAllBanks == 0)
      extents.back() += kWidestLoad / elementBytes;
  }
  return extents;
}

isl::map nextVisit(int depth) {
  std::vector<isl::aff> next = poly::variables(depth);
  next.back() = next.back().add_constant(1);
  return poly::mapping(depth, next);
}

}  // namespace tunectl::model
