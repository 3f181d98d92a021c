#include "compiler/codegen/loops/build_nest.h"

#include <algorithm>
#include <span>

#include "compiler/codegen/storage/copies.h"
#include "compiler/codegen/storage/records.h"
#include "compiler/codegen/vectors/held_elements.h"
#include "compiler/codegen/vectors/lane_code.h"
#include "compiler/codegen/vectors/rounding.h"
#include "compiler/codegen/vectors/selects.h"
#include "compiler/model/alignment.h"
#include "compiler/model/borders.h"
#include "compiler/model/presence.h"

namespace tunectl::codegen {
namespace {

/// Division truncates, which is to round down where the dividend is never negative. Only then do
/// lanes show their pattern.
Block withFloors(const Piece& piece) {
  const model::AffineReader reader(piece.counters());
  return rewrite(piece.code, [&](const Expr& node) {
    const bool divides = node->op == Op::Divide || node->op == Op::Remainder;
    if (!divides || node->type != Scalar::Index || mayTrap(node)) return node;
    const auto negative = reader.truth(lessThan(node->operands[0], integer(0)));
    if (!negative || !negative->is_disjoint(piece.points())) return node;
    return binary(node->op == Op::Divide ? Op::FloorDivide : Op::Modulo, node->operands[0],
                  node->operands[1]);
  });
}

class Builder {
 public:
  Builder(const Plan& plan, Statements style, Storage& storage) : plan_(plan) {
    for (const int index : statementsOf(plan.schedule)) place(index, style, storage);
    const bool holdsAccumulators =
        style != Statements::Plain && plan.launches.empty() && plan.grids.empty();
    transfers_ = makeCopies(plan, statements_, holdsAccumulators, storage);
    for (const auto& [index, placed] : statements_) {
      for (const auto& piece : placed.pieces) {
        piece->isRare = isClampedBorder(plan.statement(index));
        if (plan.isInLanes(index)) piece->code = withElementsHeld(withFloors(*piece));
      }
    }
    for (const auto& [index, hints] : plan.hints) {
      for (const auto& piece : statements_.at(index).pieces) piece->hints = hints;
    }
  }

  std::vector<Nest> children(const Schedule& parent, int depth) const {
    std::vector<Nest> nests;
    ptrdiff_t tileStart = 0;
    for (const Schedule& child : parent.children) {
      const std::vector<int> inside = statementsOf(child);
      const auto starts = [&](const model::Scope& scope) {
        return scope.depth == depth && scope.statements.front() == inside.front();
      };
      const auto ends = [&](const model::Scope& scope) {
        return scope.depth == depth && scope.statements.back() == inside.back();
      };
      const ptrdiff_t start = std::ssize(nests);
      for (const auto& [scope, moment, nest] : transfers_) {
        if (moment < Transfer::Moment::Work && starts(scope)) nests.push_back(nest);
      }
      const Nest barrier = {.duty = Nest::Duty::Barrier};
      if (contains(std::span(nests).subspan(start), Nest::Duty::FillShared, &Nest::duty))
        nests.push_back(barrier);
      if (std::ranges::any_of(plan_.launches, starts, &model::Launch::tile))
        tileStart = std::ssize(nests);
      const ptrdiff_t workStart = std::ssize(nests);
      add(child, depth, nests);
      const auto grid = std::ranges::find_if(plan_.grids, starts, &model::Grid::scope);
      if (grid != plan_.grids.end()) join(nests, workStart).grid = *grid;
      if (std::ranges::any_of(plan_.launches, ends, &model::Launch::tile))
        join(nests, tileStart).isOutlined = true;
      for (const auto& [scope, moment, nest] : transfers_) {
        if (moment > Transfer::Moment::Work && ends(scope)) nests.push_back(nest);
      }
      if (parent.hasBarrierAfter(child)) nests.push_back(barrier);
      // An outermost nest is timed as one with its transfers.
      if (depth == 0 && std::ssize(nests) > start + 1) join(nests, start);
    }
    return nests;
  }

 private:
  void place(int index, Statements style, Storage& storage) {
    const Statement& statement = plan_.statement(index);
    const model::Counters counters(plan_, index);
    Block code =
        style == Statements::Plain ? statement.code : withExplicitRounding(statement, *plan_.scop);
    const auto restate = [&](const Expr& expr) { return counters.restate(expr); };
    NameSet spared;
    if (plan_.isInLanes(index)) {
      const int rolled = indexOf(plan_.around(index), true, &Schedule::isInRegisterTile);
      const Names inner = {counters.names[std::max(rolled - 1, 0)], counters.names.back()};
      LaneCode readied = laneCodeOf(*plan_.scop, index, code, inner, restate);
      storage.loadsStrays |= readied.loadsStrays;
      code = std::move(readied.code);
      spared = std::move(readied.spared);
    } else {
      code = mapExpressions(code, restate);
      spared = arraysWithIdleStores(code, code);
    }
    for (const std::string& array : spared) {
      const auto mayBeLeft = [&](const model::Use& use) { return mayLeaveAlone(*plan_.scop, use); };
      if (!plan_.array(array).isTemporary &&
          std::ranges::any_of(usesOf(*plan_.scop, {index}, array), mayBeLeft))
        storage.spared.insert(array);
    }
    const Piece whole(counters.names, pointsOf(plan_, index), std::move(code));
    statements_.emplace(index, Placed{counters, whole, {std::make_shared<Piece>(whole)}});
  }

  void add(const Schedule& node, int depth, std::vector<Nest>& nests) const {
    if (node.isLeaf()) {
      for (const auto& piece : statements_.at(node.statement).pieces)
        nests.push_back({.piece = piece});
    } else if (node.role == Role::Lane) {
      for (const Nest& piece : children(node, depth + 1))
        nests.emplace_back(headOf(node, depth)).children = {piece};
    } else {
      nests.emplace_back(headOf(node, depth)).children = children(node, depth + 1);
    }
  }

  /// Makes one sequence of the nests from `first` on.
  static Nest& join(std::vector<Nest>& nests, ptrdiff_t first) {
    Nest sequence{.children = {nests.begin() + first, nests.end()}};
    nests.resize(first);
    return nests.emplace_back(std::move(sequence));
  }

  const Plan& plan_;
  std::map<int, Placed> statements_;
  std::vector<Transfer> transfers_;
};

}  // namespace

Nest buildNest(const Plan& plan, Storage& storage, Statements style) {
  for (const Array& array : plan.scop->arrays) {
    if (!array.isTemporary) storage.arrays.emplace(array.name, array);
  }
  storage.hasCheapMasks = plan.target == model::InstructionSet::Avx512;
  storage.isLittleEndian = plan.target != model::InstructionSet::OfTheBuild;
  if (plan.target == model::InstructionSet::Avx2) storage.registerBytes = 32;
  if (plan.target == model::InstructionSet::Avx512) storage.registerBytes = 64;
  for (const model::Launch& launch : plan.launches)
    storage.localBytes = std::max(storage.localBytes, launch.bytes);
  Plan phased = plan;
  if (style != Statements::Plain) phased.schedule = withPhases(plan);
  Nest root = {.children = Builder(phased, style, storage).children(phased.schedule, 0)};
  if (style != Statements::Plain && plan.launches.empty()) uniteFields(plan, root, storage);
  return root;
}

}  // namespace tunectl::codegen
