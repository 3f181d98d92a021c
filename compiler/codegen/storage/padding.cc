#include "compiler/codegen/storage/padding.h"

#include <algorithm>

#include "compiler/codegen/vectors/vectorize.h"

namespace tunectl::codegen {
namespace {

/// Whether points that differ in this counter write different elements, and read only packs.
bool mayPad(const Descent& descent, const Nest& loop, const Storage& storage) {
  const Stmt& stmt = descent.piece->code[0];
  const bool hasOwnSubscript = std::ranges::any_of(stmt.target->operands, [&](const Expr& index) {
    return movesWith(index, loop.counter) &&
           std::ranges::none_of(descent.loops, [&](const Nest* other) {
             return other != &loop && mentions(index, other->counter);
           });
  });
  return hasOwnSubscript && !anyOf(stmt.value, [&](const Expr& node) {
           // Only vectors do their integer arithmetic without overflow.
           if (loop.role != Role::Lane && isInteger(node->type) && node->op == Op::Element)
             return true;
           return node->op == Op::Element && mentions(node, loop.counter) &&
                  !same(node, stmt.target) && !storage.packs.contains(node->name);
         });
}

/// The loops of its register tile that an accumulation's target depends on, if each of their points
/// has an element of its own.
std::optional<std::vector<const Nest*>> loopsOfTarget(const Descent& descent) {
  const Expr& target = descent.piece->code[0].target;
  std::vector<const Nest*> loops;
  for (const Nest* loop : descent.loops) {
    if (!mentions(target, loop->counter)) continue;
    const auto own = [&](const Expr& index) {
      return mentions(index, loop->counter) &&
             std::ranges::none_of(
                 loops, [&](const Nest* other) { return mentions(index, other->counter); }) &&
             !linearize(index).hides(loop->counter);
    };
    if (std::ranges::none_of(target->operands, own)) return std::nullopt;
    loops.push_back(loop);
  }
  return loops;
}

isl::set withRange(const isl::set& set, int position, std::pair<int64_t, int64_t> range) {
  const isl::aff counter = poly::variable(poly::dimensions(set), position);
  return set.intersect(poly::nonNegative(counter.add_constant(-range.first)))
      .intersect(poly::nonNegative(counter.neg().add_constant(range.second)));
}

/// What padded lanes can compute on without raising an exception: a quiet NaN, unless it would be
/// compared.
Expr harmlessValue(const Block& code, Scalar type) {
  const auto compares = [](const Expr& node) {
    return isComparison(node->op) && node->type != Scalar::Index;
  };
  if (anyOf(code, compares)) return ir::number(0, type);
  return cast(type, ir::literal("__builtin_nanf(\"\")", Scalar::Float));
}

}  // namespace

bool isAccumulation(const Block& code, const std::string& counter) {
  if (code.size() != 1 || !isStraight(code) || !hasVectorTypes(code) || anyOf(code, isGuardedRead))
    return false;
  const Expr& target = code[0].target;
  return target->op == Op::Element && !mentions(target, counter) &&
         !anyOf(code[0].value, [&](const Expr& node) {
           const bool onIntegers = isInteger(node->type) && node->type != Scalar::Index;
           const bool divides = node->op == Op::Divide && node->type != Scalar::Index;
           const bool partial = node->op == Op::Remainder || node->op == Op::ShiftLeft ||
                                node->op == Op::ShiftRight ||
                                (node->op == Op::Cast && !isInteger(node->operands[0]->type));
           // While the scratch tile stands for the target, its array is out of date.
           const bool isNeighbour =
               node->op == Op::Element && node->name == target->name && !same(node, target);
           return node->op == Op::Call || isNeighbour || divides || (onIntegers && partial);
         });
}

std::optional<std::pair<Padding, isl::set>> paddingOf(const Descent& descent,
                                                      const Storage& storage) {
  const Piece& piece = *descent.piece;
  const int outer = descent.outer();
  const auto parts = poly::parts(piece.points());
  if (parts.size() != 1 || !isAccumulation(piece.code, piece.counters()[outer - 1]))
    return std::nullopt;
  const auto loops = loopsOfTarget(descent);
  if (!loops) return std::nullopt;
  std::vector<bool> paddable(piece.depth());
  for (size_t i = 0; i < descent.loops.size(); ++i)
    paddable[outer + i] = mayPad(descent, *descent.loops[i], storage);

  // Constraints on paddable counters alone tell real points from padding, alike in every iteration.
  isl::set real = poly::universe(piece.depth());
  isl::set rest = real;
  bool pads = false;
  for (const isl::aff& constraint : poly::inequalities(parts[0])) {
    bool masks = poly::involves(constraint, outer, piece.depth() - outer);
    for (int i = piece.heldFrom.value_or(outer - 1); i < piece.depth(); ++i) {
      if (!paddable[i] && poly::involves(constraint, i)) masks = false;
    }
    isl::set& side = masks ? real : rest;
    side = side.intersect(poly::nonNegative(constraint));
    pads = pads ||
           (masks &&
            poly::terms(constraint).parameters.size() + poly::involves(constraint, 0, outer) > 0);
  }
  if (!pads) return std::nullopt;
  for (int i = 0; i < std::ssize(descent.loops); ++i)
    real = withRange(real, outer + i, descent.spanOf(i));
  const auto restWhole = wholeTiles(poly::parts(rest).at(0), descent);
  const auto realWhole = wholeTiles(poly::parts(real).at(0), descent);
  if (!restWhole || !realWhole) return std::nullopt;
  return {{Padding{*loops, real, *realWhole}, restWhole->intersect(poly::keepFirst(real, outer))}};
}

std::optional<Nest> paddingNest(const Nest& fill, const Piece& user,
                                const std::vector<const Schedule*>& loops) {
  const auto own = std::ranges::find_if(loops, &Schedule::isInRegisterTile);
  const Nest root{.children = {fill}};
  const Descent descent = piecesIn(root).at(0);
  const Piece& piece = *descent.piece;
  const Expr& place = piece.code.at(0).target;
  if (isInteger(place->type) || own == loops.begin() || own == loops.end() ||
      !isAccumulation(user.code, user.counters()[own - loops.begin() - 1])) {
    return std::nullopt;
  }
  const auto tile = std::ranges::find_if(descent.loops, &Nest::isInRegisterTile);
  const int outer = piece.depth() - static_cast<int>(descent.loops.end() - tile);
  isl::set box = poly::universe(piece.depth());
  for (int i = outer; i < piece.depth(); ++i)
    box = withRange(box, i, {0, tile[i - outer]->count - 1});
  const auto tilesOf = [&](const isl::set& points) {
    return poly::addDimensions(poly::keepFirst(points, outer), piece.depth() - outer)
        .intersect(box);
  };
  const isl::set partial = tilesOf(tilesOf(piece.points()).subtract(piece.points()));
  if (partial.is_empty()) return std::nullopt;
  Nest padding = fill;
  Nest* inside = &padding;
  while (!inside->piece) inside = &inside->children.at(0);
  const Block code = {assign(place, harmlessValue(user.code, place->type))};
  inside->piece = std::make_shared<Piece>(piece.counters(), partial, code);
  return padding;
}

}  // namespace tunectl::codegen
