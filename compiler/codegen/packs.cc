#include "compiler/codegen/packs.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/codegen/accumulators.h"
#include "compiler/codegen/buffers.h"
#include "compiler/codegen/steady.h"
#include "compiler/codegen/vectorize.h"
#include "compiler/model/dependences.h"
#include "compiler/model/privatize.h"

namespace tunectl::codegen {
namespace {

using ir::Expr;
using ir::Op;
using model::Schedule;

constexpr int kWidestVectorBytes = 64;
/// A copy that stays fresh in a corner case only is refused.
constexpr int64_t kLeastFreshReach = 8;

isl::set withoutStalePoints(const model::Plan& plan, const model::Pack& pack,
                            const isl::set& points) {
  const model::Statement& reader = plan.scop->statements[pack.statement];
  const auto read = std::ranges::find_if(reader.accesses, [&](const model::Access& access) {
    return ir::same(access.element, pack.element);
  });
  const isl::map prefix = prefixOf(plan, pack.statement, pack.depth);
  const auto loops = model::loopsAround(plan.schedule, pack.statement);
  isl::set fresh = points;
  for (const int writer : model::statementsOf(*loops[pack.depth])) {
    const model::Statement& writing = plan.scop->statements[writer];
    for (const model::Access& write : writing.accesses) {
      if (!write.isWrite || write.array() != read->array()) continue;
      // A legal order keeps each write on its side of the read, so the original one can tell.
      isl::set feeding = poly::flatten(write.relation.apply_range(read->relation.reverse()))
                             .intersect(model::orderedPairs(*plan.scop, plan.scop->original, writer,
                                                            pack.statement));
      for (int i = 0; i < pack.depth; ++i)
        feeding =
            feeding.intersect(model::isZero(model::distance(*loops[i], writer, pack.statement)));
      const isl::set stale = poly::projectOut(feeding, 0, writing.depth()).apply(prefix).coalesce();
      for (const isl::basic_set& part : poly::parts(stale)) {
        const auto side = poly::avoid(poly::keepFirst(fresh, pack.depth),
                                      poly::shadow(part, pack.depth), kLeastFreshReach);
        if (!side) {
          throw InputError(Diagnostic{
              reader.location,
              fmt::format(
                  "pack: {} overwrites the elements of '{}' that {} would read from the copy",
                  plan.scop->statements[writer].name, model::sourceName(read->array()),
                  reader.name),
              "pack further in"});
        }
        fresh = fresh.intersect(poly::addDimensions(*side, poly::dimensions(points) - pack.depth));
      }
    }
  }
  return fresh;
}

/// Adds the other points at which this one pack is fresh, if they are more than a corner case.
isl::set widened(const model::Plan& plan, const model::Pack& pack, const isl::set& fresh,
                 const isl::set& all) {
  try {
    return fresh.unite(withoutStalePoints(plan, pack, all.subtract(fresh))).coalesce();
  } catch (const InputError&) {
    return fresh;
  }
}

/// The largest floating-point expression that is made of the element and constants, and that every
/// use of the element is part of. Packing `alpha * a[i][k]` takes a product out of the inner loop.
Expr largestAround(const ir::Block& code, const Expr& element, const model::Scop& scop) {
  const auto isConstant = [&](const Expr& expr) {
    return !ir::anyOf(expr, [&](const Expr& node) {
      if (node->op == Op::Variable)
        return std::ranges::count(scop.symbols, node->name, &ir::Symbol::name) == 0;
      return node->op == Op::Element || (ir::isInteger(node->type) && node->op != Op::Integer);
    });
  };
  for (Expr found = element;;) {
    int uses = 0;
    std::vector<Expr> parents;
    ir::visitExpressions(code, [&](const Expr& node) {
      uses += ir::same(node, found) ? 1 : 0;
      if (node->op < Op::Add || node->op > Op::Divide || ir::isInteger(node->type)) return;
      for (const size_t i : {0, 1}) {
        if (ir::same(node->operands[i], found) && isConstant(node->operands[1 - i]))
          parents.push_back(node);
      }
    });
    const auto differs = [&](const Expr& parent) { return !ir::same(parent, parents[0]); };
    if (std::ssize(parents) != uses || parents.empty() || std::ranges::any_of(parents, differs)) {
      return found;
    }
    found = parents[0];
  }
}

/// Follows the array's own layout as far as it can, and ends with the register tile.
Nest copyNest(const Piece& user, const std::vector<const Schedule*>& loops, int depth,
              std::vector<int> used, const Expr& source, ir::Stmt copy) {
  const auto rank = [&](int loop) {
    const auto holds = [&](const Expr& index) {
      return ir::mentions(index, user.counters()[loop]);
    };
    return loops[loop]->isPoint()
               ? INT_MAX
               : std::ranges::find_if(source->operands, holds) - source->operands.begin();
  };
  std::ranges::stable_sort(used, {}, rank);
  Names counters;
  std::vector<isl::aff> kept;
  for (int i = 0; i < depth + std::ssize(used); ++i) {
    const int loop = i < depth ? i : used[i - depth];
    counters.push_back(user.counters()[loop]);
    kept.push_back(poly::variable(user.depth(), loop));
  }
  const isl::set points = user.points().apply(poly::tuple(user.depth(), kept).as_map());
  const int lanes =
      kWidestVectorBytes / std::max(ir::sizeOf(source->type), ir::sizeOf(copy.target->type));
  Nest nest{.piece = std::make_shared<Piece>(counters, points, ir::Block{std::move(copy)})};
  for (auto loop = used.rbegin(); loop != used.rend(); ++loop) {
    const Schedule& original = *loops[*loop];
    Nest outer{user.counters()[*loop], original.isPoint() ? original.mark : Mark::Sequential,
               original.count, original.width};
    const int width = std::min(original.count & -original.count, lanes);
    if (nest.piece && original.mark == Mark::Unrolled && width > 1) {
      outer.mark = Mark::Vector;
      outer.width = width;
    }
    outer.children.push_back(std::move(nest));
    nest = std::move(outer);
  }
  nest.isCopy = true;
  return nest;
}

/// What padded lanes can compute on without raising an exception: a quiet NaN, unless it would be
/// compared.
Expr harmlessValue(const ir::Block& code, ir::Scalar type) {
  bool compares = false;
  ir::visitExpressions(code, [&](const Expr& node) {
    compares = compares || (ir::isComparison(node->op) && node->type != ir::Scalar::Index);
  });
  if (compares) return ir::cast(type, ir::integer(0, ir::Scalar::Int));
  return ir::cast(type, ir::literal("__builtin_nanf(\"\")", ir::Scalar::Float));
}

/// Sets all of each register tile that the copy fills only in part; nothing if there is none.
std::optional<Nest> paddingNest(const Nest& copy, const Expr& value) {
  const Nest root{.children = {copy}};
  const Descent descent = piecesIn(root).at(0);
  const Piece& piece = *descent.piece;
  const auto tile = std::ranges::find_if(descent.loops, &Nest::isPoint);
  const int outer = piece.depth() - static_cast<int>(descent.loops.end() - tile);
  isl::set box = poly::universe(piece.depth());
  for (int i = outer; i < piece.depth(); ++i) {
    const isl::aff counter = poly::variable(piece.depth(), i);
    box = box.intersect(poly::nonNegative(counter))
              .intersect(poly::nonNegative(counter.neg().add_constant(tile[i - outer]->count - 1)));
  }
  const auto tilesOf = [&](const isl::set& points) {
    return poly::addDimensions(poly::keepFirst(points, outer), piece.depth() - outer)
        .intersect(box);
  };
  const isl::set partial = tilesOf(tilesOf(piece.points()).subtract(piece.points()));
  if (partial.is_empty()) return std::nullopt;
  Nest fill = copy;
  Nest* inside = &fill;
  while (!inside->piece) inside = &inside->children.at(0);
  inside->piece = std::make_shared<Piece>(piece.counters(), partial,
                                          ir::Block{ir::assign(piece.code.at(0).target, value)});
  return fill;
}

/// Whether partial register tiles may run whole, on the padding of packs.
bool mayBePadded(const Piece& piece, const std::vector<const Schedule*>& loops) {
  const auto tile = std::ranges::find_if(loops, &Schedule::isPoint);
  return tile != loops.begin() && tile != loops.end() &&
         isAccumulation(piece.code, piece.counters()[tile - loops.begin() - 1]);
}

}  // namespace

isl::set freshPoints(const model::Plan& plan, int statement) {
  isl::set fresh =
      plan.scop->statements[statement].domain.apply(prefixOf(plan, statement, SIZE_MAX));
  for (const model::Pack& pack : plan.packs) {
    if (pack.statement == statement) fresh = withoutStalePoints(plan, pack, fresh);
  }
  return fresh;
}

Packed applyPacks(const model::Plan& plan, int statement, const Piece& whole,
                  const std::function<Expr(const Expr&)>& restate, Storage& storage) {
  std::vector<model::Pack> packs = plan.packs;
  std::erase_if(packs, [&](const model::Pack& pack) { return pack.statement != statement; });
  if (packs.empty()) return {{std::make_shared<Piece>(whole)}, {}};

  const auto loops = model::loopsAround(plan.schedule, statement);
  const auto sparesGathers = [&](const model::Pack& pack) {
    const Expr source = restate(pack.element);
    return loops.back()->mark == Mark::Vector && storage.arrays.contains(source->name) &&
           !isContiguous({ir::assign(source, source)}, whole.counters().back(), storage);
  };
  // Where only some packs are fresh, one that spares the lanes their gathers is still worth a
  // piece.
  const isl::set allFresh = freshPoints(plan, statement);
  const auto favourite = std::ranges::find_if(packs, sparesGathers);
  const isl::set someFresh =
      favourite == packs.end() ? allFresh : widened(plan, *favourite, allFresh, whole.points());
  const auto user = std::make_shared<Piece>(whole.counters(), allFresh, whole.code);
  Packed result{{user}, {}};
  std::shared_ptr<Piece> partUser;
  if (const isl::set part = someFresh.subtract(allFresh); !part.is_empty()) {
    partUser =
        result.pieces.emplace_back(std::make_shared<Piece>(whole.counters(), part, whole.code));
  }
  if (const isl::set rest = whole.points().subtract(someFresh); !rest.is_empty()) {
    result.pieces.push_back(std::make_shared<Piece>(whole.counters(), rest, whole.code));
  }

  for (const model::Pack& pack : packs) {
    const bool servesBoth = partUser && &pack == &*favourite;
    const isl::set fresh = servesBoth ? someFresh : allFresh;
    const Expr source = restate(pack.element);
    std::vector<int> used;
    std::vector<Window> windows;
    std::vector<Expr> subscripts;
    for (int i = pack.depth; i < user->depth(); ++i) {
      if (!ir::mentions(source, user->counters()[i])) continue;
      used.push_back(i);
      subscripts.push_back(ir::variable(user->counters()[i]));
      if (loops[i]->isPoint()) {
        windows.push_back({ir::integer(0), ir::integer(loops[i]->count)});
        continue;
      }
      const isl::set values =
          poly::projectOut(poly::keepFirst(fresh, i + 1), pack.depth, i - pack.depth);
      windows.push_back(tightWindowOf(poly::splitAfter(values, pack.depth), user->counters()));
    }
    const Expr value = largestAround(user->code, source, *plan.scop);
    const std::string name =
        fmt::format("{}_pack#{}", model::sourceName(source->name), storage.buffers.size());
    const Expr packed = addBuffer(storage, name, value->type, windows,
                                  isInParallelLoop(plan, statement, pack.depth))(subscripts);
    storage.packs.insert(name);
    Nest copy = copyNest(Piece(whole.counters(), fresh, {}), loops, pack.depth, used, source,
                         ir::assign(packed, value));
    if (!ir::isInteger(value->type) && mayBePadded(whole, loops)) {
      if (auto fill = paddingNest(copy, harmlessValue(whole.code, value->type)))
        result.copies.emplace_back(pack.depth, *std::move(fill));
    }
    result.copies.emplace_back(pack.depth, std::move(copy));
    user->code = redirected(user->code, value, packed);
    if (servesBoth) partUser->code = redirected(partUser->code, value, packed);
  }
  return result;
}

}  // namespace tunectl::codegen
