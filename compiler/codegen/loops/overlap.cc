// Here the loop's counter stands for a place in the row: the strip times its lanes, plus the lane.

#include "compiler/codegen/loops/overlap.h"

#include <list>

#include "compiler/codegen/loops/tile_code.h"
#include "compiler/codegen/nest/bounds.h"
#include "compiler/codegen/storage/buffers.h"

namespace tunectl::codegen {
namespace {

/// The copy in terms of its place. False unless it is straight, and depends on nothing else of
/// its strip and lane.
bool restateByPlace(TileCopy& copy, const std::string& counter, int count) {
  if (copy.lanes == nullptr || copy.lanes->count != count || !copy.straight) return false;
  const Expr strip = ir::variable(counter);
  const std::string& lane = copy.lanes->counter;
  const Block fromNextStrip =
      restated(copy.code, {{counter, plus(strip, 1)}, {lane, plus(ir::variable(lane), -count)}});
  const auto isSame = [](const Stmt& a, const Stmt& b) {
    return same(a.target, b.target) && (!a.value || same(a.value, b.value));
  };
  if (!std::ranges::equal(restated(copy.code, {}), fromNextStrip, isSame)) return false;
  copy.code = restated(copy.code, {{counter, integer(0)}, {lane, strip}});
  return true;
}

/// { [counters around the loop, place] } at which all copies of all pieces run. Nothing unless
/// that is one polyhedron, and nothing else runs in the rows that it meets.
std::optional<isl::basic_set> rowOf(const std::vector<Descent>& pieces, const isl::set& around) {
  const int depth = poly::dimensions(around) + 1;
  isl::set all = poly::universe(depth);
  isl::set any = poly::empty(depth);
  for (const Descent& descent : pieces) {
    const Piece& piece = *descent.piece;
    std::vector<isl::aff> axes = poly::variables(piece.depth());
    axes[depth - 1] = axes[depth - 1].scale(descent.loops.back()->count).add(axes.back());
    axes.pop_back();
    const isl::set exact = piece.points().apply(poly::mapping(piece.depth(), axes));
    isl::set points = poly::withoutFloors(exact);
    if (piece.points().n_basic_set() != 1 || !points.is_subset(exact)) return std::nullopt;
    any = any.unite(poly::keepFirst(points, depth));
    for (int jam = static_cast<int>(descent.loops.size()) - 1; jam-- > 0;) {
      const auto [lowest, highest] = descent.spanOf(jam);
      points = poly::slice(points, depth + jam, lowest)
                   .intersect(poly::slice(points, depth + jam, highest));
    }
    all = all.intersect(points);
  }
  const isl::set rows = poly::addDimensions(poly::keepFirst(all, depth - 1).intersect(around), 1);
  const std::vector<isl::basic_set> parts = poly::parts(all);
  if (parts.size() != 1 || !any.intersect(rows).is_subset(all)) return std::nullopt;
  return parts[0];
}

/// Whether an element that one place writes is named by no other place, and by that one only as it
/// is written. Then the places may run in any order.
bool keepToThemselves(const std::vector<TileCopy>& copies, const isl::set& row,
                      const Names& counters, const Storage& storage) {
  const std::string& place = counters.back();
  ExprSet written;
  ExprSet named;
  for (const TileCopy& copy : copies) {
    NameSet locals;
    for (const Stmt& stmt : copy.code) {
      if (stmt.kind == Stmt::Kind::Declare) locals.insert(stmt.target->name);
      if (stmt.target->op == Op::Element) {
        written.insert(stmt.target);
      } else if (!locals.contains(stmt.target->name)) {
        return false;
      }
    }
    visitExpressions(copy.code, [&](const Expr& node) {
      if (node->op == Op::Element) named.insert(node);
    });
  }
  const int outer = static_cast<int>(counters.size()) - 1;
  // { counters around the loop -> element }
  const auto touchedBy = [&](const Expr& element) {
    const isl::set all = poly::flatten(model::AffineReader(counters).relation(element, row));
    return poly::splitAfter(poly::projectOut(all, outer, 1), outer);
  };
  const auto tellsPlaces = [&](const Expr& subscript) {
    const Linear linear = linearize(subscript);
    return linear.coefficient(place) != 0 && !linear.hides(place);
  };
  return std::ranges::all_of(written, [&](const Expr& target) {
    if (storage.spared.contains(target->name) ||
        std::ranges::none_of(target->operands, tellsPlaces))
      return false;
    const isl::map own = touchedBy(target);
    return std::ranges::all_of(named, [&](const Expr& other) {
      return other->name != target->name || same(other, target) ||
             own.is_disjoint(touchedBy(other));
    });
  });
}

/// The elements that are read, and later written. To run their places twice would update them
/// twice.
std::vector<Expr> updatedIn(const std::vector<TileCopy>& copies) {
  ExprSet read;
  ExprSet written;
  std::vector<Expr> updated;
  for (const TileCopy& copy : copies) {
    for (const Stmt& stmt : copy.code) {
      if (stmt.value) visit(stmt.value, [&](const Expr& node) { read.insert(node); });
      if (stmt.target->op == Op::Element && written.insert(stmt.target).second &&
          read.contains(stmt.target))
        updated.push_back(stmt.target);
    }
  }
  return updated;
}

/// The register tiles at the two ends of a row, in a loop over those that are not strips.
class Ends {
 public:
  Ends(const Nest& loop, std::vector<TileCopy> copies, Storage& storage)
      : copies_(std::move(copies)),
        storage_(storage),
        side_{.counter = "side#" + loop.counter, .count = 2},
        start_(ir::variable("start#" + loop.counter)) {
    for (TileCopy& copy : copies_) {
      copy.lanes = &lanes_.emplace_back(
          Nest{loop.counter, Role::Lane, copy.lanes->count, copy.lanes->width});
      copy.code = restated(copy.code, {{loop.counter, plus(start_, ir::variable(loop.counter))}});
    }
    for (const Expr& element : updatedIn(copies_)) holdBack(element);
  }

