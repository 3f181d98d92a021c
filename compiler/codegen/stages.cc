#include "compiler/codegen/stages.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/codegen/buffers.h"
#include "compiler/ir/linear.h"

namespace tunectl::codegen {
namespace {

using ir::Expr;
using ir::Op;

/// The buffer's subscripts as sums of the array's: one row of factors for each.
using Layout = std::vector<std::vector<int64_t>>;

/// How the array's subscripts change from one lane to the next, in its first use in vectors.
std::vector<int64_t> laneStepOf(const std::vector<Descent>& pieces, const std::string& array) {
  std::vector<int64_t> step;
  for (const Descent& descent : pieces) {
    if (descent.loops.empty() || descent.loops.back()->mark != Mark::Vector) continue;
    const std::string& lane = descent.loops.back()->counter;
    ir::visitExpressions(descent.piece->code, [&](const Expr& node) {
      if (node->op != Op::Element || node->name != array || !ir::mentions(node, lane)) return;
      std::vector<int64_t> own;
      for (const Expr& index : node->operands)
        own.push_back(ir::linearize(index).coefficient(lane));
      // Where any vector runs along the rows already, they stay as they are.
      if (step.empty() || std::all_of(own.begin(), own.end() - 1, std::logical_not())) step = own;
    });
  }
  return step;
}

/// Transposes and skews the array so that its lanes lie side by side, where some subscript moves
/// by one between them.
Layout layoutFor(const std::vector<int64_t>& laneStep, size_t rank) {
  Layout layout(rank, std::vector<int64_t>(rank));
  for (size_t i = 0; i < rank; ++i) layout[i][i] = 1;
  const auto unit = std::ranges::find(laneStep, 1, [](int64_t by) { return std::abs(by); });
  if (unit == laneStep.end()) return layout;
  const auto along = unit - laneStep.begin();
  for (int64_t i = 0; i < std::ssize(laneStep); ++i)
    layout[i][along] = i == along ? *unit : -laneStep[i] * *unit;
  std::rotate(layout.begin() + along, layout.begin() + along + 1, layout.end());
  return layout;
}

std::vector<Expr> laidOut(const Layout& layout, const std::vector<Expr>& subscripts) {
  std::vector<Expr> result;
  for (const std::vector<int64_t>& factors : layout) {
    ir::Linear sum;
    for (size_t i = 0; i < factors.size(); ++i) sum.add(ir::linearize(subscripts[i]), factors[i]);
    result.push_back(sum.toExpr());
  }
  return result;
}

/// `elements` is { the counters around the copy -> what it copies }, and `counters` names both.
Nest copyNest(const Names& counters, const isl::map& elements, ir::Stmt copy) {
  Nest nest{.piece = std::make_shared<Piece>(counters, poly::flatten(elements),
                                             ir::Block{std::move(copy)})};
  for (size_t i = counters.size(); i-- > elements.domain_tuple_dim();)
    nest = {.counter = counters[i], .children = {nest}};
  return nest;
}

}  // namespace

void applyStage(const model::Plan& plan, const model::Stage& stage, std::vector<Nest>& nests,
                Storage& storage) {
  const ir::Array& array = plan.scop->array(stage.array);
  const int rank = static_cast<int>(array.strides.size());
  Names counters = countersAround(plan.schedule, stage.statement);
  counters.resize(stage.depth);
  const Nest body{.children = nests};
  const std::vector<Descent> pieces = piecesIn(body);
  const Layout layout = layoutFor(laneStepOf(pieces, array.name), rank);
  std::vector<Window> windows;
  for (const std::vector<int64_t>& factors : layout) {
    isl::aff sum = poly::constant(rank, 0);
    for (int i = 0; i < rank; ++i) sum = sum.add(poly::variable(rank, i).scale(factors[i]));
    const isl::map values = stage.read.unite(stage.written).apply_range(sum.as_map());
    windows.push_back((windows.empty() ? tightWindowOf : windowOf)(values, counters));
  }
  const auto elementAt =
      addBuffer(storage, fmt::format("{}_stage#{}", array.name, storage.buffers.size()),
                array.element, windows, isInParallelLoop(plan, stage.statement, stage.depth));
  const auto relocate = [&](const Expr& node) {
    const bool isStaged = node->op == Op::Element && node->name == array.name;
    return isStaged ? elementAt(laidOut(layout, node->operands)) : node;
  };
  for (const Descent& descent : pieces) {
    descent.piece->code = ir::mapExpressions(
        descent.piece->code, [&](const Expr& expr) { return ir::rewrite(expr, relocate); });
  }

  std::vector<Expr> subscripts;
  for (int i = 0; i < rank; ++i) {
    counters.push_back(fmt::format("{}_{}#at{}", array.name, i, counters.size()));
    subscripts.push_back(ir::variable(counters.back()));
  }
  const Expr own = ir::element(array.name, array.element, subscripts);
  if (!stage.read.is_empty())
    nests.insert(nests.begin(), copyNest(counters, stage.read, ir::assign(relocate(own), own)));
  if (!stage.written.is_empty())
    nests.push_back(copyNest(counters, stage.written, ir::assign(own, relocate(own))));
}

}  // namespace tunectl::codegen
