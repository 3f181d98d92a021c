#include "compiler/codegen/buffers.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "compiler/ir/linear.h"
#include "compiler/model/dependences.h"

namespace tunectl::codegen {
namespace {

using ir::Expr;
using ir::Op;
using model::Schedule;

/// Larger buffers go to the heap, and so do all once this much of the stack is taken.
constexpr int64_t kLargestOnStack = 4096;
constexpr int64_t kMostOnStack = 32768;
constexpr int64_t kCacheLine = 64;

bool fitsOnStack(const Storage& storage, const Expr& size, ir::Scalar type) {
  if (size->op != Op::Integer) return false;
  int64_t total = size->value * ir::sizeOf(type);
  if (total > kLargestOnStack) return false;
  for (const Buffer& buffer : storage.buffers) {
    if (buffer.onStack)
      total += buffer.size->value * ir::sizeOf(storage.arrays.at(buffer.name).element);
  }
  return total <= kMostOnStack;
}

/// A long row takes an odd number of whole cache lines, so that a column meets every cache set.
Expr paddedRow(const Expr& extent, ir::Scalar type) {
  constexpr int64_t kMostLinesUnpadded = 8;
  const int64_t line = kCacheLine / ir::sizeOf(type);
  if (extent->op == Op::Integer && extent->value <= kMostLinesUnpadded * line) return extent;
  const Expr pairs = ir::binary(Op::FloorDivide, ir::binary(Op::Add, extent, ir::integer(line - 1)),
                                ir::integer(2 * line));
  return ir::binary(Op::Add, ir::binary(Op::Multiply, pairs, ir::integer(2 * line)),
                    ir::integer(line));
}

struct Use {
  int statement;
  const model::Access* access;
};

std::vector<Use> usesOf(const model::Plan& plan, const ir::Array& array) {
  std::vector<Use> uses;
  for (const int statement : model::statementsOf(plan.schedule)) {
    for (const model::Access& access : plan.scop->statements[statement].accesses) {
      if (access.array() == array.name) uses.push_back({statement, &access});
    }
  }
  return uses;
}

/// How many loops, other than those of a register tile, are around all the uses.
size_t deepestOwner(const model::Plan& plan, const std::vector<Use>& uses) {
  size_t depth = SIZE_MAX;
  for (const Use& use : uses) {
    auto loops = model::commonLoops(plan.schedule, uses[0].statement, use.statement);
    std::erase_if(loops, [](const Schedule* loop) { return loop->isPoint(); });
    depth = std::min(depth, loops.size());
  }
  return depth;
}

/// { the values of the first `depth` loops -> element }
isl::map touchedBy(const model::Plan& plan, const std::vector<Use>& uses, size_t depth) {
  std::optional<isl::map> all;
  for (const Use& use : uses) {
    const isl::map one = use.access->relation.apply_domain(prefixOf(plan, use.statement, depth));
    all = all ? all->unite(one) : one;
  }
  return all->coalesce();
}

/// The dimensions of an array, with the one that its innermost user runs along last.
std::vector<size_t> dimensionOrder(const std::vector<Descent>& pieces, const std::string& array,
                                   size_t rank) {
  std::vector<int> deepestCounter(rank, -1);
  for (const Descent& descent : pieces) {
    const Names& counters = descent.piece->counters();
    ir::visitExpressions(descent.piece->code, [&](const Expr& node) {
      if (node->op != Op::Element || node->name != array) return;
      for (size_t i = 0; i < rank; ++i) {
        for (int depth = 0; depth < std::ssize(counters); ++depth) {
          if (!ir::mentions(node->operands[i], counters[depth])) continue;
          deepestCounter[i] = std::max(deepestCounter[i], depth);
        }
      }
    });
  }
  std::vector<size_t> order(rank);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) { return deepestCounter[i]; });
  return order;
}

void storeTemporary(const model::Plan& plan, const ir::Array& array, const std::vector<Use>& uses,
                    Nest& root, Storage& storage) {
  size_t depth = deepestOwner(plan, uses);
  isl::map touched = touchedBy(plan, uses, depth);
  while (depth > 0 && !touched.is_injective()) touched = touchedBy(plan, uses, --depth);

  const std::vector<Descent> pieces = piecesIn(root);
  const int rank = static_cast<int>(touched.range_tuple_dim());
  const std::vector<size_t> order = dimensionOrder(pieces, array.name, rank);
  std::vector<Window> windows;
  for (const size_t i : order) {
    windows.push_back(
        windowOf(touched.apply_range(poly::variable(rank, static_cast<int>(i)).as_map()),
                 countersAround(plan.schedule, uses[0].statement)));
  }
  const auto elementAt = addBuffer(storage, array.name, array.element, windows,
                                   isInParallelLoop(plan, uses[0].statement, depth));
  const auto relocate = [&](const Expr& node) {
    if (node->op != Op::Element || node->name != array.name) return node;
    std::vector<Expr> subscripts;
    for (const size_t i : order) subscripts.push_back(node->operands[i]);
    return elementAt(subscripts);
  };
  for (const Descent& descent : pieces) {
    descent.piece->code = ir::mapExpressions(
        descent.piece->code, [&](const Expr& expr) { return ir::rewrite(expr, relocate); });
  }
}

}  // namespace

