#include "compiler/codegen/storage/copies.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/codegen/storage/padding.h"
#include "compiler/model/dependences.h"
#include "compiler/model/value_flow.h"

namespace tunectl::codegen {
namespace {

using model::Memory;
using Moment = Transfer::Moment;

/// The largest floating-point expression that is made of the element and constants, and that every
/// use of the element is part of. Packing `alpha * a[i][k]` takes a product out of the inner loop.
Expr largestAround(const Block& code, const Expr& element, const Scop& scop) {
  const auto isConstant = [&](const Expr& expr) {
    return !anyOf(expr, [&](const Expr& node) {
      if (node->op == Op::Variable) return !scop.isSymbol(node->name);
      return node->op == Op::Element || (isInteger(node->type) && node->op != Op::Integer);
    });
  };
  for (Expr found = element;;) {
    int uses = 0;
    std::vector<Expr> parents;
    visitExpressions(code, [&](const Expr& node) {
      uses += same(node, found) ? 1 : 0;
      if (node->op < Op::Add || node->op > Op::Divide || isInteger(node->type)) return;
      for (const size_t i : {0, 1}) {
        if (same(node->operands[i], found) && isConstant(node->operands[1 - i]))
          parents.push_back(node);
      }
    });
    const auto differs = [&](const Expr& parent) { return !same(parent, parents[0]); };
    if (std::ssize(parents) != uses || parents.empty() || std::ranges::any_of(parents, differs)) {
      return found;
    }
    found = parents[0];
  }
}

/// Where a register tile accumulates over several nested loops, a copy of its elements for all of
/// them. Compilers keep that in registers, however short the innermost loop is.
std::optional<Copy> accumulatorOf(const Plan& plan, int statement, const Placed& placed) {
  const auto loops = plan.around(statement);
  const int tile = indexOf(loops, true, &Schedule::isInRegisterTile);
  if (tile == std::ssize(loops) || placed.pieces.size() != 1) return std::nullopt;
  const Block& code = placed.pieces[0]->code;
  const auto accumulates = [&](int loop) {
    const auto isMadeInside = [&](const Copy& other) {
      return other.scope.depth > loop && other.scope.holds(statement);
    };
    return loops[loop]->rows.size() == 1 && !loops[loop]->isInRegisterTile() &&
           !loops[loop]->isThreaded && isAccumulation(code, placed.counters.names[loop]) &&
           std::ranges::none_of(plan.copies, isMadeInside);
  };
  int depth = tile;
  while (depth > 1 && accumulates(depth - 1)) --depth;
  if (tile - depth < 2) return std::nullopt;

  const Expr& target = code[0].target;
  const auto uses = filtered(usesOf(*plan.scop, {statement}, target->name), [&](const Use& use) {
    return same(placed.counters.restate(use.access.element), target);
  });
  const std::vector<int> keys = placed.counters.loopsIn(target, depth);
  if (keys.empty()) return std::nullopt;
  Copy copy = withRegions(plan, {target->name, nestAt(plan.schedule, statement, depth), uses,
                                 model::Layout::byLoops(keys), Memory::Registers});
  copy.in = copy.region;
  return findFault(plan, copy) ? std::nullopt : std::optional(copy);
}

/// Returns the pieces that lie in `where`, once each lies wholly on one side of it.
std::vector<Piece*> cut(Placed& placed, const std::optional<isl::set>& where) {
  std::vector<Piece*> inside;
  for (auto piece = placed.pieces.begin(); piece != placed.pieces.end(); ++piece) {
    const isl::set points = (*piece)->points();
    if (where && points.is_disjoint(*where)) continue;
    const auto part = [&](const isl::set& own) {
      return std::make_shared<Piece>(placed.counters.names, own, (*piece)->code);
    };
    const bool isCut = where && !points.is_subset(*where);
    if (isCut) *piece = part(points.intersect(*where));
    inside.push_back(piece->get());
    if (isCut) piece = placed.pieces.insert(piece + 1, part(points.subtract(*where)));
  }
  return inside;
}

Nest::Duty dutyOf(Memory memory, Moment moment) {
  switch (memory) {
    case Memory::Device:
      return moment == Moment::Fetch ? Nest::Duty::FillMirror : Nest::Duty::DrainMirror;
    case Memory::Shared: return Nest::Duty::FillShared;
    case Memory::Registers: return Nest::Duty::MoveRegisters;
    default: return Nest::Duty::Work;
  }
}

class CopyMaker {
 public:
  CopyMaker(const Plan& plan, std::map<int, Placed>& statements, Storage& storage)
      : plan_(plan), statements_(statements), storage_(storage) {}

