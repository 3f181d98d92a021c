#include "compiler/model/value_flow.h"

#include <fmt/core.h>

#include "compiler/model/dependences.h"
#include "compiler/model/device.h"

namespace tunectl::model {
namespace {

/// { [an instance of `first`..., one of `second`...] : they meet at an element in one iteration }
isl::set meetings(const Use& first, const Use& second, const Loops& loops) {
  const isl::map pairs = first.access.relation.apply_range(second.access.relation.reverse());
  return tiedIn(loops, poly::flatten(pairs), first.statement, second.statement);
}

/// Whether one run of the code may read the one element after it has assigned the other.
bool readsAfterAssigning(const Block& code, const Expr& read, const Expr& assigned) {
  bool mayBeAssigned = false;
  return hasStatement(code, [&](const Stmt& stmt) {
    mayBeAssigned = mayBeAssigned || stmt.kind == Stmt::Kind::While;
    const auto readsIt = [&](const Expr& expr) { return expr && hasPart(expr, read); };
    if (mayBeAssigned && (readsIt(stmt.value) || readsIt(stmt.target))) return true;
    mayBeAssigned = mayBeAssigned || (stmt.target && same(stmt.target, assigned));
    return false;
  });
}

/// Whether the code assigns the element before it does anything else with it.
bool assignsFirst(const Block& code, const Expr& element) {
  const auto isIt = [&](const Expr& node) { return same(node, element); };
  const auto first =
      std::ranges::find_if(code, [&](const Stmt& stmt) { return anyOf(Block{stmt}, isIt); });
  return first != code.end() && first->kind == Stmt::Kind::Assign && isIt(first->target) &&
         !anyOf(first->value, isIt);
}

/// How many loops tell when a copy's uses happen. Threads keep no order, an innermost loop's strips
/// may yet move, and another copy makes its transfers at the ends of its own visits.
int depthOfClock(const Plan& plan, const Copy& copy) {
  size_t depth = SIZE_MAX;
  for (const Use& use : copy.uses) {
    const size_t rolled = filtered(plan.around(use.statement), &Schedule::isRolled).size();
    depth = std::min({depth, std::max<size_t>(rolled, 1) - 1,
                      commonLoops(plan.schedule, copy.uses[0].statement, use.statement).size()});
  }
  for (const Copy& other : plan.copies) {
    if (other.array == copy.array) depth = std::min<size_t>(depth, other.scope.depth);
  }
  const Loops loops = plan.around(copy.uses[0].statement, depth);
  int clock = copy.scope.depth;
  while (clock < std::ssize(loops) && loops[clock]->isRolled() && !loops[clock]->isThreaded)
    ++clock;
  return clock;
}

/// What is amiss, as the end of a sentence about the copy.
using Fault = std::optional<std::string>;

class FlowCheck {
 public:
  FlowCheck(const Plan& plan, const Copy& copy)
      : plan_(plan),
        scop_(*plan.scop),
        copy_(copy),
        touched_(touchedIn(plan, copy)),
        held_(copy.in.unite(copy.kept)),
        around_(plan.around(copy.scope.statements.front(), copy.scope.depth)),
        grid_(gridOf(plan, copy.scope.statements.front())) {
    if (copy.memory == Memory::Shared) touched_.read = ofWholeBlock(touched_.read, *grid_);
  }

  Fault run() const {
    if (const Fault fault = ofLayout()) return fault;
    if (isOnlyStorage()) return std::nullopt;
    for (const auto part : {&FlowCheck::ofFilling, &FlowCheck::ofDraining, &FlowCheck::ofReuse,
                            &FlowCheck::ofOtherAccesses, &FlowCheck::ofOtherThreads}) {
      if (const Fault fault = (this->*part)()) return fault;
    }
    return std::nullopt;
  }

 private:
  std::string nameOf(const Use& use) const { return scop_.statements[use.statement].name; }
  bool isWritten() const { return !touched_.written.is_empty(); }