Window windowOf(const isl::map& values, const Names& counters) {
  if (const isl::fixed_box box = values.range_simple_fixed_box_hull(); box.is_valid()) {
    return {model::toExpr(box.offset().at(0), counters), ir::integer(box.size().at(0).num_si())};
  }
  const isl::set all = poly::withoutFloors(values.range());
  const isl::pw_aff lowest = poly::minimum(all, 0);
  const isl::pw_aff extent = poly::maximum(all, 0).sub(lowest).add_constant(1);
  return {model::toExpr(lowest, {}),
          ir::binary(Op::Max, model::toExpr(extent, {}), ir::integer(1))};
}

Window tightWindowOf(const isl::map& values, const Names& counters) {
  constexpr int64_t kLongestFixed = 8;
  const isl::fixed_box box = values.range_simple_fixed_box_hull();
  if (!box.is_valid() || box.size().at(0).num_si() <= kLongestFixed)
    return windowOf(values, counters);
  // { [value, the window's first] }
  const isl::set pairs = values.range_product(box.offset().as_map()).range().flatten();
  const isl::set offsets = pairs.apply(poly::variable(2, 0).sub(poly::variable(2, 1)).as_map());
  const isl::pw_aff extent = poly::maximum(poly::withoutFloors(offsets), 0);
  return {model::toExpr(box.offset().at(0), counters),
          model::toExpr(extent.add_constant(1).coalesce(), {}, ir::integer(1))};
}

Expr threadNumber() { return ir::variable("thread#"); }

std::function<Expr(const std::vector<Expr>&)> addBuffer(Storage& storage, const std::string& name,
                                                        ir::Scalar type,
                                                        const std::vector<Window>& windows,
                                                        bool perThread) {
  std::vector<Expr> strides;
  Expr size = ir::integer(1);
  for (auto window = windows.rbegin(); window != windows.rend(); ++window) {
    if (ir::isConstant(window->extent, 1)) continue;
    strides.insert(strides.begin(), size);
    const bool isRow = strides.size() == 1 && window + 1 != windows.rend();
    size = ir::binary(Op::Multiply, size, isRow ? paddedRow(window->extent, type) : window->extent);
  }
  const bool onStack = fitsOnStack(storage, size, type);
  const bool byThread = perThread && !onStack;
  if (!onStack) {
    const Expr line = ir::integer(kCacheLine / ir::sizeOf(type));
    const Expr lines = ir::binary(Op::FloorDivide, ir::binary(Op::Add, size, line), line);
    size = ir::binary(Op::Multiply, lines, line);
  }
  if (byThread) strides.insert(strides.begin(), size);
  Buffer& buffer = storage.buffers.emplace_back(Buffer{name, size, perThread, onStack});
  for (Expr& stride : strides) {
    if (stride->operands.empty()) continue;
    const std::string variable =
        fmt::format("{}_stride#{}{}", name.substr(0, name.find('#')), name, buffer.strides.size());
    buffer.strides.emplace_back(variable, std::exchange(stride, ir::variable(variable)));
  }
  storage.arrays[name] = {.name = name, .element = type, .strides = strides};

  return [=](const std::vector<Expr>& subscripts) {
    std::vector<Expr> relative;
    if (byThread) relative.push_back(threadNumber());
    for (size_t i = 0; i < windows.size(); ++i) {
      if (ir::isConstant(windows[i].extent, 1)) continue;
      relative.push_back(ir::simplify(ir::binary(Op::Subtract, subscripts[i], windows[i].first)));
    }
    return ir::element(name, type, relative);
  };
}

bool isInParallelLoop(const model::Plan& plan, int statement, size_t depth) {
  auto loops = model::loopsAround(plan.schedule, statement);
  loops.resize(depth);
  return std::ranges::count(loops, Mark::Parallel, &Schedule::mark) > 0;
}

std::function<Expr(const std::vector<Expr>&)> storeWhole(const model::Plan& plan,
                                                         const ir::Array& array, Storage& storage) {
  const isl::map touched = touchedBy(plan, usesOf(plan, array), 0);
  const int rank = static_cast<int>(touched.range_tuple_dim());
  std::vector<Window> windows;
  for (int i = 0; i < rank; ++i)
    windows.push_back(windowOf(touched.apply_range(poly::variable(rank, i).as_map()), {}));
  return addBuffer(storage, array.name, array.element, windows, false);
}

void storeTemporaries(const model::Plan& plan, Nest& root, Storage& storage) {
  for (const ir::Array& array : plan.scop->arrays) {
    if (storage.arrays.contains(array.name)) continue;
    const std::vector<Use> uses = usesOf(plan, array);
    if (!uses.empty()) storeTemporary(plan, array, uses, root, storage);
  }
}

}  // namespace tunectl::codegen
