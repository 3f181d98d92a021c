#include "compiler/codegen/accumulators.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/codegen/steady.h"

namespace tunectl::codegen {
namespace {

using ir::Expr;

/// The piece inside two or more perfectly nested loops that leave its target alone.
std::optional<Descent> accumulationIn(const Nest& loop) {
  std::vector<Descent> pieces = piecesIn(loop);
  if (loop.piece || loop.isPoint() || pieces.size() != 1) return std::nullopt;
  Descent& descent = pieces[0];
  const auto points = std::ranges::find_if(descent.loops, &Nest::isPoint);
  if (points == descent.loops.begin() || points == descent.loops.end()) return std::nullopt;
  const auto accumulates = [&](const Nest* over) {
    return over->mark == Mark::Sequential && isAccumulation(descent.piece->code, over->counter);
  };
  if (!accumulates(&loop) || !std::all_of(descent.loops.begin(), points, accumulates))
    return std::nullopt;
  descent.loops.erase(descent.loops.begin(), points);
  return descent;
}

}  // namespace

Expr scratchTile(const std::vector<const Nest*>& loops, ir::Scalar type, Storage& storage) {
  const std::string name = fmt::format("tile#{}", storage.arrays.size());
  std::vector<Expr> subscripts;
  std::vector<Expr> strides;
  int64_t size = 1;
  for (auto point = loops.rbegin(); point != loops.rend(); ++point) {
    subscripts.insert(subscripts.begin(), ir::variable((*point)->counter));
    strides.insert(strides.begin(), ir::integer(std::exchange(size, size * (*point)->count)));
  }
  storage.arrays[name] = {.name = name, .element = type, .strides = strides};
  storage.buffers.push_back({name, ir::integer(size), true, true});
  return ir::element(name, type, subscripts);
}

Nest copyOverTile(Names counters, isl::set points, int depth, const std::vector<const Nest*>& tile,
                  ir::Stmt copy) {
  for (int i = poly::dimensions(points); i-- > depth;) {
    if (std::ranges::count(tile, counters[i], &Nest::counter) > 0) continue;
    counters.erase(counters.begin() + i);
    points = poly::projectOut(points, i, 1);
  }
  Nest nest{.piece = std::make_shared<Piece>(counters, points, ir::Block{std::move(copy)})};
  for (auto loop = tile.rbegin(); loop != tile.rend(); ++loop)
    nest = {(*loop)->counter, (*loop)->mark, (*loop)->count, (*loop)->width, {nest}};
  return nest;
}

ir::Block redirected(const ir::Block& code, const Expr& from, const Expr& to) {
  return ir::mapExpressions(code, [&](const Expr& expr) {
    return ir::rewrite(expr, [&](const Expr& node) { return ir::same(node, from) ? to : node; });
  });
}

void holdAccumulators(Nest& parent, Storage& storage) {
  std::vector<Nest> children;
  for (Nest& loop : parent.children) {
    // Each outermost nest is timed as one, so it gets no siblings.
    const auto descent = parent.counter.empty() ? std::nullopt : accumulationIn(loop);
    const auto tile = descent ? loopsOfTarget(*descent) : std::nullopt;
    if (!tile || tile->empty()) {
      holdAccumulators(loop, storage);
      children.push_back(std::move(loop));
      continue;
    }
    Piece& piece = *descent->piece;
    const int depth = static_cast<int>(std::ranges::find(piece.counters(), loop.counter) -
                                       piece.counters().begin());
    const Expr target = piece.code[0].target;
    const Expr scratch = scratchTile(*tile, target->type, storage);
    Nest out =
        copyOverTile(piece.counters(), piece.points(), depth, *tile, ir::assign(target, scratch));
    children.push_back(
        copyOverTile(piece.counters(), piece.points(), depth, *tile, ir::assign(scratch, target)));
    piece.code = redirected(piece.code, target, scratch);
    piece.heldFrom = depth;
    children.push_back(std::move(loop));
    children.push_back(std::move(out));
  }
  parent.children = std::move(children);
}

}  // namespace tunectl::codegen