  /// A place stands for one element, and an element that is written has one place.
  Fault ofLayout() const {
    const auto isServed = [&](const Use& use) { return copy_.serves(use); };
    if (std::ranges::count_if(usesOf(scop_, copy_.scope.statements, copy_.array), isServed) !=
        std::ssize(copy_.uses)) {
      return "does not serve just the accesses to its elements that lie in its scope";
    }
    if (!poly::covers(copy_.region, touched_.all())) return "has no room for all that is used";
    const bool areKeysApart = poly::mapping(copy_.layout.rank(), copy_.layout.axes).is_injective();
    if (!areKeysApart || (copy_.isKeyedByLoops() && !doLoopsChooseElement()) || !doRingsSuffice())
      return "has one place for two elements";
    if (copy_.isKeyedByLoops() && isWritten() && !hasOnePlaceEach())
      return "has two places for an element that is written";
    return std::nullopt;
  }

  bool doRingsSuffice() const {
    const Layout& layout = copy_.layout;
    if (layout.rings.empty()) return true;
    isl::set clashes = gapsBetweenLiveKeys(plan_, copy_);
    isl::set none = poly::universe(layout.rank());
    for (int axis = 0; axis < layout.rank(); ++axis) {
      const isl::aff& gap = layout.axes[axis];
      clashes = clashes.intersect(
          isZero(layout.rings.contains(axis) ? gap.mod(layout.rings.at(axis)) : gap));
      none = none.intersect(isZero(gap));
    }
    return clashes.is_subset(none);
  }

  bool doLoopsChooseElement() const {
    const Use& first = copy_.uses[0];
    const Counters counters(plan_, first.statement);
    const Expr element = counters.restate(first.access.element);
    const auto isAlike = [&](const Use& use) {
      return use.statement == first.statement &&
             same(counters.restate(use.access.element), element);
    };
    const auto changes = [&](const Expr& node) {
      if (node == element || node->op != Op::Element) return false;
      return std::ranges::any_of(usesOf(scop_, copy_.scope.statements, node->name),
                                 [](const Use& use) { return use.access.isWrite; });
    };
    return std::ranges::all_of(copy_.uses, isAlike) && !anyOf(element, changes) &&
           std::ranges::includes(*copy_.layout.loops, counters.loopsIn(element, copy_.scope.depth));
  }

  /// Of a temporary, all of whose values stay within a visit.
  bool isOnlyStorage() const {
    return scop_.array(copy_.array).isTemporary && !copy_.onlyAt && held_.is_empty() &&
           copy_.out.is_empty() &&
           usesOf(scop_, statementsOf(plan_.schedule), copy_.array).size() == copy_.uses.size() &&
           !copy_.isKeyedByLoops() &&
           (copy_.region.is_injective() || !unfedRead(scop_, copy_.uses, around_));
  }

  /// A read finds what was filled in, or else what the visit itself has written.
  Fault ofFilling() const {
    if (copy_.memory != Memory::Separate && !poly::covers(touched_.read, copy_.in) &&
        !poly::covers(touched_.all(), copy_.in)) {
      return "is filled with elements that may not exist";
    }
    if (poly::covers(held_, touched_.read)) return std::nullopt;
    for (const Use& use : copy_.uses) {
      if (use.access.isWrite) continue;
      const isl::set unfed = instancesUnfed(scop_, copy_.uses, use, around_);
      if (!unfed.apply(placesOf(plan_, copy_, use)).unwrap().is_subset(held_))
        return "is not filled with all that " + nameOf(use) + " reads";
    }
    return std::nullopt;
  }