  /// `strips` runs the whole strips `first` to `last` of the row from `lowest` to `highest`.
  Block around(Block strips, const Bounds& row, const Expr& first, const Expr& last) const {
    const int count = lanes_.front().count;
    const Expr side = ir::variable(side_.counter);
    const Expr lastStart = plus(row.last, 1 - count);
    const auto isStrip = [&](const Expr& start, const Expr& strip) {
      return binary(Op::Equal, start, times(strip, integer(count)));
    };
    const auto atEnds = [&](const std::vector<TileCopy>& copies) {
      Block body = {
          declare(start_, ir::select(binary(Op::Equal, side, integer(0)), row.first, lastStart))};
      append(body, tileOf(copies));
      return forLoop(side, ir::select(isStrip(row.first, first), integer(1), integer(0)),
                     ir::select(isStrip(lastStart, last), integer(0), integer(1)), std::move(body));
    };
    // Where they may, they come last, so that the strips meet their data in order.
    if (!releases_.empty()) strips.insert(strips.begin(), atEnds(copies_));
    strips.push_back(atEnds(releases_.empty() ? copies_ : releases_));
    return strips;
  }

 private:
  /// Keeps an element's new values aside, until the strips have read the old ones.
  void holdBack(const Expr& element) {
    const Nest* lanes = &lanes_.front();
    const Expr scratch = scratchTile({&side_, lanes}, element->type, storage_);
    for (TileCopy& copy : copies_) {
      if (!anyOf(copy.code, [&](const Expr& node) { return same(node, element); })) continue;
      copy.code = redirected(copy.code, element, scratch);
      if (lanes != nullptr) copy.code.insert(copy.code.begin(), assign(scratch, element));
      lanes = nullptr;
    }
    releases_.push_back({{assign(element, scratch)}, &lanes_.front(), true});
  }

  Block tileOf(const std::vector<TileCopy>& copies) const {
    NameSet arrays;
    for (const auto& [name, array] : storage_.arrays) arrays.insert(name);
    Registers trial(storage_, arrays);
    emitTile(copies, trial);
    Registers registers(storage_, arrays);
    registers.transposeAs(trial);
    emitTile(copies, registers);
    return registers.finish();
  }

  std::vector<TileCopy> copies_;
  std::vector<TileCopy> releases_;  ///< They store what was held back.
  Storage& storage_;
  std::list<Nest> lanes_;
  Nest side_;
  Expr start_;
};

}  // namespace

std::optional<Stmt> withOverlap(const Nest& loop, const Steady& steady, const isl::set& around,
                                Storage& storage, const StripGenerator& strips) {
  const std::vector<Descent>& pieces = steady.members;
  const auto asks = [](const Descent& one) { return one.piece->hints.overlaps; };
  const auto objects = [](const Descent& one) {
    return one.piece->hints.streams || one.piece->heldFrom || one.loops.empty();
  };
  if (std::ranges::none_of(pieces, asks) || std::ranges::any_of(pieces, objects) ||
      steady.padding || pieces.size() != piecesIn(loop).size())
    return std::nullopt;
  const int count = pieces[0].loops.back()->count;
  std::vector<TileCopy> copies = copiesIn(loop, membersOf(pieces));
  for (TileCopy& copy : copies) {
    if (!restateByPlace(copy, loop.counter, count)) return std::nullopt;
  }
  const Names& all = pieces[0].piece->counters();
  const Names counters(all.begin(), all.begin() + pieces[0].outer());
  const isl::basic_set context = poly::simpleHull(poly::addDimensions(around, 1));
  const std::optional<isl::basic_set> row = rowOf(pieces, around);
  if (!row || !keepToThemselves(copies, poly::intersection(*row, context), counters, storage))
    return std::nullopt;
  const Bounds bounds = boundsOf(poly::gist(*row, context), counters);
  if (!bounds.first || !bounds.last) return std::nullopt;

  Block code;
  const auto named = [&](const char* what, const Expr& value) {
    return code.emplace_back(declare(ir::variable(what + loop.counter), simplify(value))).target;
  };
  const Bounds ends = {named("lowest#", bounds.first), named("highest#", bounds.last)};
  const Expr first = named("whole_from#", floorDivide(plus(bounds.first, count - 1), count));
  const Expr last = named("whole_to#", floorDivide(plus(bounds.last, 1 - count), count));
  append(code,
         Ends(loop, std::move(copies), storage).around(strips(first, last), ends, first, last));
  return ifThen(logicalAnd(bounds.condition, atMost(plus(bounds.first, count - 1), bounds.last)),
                std::move(code));
}

}  // namespace tunectl::codegen
