#include "engine/iteration_space.h"

#include <algorithm>
#include <numeric>

#include "compiler/transform/replay.h"
#include "search/offload_planner.h"

namespace tunectl::engine {
namespace {

using model::Role;
using model::Schedule;

constexpr int kMostPlanes = 8;
constexpr std::chrono::seconds kPatience{10};

/// A statement among its loops, with tiling and strips undone.
struct Placed {
  const model::Statement* statement;
  std::vector<const Schedule*> loops;
  int index;
  std::vector<const Schedule*> axes;  ///< The loops that are neither tiles nor cut from a strip.
  std::vector<isl::aff> place;        ///< Its position along each of those.
  isl::map instanceAt;                ///< { position -> instance }
  double work;

  const model::Row& rowOf(const Schedule* loop) const { return loop->rows.at(index); }
};

/// A loop over tiles, or one cut from such a loop for a register tile.
bool runsOverTiles(const Placed& placed, const Schedule* loop) {
  return std::ranges::any_of(placed.loops, [&](const Schedule* other) {
    return other->role == Role::Tile &&
           (other == loop || placed.rowOf(other).name == placed.rowOf(loop).cutFrom);
  });
}

std::string kindOf(Role role) {
  switch (role) {
    case Role::Tile: return "tiles";
    case Role::Jam: return "copies";
    case Role::Lane: return "lanes";
    default: return "loop";
  }
}

Placed place(const model::Plan& plan, int index, const ir::Sizes& sizes) {
  Placed placed = {&plan.scop->statements[index], model::loopsAround(plan.schedule, index), index};
  for (const Schedule* loop : placed.loops) {
    const model::Row& row = placed.rowOf(loop);
    if (runsOverTiles(placed, loop)) continue;
    const auto strips = std::ranges::find_if(placed.axes, [&](const Schedule* axis) {
      return loop->isInRegisterTile() && row.cutFrom == placed.rowOf(axis).name;
    });
    if (strips == placed.axes.end()) {
      placed.axes.push_back(loop);
      placed.place.push_back(row.value);
    } else {
      isl::aff& position = placed.place[strips - placed.axes.begin()];
      position = position.scale(loop->count).add(row.value);
    }
  }
  const isl::set domain = model::likelyDomain(*plan.scop, index, sizes);
  const isl::map positions = poly::tuple(placed.statement->depth(), placed.place).as_map();
  placed.instanceAt = positions.intersect_domain(domain).reverse();
  placed.work =
      model::estimateVolume(domain) * static_cast<double>(placed.statement->accesses.size());
  return placed;
}

v1::Form formOf(const isl::aff& aff) {
  const poly::Terms terms = poly::terms(aff);
  v1::Form form;
  form.set_constant(static_cast<double>(terms.constant));
  form.set_denominator(static_cast<double>(terms.denominator));
  for (const int64_t factor : terms.variables) form.add_factors(static_cast<double>(factor));
  for (const auto& [inside, factor] : terms.floors) {
    v1::Form::Floor& floor = *form.add_floors();
    floor.set_factor(static_cast<double>(factor));
    *floor.mutable_of() = formOf(inside);
  }
  return form;
}

std::pair<int64_t, int64_t> rangeOf(const isl::set& set, int position) {
  return {poly::integer(set.dim_min_val(position)).value(),
          poly::integer(set.dim_max_val(position)).value()};
}

/// Holds each outer loop near the middle of its range, where a slice is typical.
/// Returns { point of the plane -> position }
isl::map holdOuterLoops(const Placed& placed, v1::Plane& plane) {
  std::vector<isl::aff> position;
  isl::set rest = placed.instanceAt.domain();
  for (size_t axis = 0; axis + 2 < placed.axes.size(); ++axis) {
    const int dimensions = poly::dimensions(rest);
    const auto [first, last] = rangeOf(rest, 0);
    const isl::aff beyond = poly::variable(dimensions, 0).add_constant(-std::midpoint(first, last));
    const int64_t value = rangeOf(rest.intersect(poly::nonNegative(beyond)), 0).first;
    rest = poly::slice(rest, 0, value);
    position.push_back(poly::constant(2, value));
    v1::Plane::Held& held = *plane.add_held();
    held.set_loop(placed.rowOf(placed.axes[axis]).name);
    held.set_value(static_cast<double>(value));
  }
  position.insert(position.end(), {poly::variable(2, 0), poly::variable(2, 1)});
  return poly::tuple(2, position).as_map();
}

/// `instances` is { point of the plane -> instance }
v1::Plane::Statement describe(const Placed& placed, const isl::map& instances) {
  v1::Plane::Statement described;
  described.set_name(placed.statement->name);
  described.set_line(static_cast<int>(placed.statement->location.line));
  for (const std::string& name : placed.statement->iterators) described.add_iterators(name);
  for (const size_t back : {2, 1})
    *described.add_place() = formOf(placed.place[placed.place.size() - back]);
  for (const Schedule* loop : placed.loops) {
    v1::Plane::Loop& entry = *described.add_loops();
    entry.set_name(placed.rowOf(loop).name);
    entry.set_kind(kindOf(loop->role));
    entry.set_count(loop->isInRegisterTile() ? loop->count : 0);
    entry.set_parallel(loop->isThreaded);
  }
  instances.lexmin_pw_multi_aff().foreach_piece(
      [&](const isl::set& points, const isl::multi_aff& instance) {
        for (const isl::basic_set& part : poly::parts(points)) {
          v1::Plane::Piece& piece = *described.add_pieces();
          for (const isl::aff& bound : poly::inequalities(part))
            *piece.add_constraints() = formOf(bound);
          for (const Schedule* loop : placed.loops)
            *piece.add_time() = formOf(placed.rowOf(loop).value.pullback(instance));
        }
      });
  return described;
}

/// Takes the first statement out of `left`, and with it all that run in the same plane.
v1::Plane takePlane(std::vector<Placed>& left) {
  const Placed leader = left.front();
  const size_t outer = leader.axes.size() - 2;
  const auto isBeside = [&](const Placed& other) {
    return other.axes.size() == leader.axes.size() && other.axes[outer] == leader.axes[outer];
  };
  v1::Plane plane;
  const isl::map positions = holdOuterLoops(leader, plane);
  isl::set points = isl::set::empty(poly::space(2));
  for (const Placed& placed : left) {
    if (!isBeside(placed)) continue;
    const isl::map instances = positions.apply_range(placed.instanceAt);
    if (instances.is_empty()) continue;
    *plane.add_statements() = describe(placed, instances);
    points = points.unite(instances.domain());
  }
  for (const int position : {0, 1}) {
    const auto [first, last] = rangeOf(points, position);
    v1::Plane::Axis& axis = *plane.add_axes();
    axis.set_loop(leader.rowOf(leader.axes[outer + position]).name);
    axis.set_first(static_cast<double>(first));
    axis.set_last(static_cast<double>(last));
  }
  std::erase_if(left, isBeside);
  return plane;
}

v1::IterationSpace slice(const model::Program& program, const ir::Sizes& sizes,
                         const std::string& recipe) {
  auto plans = transform::replay(
      program, search::withOffloadPlanned(program, transform::parseRecipe(recipe)));
  std::vector<Placed> left;
  for (size_t region = 0; region < plans.size(); ++region) {
    if (!program.scops()[region]) continue;
    if (!plans[region]) plans[region] = model::originalPlan(program.scops()[region]);
    for (const int index : model::statementsOf(plans[region]->schedule)) {
      Placed placed = place(*plans[region], index, sizes);
      const isl::set positions = placed.instanceAt.domain();
      if (placed.axes.size() >= 2 && !positions.is_empty() && poly::isBounded(positions))
        left.push_back(std::move(placed));
    }
  }
  std::ranges::stable_sort(left, std::greater(), &Placed::work);
  v1::IterationSpace space;
  while (!left.empty() && space.planes_size() < kMostPlanes) *space.add_planes() = takePlane(left);
  return space;
}

}  // namespace

v1::IterationSpace iterationSpaceOf(const model::Program& program, const ir::Sizes& sizes,
                                    const std::string& recipe) {
  try {
    const poly::TimeLimit time(kPatience);
    return slice(program, sizes, recipe);
  } catch (const isl::exception_abort&) {
    throw InputError("these loops are too intricate to draw");
  }
}

}  // namespace tunectl::engine