  /// Every result reaches the array, and nothing else that differs from what is there.
  Fault ofDraining() const {
    if (!poly::covers(copy_.out, touched_.written)) return "is not drained of all that is written";
    if (copy_.memory != Memory::Separate && !poly::covers(touched_.written, copy_.out))
      return "stores to elements that the original leaves alone";
    if (!poly::covers(touched_.surelyWritten, copy_.out) &&
        !poly::covers(held_.unite(touched_.surelyWritten), copy_.out)) {
      return "is drained of places that may hold no value";
    }
    return std::nullopt;
  }

  /// Of what passes from one visit to the next.
  Fault ofReuse() const {
    if (!spansVisits()) return std::nullopt;
    const int depth = copy_.scope.depth;
    const isl::map valid = held_.unite(copy_.out);
    if (!copy_.kept.is_subset(valid.apply_domain(nextVisit(depth))))
      return "keeps elements that the visit before did not have";
    if (copy_.isDoubled && isWritten() &&
        !valid.apply_range(valid.reverse()).is_disjoint(poly::laterInLast(depth, true))) {
      return "is filled ahead with elements that are yet to be drained";
    }
    return std::nullopt;
  }

  bool spansVisits() const { return copy_.isDoubled || !copy_.kept.is_empty(); }

  /// While the copy lives, no value passes between it and the accesses that it does not serve.
  Fault ofOtherAccesses() const {
    const int first = copy_.scope.statements.front();
    const int depth = copy_.scope.depth - (spansVisits() ? 1 : 0);
    // Beside one thread of a GPU, the others of its block are in their own visits.
    const Loops life = filtered(plan_.around(first, depth), [](const Schedule* loop) {
      return loop->spread != Spread::Threads;
    });
    const Scope scope = spansVisits() ? nestAt(plan_.schedule, first, depth) : copy_.scope;
    for (Use other : usesOf(scop_, scope.statements, copy_.array)) {
      if (!other.access.isWrite && !isWritten()) continue;
      if (copy_.serves(other)) {
        if (!copy_.onlyAt) continue;
        other.access.relation = other.access.relation.subtract(served(other).access.relation);
      }
      for (const Use& use : copy_.uses) {
        if (use.access.isWrite == other.access.isWrite) continue;
        if (other.access.isWrite && !instancesFedBy(scop_, other, served(use), life).is_empty())
          return fmt::format("misses what {} writes for {}", nameOf(other), nameOf(use));
        if (use.access.isWrite && !instancesFedBy(scop_, served(use), other, life).is_empty())
          return fmt::format("holds back what {} writes for {}", nameOf(use), nameOf(other));
      }
      if (other.access.isWrite && isWritten() && isDrainedOver(other, depth))
        return "is drained over what " + nameOf(other) + " writes";
    }
    return std::nullopt;
  }

  /// A barrier passes values between threads through the array, and not through their own copies.
  Fault ofOtherThreads() const {
    if (grid_ == nullptr || copy_.memory == Memory::Device || !isWritten()) return std::nullopt;
    if (copy_.memory == Memory::Shared) return "is written, and shared memory is never drained";
    const isl::map meetings = touched_.written.apply_range(touched_.all().reverse());
    const isl::map itself = poly::universe(copy_.scope.depth).identity();
    if (meetings.intersect(ofWholeBlock(itself, *grid_)).is_subset(itself)) return std::nullopt;
    return "holds an element that another thread of its block uses";
  }

  /// The use, at just the instances that the copy serves.
  Use served(Use use) const {
    use.access.relation =
        use.access.relation.intersect_domain(placesOf(plan_, copy_, use).domain());
    return use;
  }

  /// { [visit -> key] -> element }, of a copy that is keyed by loops.
  isl::map elementsAtPlaces() const {
    const Use& use = copy_.uses[0];
    return use.access.relation.apply_domain(placesOf(plan_, copy_, use));
  }

  /// { [visit -> element] -> key } is a function.
  bool hasOnePlaceEach() const {
    return elementsAtPlaces().curry().range_reverse().uncurry().is_single_valued();
  }