  /// Inner copies come first, so that an outer one can serve their transfers.
  std::vector<Transfer> run(bool holdsAccumulators) {
    for (const Copy& copy : plan_.copies) {
      if (copy.isKeyedByLoops()) makeByLoops(copy);
    }
    for (const auto& [statement, placed] : statements_) {
      // What a statement accumulates into is known only once its other operands come from packs.
      const auto held = holdsAccumulators ? accumulatorOf(plan_, statement, placed) : std::nullopt;
      if (held) makeByLoops(plan_.copies.emplace_back(*held));
    }
    for (const Copy& copy : plan_.copies) {
      if (!copy.isKeyedByLoops()) makeBySubscripts(copy);
    }
    for (const Array& array : plan_.scop->arrays) {
      const auto uses = usesOf(*plan_.scop, statementsOf(plan_.schedule), array.name);
      if (!array.isTemporary || uses.empty()) continue;
      const Copy home = contractionOf(plan_, uses);
      if (const auto fault = findFault(plan_, home)) throw InternalError(fault->cause);
      makeBySubscripts(home);
    }
    std::ranges::stable_sort(transfers_, {}, &Transfer::moment);
    return std::move(transfers_);
  }

 private:
  void makeByLoops(const Copy& copy) {
    const auto& [statement, access] = copy.uses[0];
    Placed& placed = statements_.at(statement);
    const std::vector<Piece*> served = cut(placed, copy.onlyAt);
    const Expr element = placed.counters.restate(access.element);
    const Expr value =
        copy.out.is_empty() ? largestAround(served.at(0)->code, element, *plan_.scop) : element;
    const auto key = mapped(*copy.layout.loops,
                            [&](int loop) { return ir::variable(placed.counters.names[loop]); });
    const Expr place = addBuffer(plan_, copy, value->type, storage_)(key);
    for (Piece* piece : served) {
      piece->code = redirected(piece->code, value, place);
      if (copy.memory == Memory::Registers) piece->heldFrom = copy.scope.depth;
    }

    const Nest fill = overLoops(copy, copy.in, element, assign(place, value));
    if (copy.memory == Memory::Main) {
      storage_.packs.insert(place->name);
      if (const auto padding = paddingNest(fill, placed.whole, plan_.around(statement)))
        add(copy, Moment::FillTile, *padding);
    }
    add(copy, Moment::FillTile, fill);
    if (!copy.out.is_empty())
      add(copy, Moment::DrainTile, overLoops(copy, copy.out, element, assign(element, place)));
  }

  /// Follows the array's own layout as far as it can, and ends with the register tile.
  Nest overLoops(const Copy& copy, const isl::map& keys, const Expr& element, Stmt move) const {
    const auto around = plan_.around(copy.uses[0].statement);
    const std::vector<int>& own = *copy.layout.loops;
    std::vector<int> order = indices(own.size());
    const auto loopOf = [&](int key) { return headOf(*around[own[key]], own[key]); };
    std::ranges::stable_sort(order, {}, [&](int key) {
      const auto follows = [&](const Expr& index) { return mentions(index, loopOf(key).counter); };
      return loopOf(key).isInRegisterTile() ? INT_MAX : indexOf(element->operands, true, follows);
    });
    std::vector<Nest> loops = mapped(order, loopOf);
    for (Nest& loop : loops) loop.isThreaded = false;
    if (copy.memory == Memory::Main && !loops.empty() && loops.back().role == Role::Jam) {
      Nest& last = loops.back();
      const int widest = std::max(sizeOf(element->type), sizeOf(move.target->type));
      const int width = std::min(last.count & -last.count, model::kWidestVectorBytes / widest);
      if (width > 1) last = {last.counter, Role::Lane, last.count, width};
    }
    const isl::map inOrder = keys.apply_range(poly::selection(copy.layout.rank(), order));
    return nestOver(countersAround(plan_, copy), loops, poly::flatten(inOrder), {std::move(move)});
  }