  /// Within one iteration of `depth` loops.
  bool isDrainedOver(const Use& write, int depth) const {
    const isl::map drained =
        copy_.isKeyedByLoops() ? elementsAtPlaces().domain_factor_domain() : copy_.out;
    const isl::set pairs =
        poly::projectOut(poly::flatten(drained), depth, copy_.scope.depth - depth);
    const isl::map own =
        write.access.relation.apply_domain(prefixOf(plan_, write.statement, depth));
    return !pairs.is_disjoint(poly::flatten(own));
  }

  const Plan& plan_;
  const Scop& scop_;
  const Copy& copy_;
  Touched touched_;
  isl::map held_;  ///< What has a value at the start of a visit.
  Loops around_;
  const Grid* grid_;
};

}  // namespace

isl::set instancesFedBy(const Scop& scop, const Use& write, const Use& read, const Loops& loops) {
  const Statement& writer = scop.statements[write.statement];
  isl::set ordered = orderedPairs(scop, scop.original, write.statement, read.statement);
  if (write.statement == read.statement &&
      readsAfterAssigning(writer.code, read.access.element, write.access.element)) {
    ordered = ordered.unite(poly::flatten(writer.domain.identity()));
  }
  return poly::projectOut(meetings(write, read, loops).intersect(ordered), 0, writer.depth());
}

isl::set instancesUnfed(const Scop& scop, const std::vector<Use>& uses, const Use& read,
                        const Loops& loops) {
  isl::set unfed = scop.statements[read.statement].domain;
  for (const Use& write : uses) {
    if (!write.access.isWrite || !write.access.isCertain || !write.access.isRegular) continue;
    if (write.statement == read.statement && same(write.access.element, read.access.element) &&
        assignsFirst(scop.statements[read.statement].code, read.access.element))
      return isl::set::empty(unfed.space());
    const isl::set pairs =
        meetings(write, read, loops)
            .intersect(orderedPairs(scop, scop.original, write.statement, read.statement));
    unfed = unfed.subtract(poly::projectOut(pairs, 0, scop.statements[write.statement].depth()));
  }
  return unfed;
}

const Use* unfedRead(const Scop& scop, const std::vector<Use>& uses, const Loops& loops) {
  const auto found = std::ranges::find_if(uses, [&](const Use& use) {
    return !use.access.isWrite &&
           !instancesUnfed(scop, uses, use, loops).intersect_params(scop.sizes.params()).is_empty();
  });
  return found == uses.end() ? nullptr : &*found;
}

isl::set gapsBetweenLiveKeys(const Plan& plan, const Copy& copy) {
  Copy timed = copy;
  const int clock = timed.scope.depth = depthOfClock(plan, copy);
  const isl::set all = poly::flatten(touchedIn(plan, timed).all());
  const isl::map keys = poly::splitAfter(poly::simpleHull(poly::withoutFloors(all)), clock);
  // { time -> the same or a later one of its visit }
  isl::map onwards = poly::universe(clock).identity();
  for (int depth = copy.scope.depth + 1; depth <= clock; ++depth) {
    const isl::map outer = poly::selection(clock, indices(depth));
    onwards = onwards.unite(
        outer.apply_range(poly::laterInLast(depth, true)).apply_range(outer.reverse()));
  }
  // Two lives overlap where each starts before the other ends.
  const isl::map before = keys.reverse().apply_range(onwards).apply_range(keys).coalesce();
  return before.intersect(before.reverse()).deltas();
}

std::optional<Diagnostic> findFault(const Plan& plan, const Copy& copy) {
  const Fault fault = FlowCheck(plan, copy).run();
  if (!fault) return std::nullopt;
  return Diagnostic{plan.scop->statements[copy.uses[0].statement].location,
                    fmt::format("the copy of '{}' {}", plan.array(copy.array).sourceName(), *fault),
                    "make the copy further in"};
}

}  // namespace tunectl::model