  void makeBySubscripts(const Copy& copy) {
    const Array& array = plan_.array(copy.array);
    const Locator locate = addBuffer(plan_, copy, array.element, storage_);
    redirectAll(copy, locate);
    if (copy.memory == Memory::Separate)
      return extend(transfers_, dmaTransfers(plan_, copy, locate, storage_));
    const KeyLoops each(plan_, copy);
    const Expr own = locate(each.element->operands);
    const auto move = [&](const isl::map& keys, Moment moment, const Stmt& code) {
      if (keys.is_empty()) return;
      Nest nest = each.over(keys, {code});
      nest.duty = dutyOf(copy.memory, moment);
      add(copy, moment, std::move(nest));
    };
    move(copy.in, Moment::Fetch, assign(own, each.element));
    isl::map stored = copy.out;
    // What a branch may have left alone is stored only where it has changed.
    const bool mayLeave =
        copy.memory == Memory::Device ||
        (copy.memory == Memory::Main &&
         !std::ranges::all_of(copy.uses, &model::Access::isCertain, &Use::access));
    if (mayLeave && !stored.is_empty()) {
      stored = touchedIn(plan_, copy).surelyWritten;
      Copy before = copy;
      before.region = copy.out.subtract(stored).coalesce();
      before.in = before.out = before.kept;
      Expr old = each.element;
      if (copy.memory == Memory::Device && !before.region.is_empty()) {
        old = addBuffer(plan_, before, array.element, storage_)(each.element->operands);
        move(before.region, Moment::Fetch, assign(old, each.element));
      }
      move(before.region, Moment::Store,
           ir::invocation("TUNECTL_STORE_CHANGE", {each.element, own, old}));
    }
    move(stored, Moment::Store, assign(each.element, own));
  }

  /// In its statements, and in the transfers of the copies that live within it.
  void redirectAll(const Copy& copy, const Locator& locate) {
    const auto redirect = [&](Piece& piece, const ExprSet& spared) {
      piece.code = rewrite(piece.code, [&](const Expr& node) {
        const bool isServed =
            node->op == Op::Element && node->name == copy.array && !spared.contains(node);
        return isServed ? locate(node->operands) : node;
      });
    };
    for (const auto& [statement, placed] : statements_) {
      if (!copy.serves(statement)) continue;
      ExprSet spared;
      for (const Use& use : usesOf(*plan_.scop, {statement}, copy.array)) {
        if (!copy.serves(use)) spared.insert(placed.counters.restate(use.access.element));
      }
      for (const auto& piece : placed.pieces) redirect(*piece, spared);
    }
    if (copy.memory == Memory::Separate || copy.memory == Memory::Shared) return;
    for (const Transfer& inner : transfers_) {
      if (inner.scope.depth < copy.scope.depth || !copy.scope.holds(inner.scope.statements[0]))
        continue;
      const Nest root{.children = {inner.nest}};
      for (const Descent& descent : piecesIn(root)) redirect(*descent.piece, {});
    }
  }

  void add(const Copy& copy, Moment moment, Nest nest) {
    transfers_.push_back({copy.scope, moment, std::move(nest)});
  }

  Plan plan_;  ///< Gains the accumulators.
  std::map<int, Placed>& statements_;
  Storage& storage_;
  std::vector<Transfer> transfers_;
};

}  // namespace

KeyLoops::KeyLoops(const Plan& plan, const Copy& copy) : around(countersAround(plan, copy)) {
  const Array& array = plan.array(copy.array);
  std::vector<Expr> key;
  for (size_t i = 0; i < copy.layout.axes.size(); ++i) {
    loops.push_back({fmt::format("{}_{}#at{}", array.sourceName(), i, around.size() + i)});
    key.push_back(ir::variable(loops.back().counter));
  }
  if (const int64_t ways = copy.layout.ways; ways > 1) {
    const int rank = copy.layout.rank();
    loops.push_back({fmt::format("{}_{}#at{}", array.sourceName(), rank, around.size() + rank)});
    key.back() = plus(key.back(), times(ir::variable(loops.back().counter), ways));
    std::vector<isl::aff> axes = poly::variables(rank + 1);
    const isl::aff way = axes[rank - 1];
    axes[rank - 1] = way.add(axes[rank].scale(ways));
    axes.pop_back();
    const isl::set inRange =
        model::isNegative(way.add_constant(-ways)).subtract(model::isNegative(way));
    toLoops = poly::mapping(rank + 1, axes).intersect_domain(inRange).reverse();
  }
  element = ir::element(array.name, array.element, key);
}

std::vector<Transfer> makeCopies(const Plan& plan, std::map<int, Placed>& statements,
                                 bool holdsAccumulators, Storage& storage) {
  return CopyMaker(plan, statements, storage).run(holdsAccumulators);
}

}  // namespace tunectl::codegen
