#include "compiler/codegen/storage/buffers.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/ir/linear.h"

namespace tunectl::codegen {
namespace {

using ir::Expr;
using ir::Op;
using model::Memory;

/// Larger buffers go to the heap, and so do all once this much of the stack is taken.
constexpr int64_t kLargestOnStack = 4096;
constexpr int64_t kMostOnStack = 32768;
constexpr int64_t kCacheLine = 64;

/// The values that one axis takes within a visit.
struct Window {
  Expr first;   ///< Of the counters around.
  Expr extent;  ///< Of the symbols alone.
};

Window windowIn(const isl::fixed_box& box, int axis, const Names& counters) {
  return {model::toExpr(box.offset().at(axis), counters),
          ir::integer(box.size().at(axis).num_si())};
}

/// `values` is { visit -> [place] }. A long window that `shrinks` does so with the problem, so that
/// small ones clear little memory.
Window windowOf(const isl::map& values, const Names& counters, bool shrinks) {
  constexpr int64_t kLongestFixed = 8;
  const isl::fixed_box box = values.range_simple_fixed_box_hull();
  if (!box.is_valid()) {
    const isl::set all = poly::withoutFloors(values.range());
    const isl::pw_aff lowest = poly::minimum(all, 0);
    const isl::pw_aff extent = poly::maximum(all, 0).sub(lowest).add_constant(1);
    return {model::toExpr(lowest, {}),
            ir::binary(Op::Max, model::toExpr(extent, {}), ir::integer(1))};
  }
  Window window = windowIn(box, 0, counters);
  if (!shrinks || window.extent->value <= kLongestFixed) return window;
  // { [place, the window's first] }
  const isl::set pairs = values.range_product(box.offset().as_map()).range().flatten();
  const isl::set offsets = pairs.apply(poly::variable(2, 0).sub(poly::variable(2, 1)).as_map());
  const isl::pw_aff last = poly::maximum(poly::withoutFloors(offsets), 0);
  window.extent = model::toExpr(last.add_constant(1).coalesce(), {}, ir::integer(1));
  return window;
}

std::vector<Window> windowsOf(const model::Plan& plan, const model::Copy& copy,
                              const Names& counters) {
  const auto loops = model::loopsAround(plan.schedule, copy.uses[0].statement);
  const bool isMoved = !copy.in.is_empty() || !copy.out.is_empty();
  std::vector<Window> windows;
  for (const isl::aff& axis : copy.layout.axes) {
    const int i = static_cast<int>(windows.size());
    const model::Schedule* loop = copy.isKeyedByLoops() ? loops[copy.layout.loops->at(i)] : nullptr;
    if (copy.memory == Memory::Separate) {
      windows.push_back(windowIn(copy.region.range_simple_fixed_box_hull(), i, counters));
    } else if (loop != nullptr && loop->isInRegisterTile()) {
      windows.push_back({ir::integer(0), ir::integer(loop->count)});  // With room for padding.
    } else {
      // Skewed lanes need rows of a fixed length.
      const bool shrinks = isMoved && (loop != nullptr || i == 0);
      windows.push_back(windowOf(copy.region.apply_range(axis.as_map()), counters, shrinks));
    }
  }
  return windows;
}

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

/// Gives the array its strides, and returns its size.
Expr layOut(ir::Array& array, const std::vector<Expr>& extents, bool padsRows) {
  Expr size = ir::integer(1);
  for (auto extent = extents.rbegin(); extent != extents.rend(); ++extent) {
    if (padsRows && ir::isConstant(*extent, 1)) continue;
    array.strides.insert(array.strides.begin(), size);
    const bool isRow = padsRows && array.strides.size() == 1 && extent + 1 != extents.rend();
    size = ir::binary(Op::Multiply, size, isRow ? paddedRow(*extent, array.element) : *extent);
  }
  return size;
}

/// On the stack if it fits, and else on the heap, where each thread has its own part. Returns
/// whether the number of the thread is then the first subscript.
bool allocate(ir::Array& array, Expr size, const std::string& stem, bool perThread,
              Storage& storage) {
  const bool onStack = fitsOnStack(storage, size, array.element);
  if (!onStack) {
    const Expr line = ir::integer(kCacheLine / ir::sizeOf(array.element));
    const Expr lines = ir::binary(Op::FloorDivide, ir::binary(Op::Add, size, line), line);
    size = ir::binary(Op::Multiply, lines, line);
    if (perThread) array.strides.insert(array.strides.begin(), size);
  }
  Buffer& buffer = storage.buffers.emplace_back(
      Buffer{array.name, size, perThread, onStack, stem + "_size#" + array.name});
  for (Expr& stride : array.strides) {
    if (stride->operands.empty()) continue;
    const std::string variable =
        fmt::format("{}_stride#{}{}", stem, array.name, buffer.strides.size());
    buffer.strides.emplace_back(variable, std::exchange(stride, ir::variable(variable)));
  }
  return perThread && !onStack;
}

Expr addRegisters(const std::vector<Expr>& extents, const std::vector<Expr>& subscripts,
                  ir::Scalar type, Storage& storage) {
  ir::Array array{.name = fmt::format("tile#{}", storage.arrays.size()), .element = type};
  storage.buffers.push_back({array.name, layOut(array, extents, false), true, true});
  storage.arrays[array.name] = array;
  return ir::element(array.name, type, subscripts);
}

/// What readers of the generated code know it by.
std::string stemOf(const model::Copy& copy, const ir::Array& array) {
  if (copy.memory == Memory::Separate) return array.sourceName() + "_local";
  if (copy.isKeyedByLoops()) return array.sourceName() + "_pack";
  return array.isTemporary ? array.sourceName() : array.sourceName() + "_stage";
}

Expr valueAt(const isl::aff& axis, const std::vector<Expr>& key) {
  ir::Linear sum;
  for (int i = 0; i < std::ssize(key); ++i)
    sum.add(ir::linearize(key[i]), poly::coefficient(axis, i));
  return sum.toExpr();
}

}  // namespace

Locator addBuffer(const model::Plan& plan, const model::Copy& copy, ir::Scalar type,
                  Storage& storage) {
  const int statement = copy.uses[0].statement;
  const Names counters = countersAround(plan.schedule, statement);
  const std::vector<Window> windows = windowsOf(plan, copy, counters);
  std::vector<Expr> extents;
  for (const Window& window : windows) extents.push_back(window.extent);

  const bool isMain = copy.memory == Memory::Main;
  const std::string stem = stemOf(copy, plan.scop->array(copy.array));
  const size_t number = storage.buffers.size() + storage.localOffsets.size();
  ir::Array array{.name = fmt::format("{}#of{}", stem, number), .element = type};
  std::vector<Expr> leading;
  if (copy.memory == Memory::Registers) {
    array.name = addRegisters(extents, {}, type, storage)->name;
  } else if (copy.memory == Memory::Separate) {
    const Expr boxSize = layOut(array, extents, false);
    array.strides.insert(array.strides.begin(), boxSize);
    leading = {boxOf(copy, counters)};
    storage.localOffsets[array.name] = copy.offset;
  } else {
    auto loops = model::loopsAround(plan.schedule, statement);
    loops.resize(copy.scope.depth);
    const bool perThread = std::ranges::any_of(loops, &model::Schedule::isThreaded);
    if (allocate(array, layOut(array, extents, true), stem, perThread, storage))
      leading = {threadNumber()};
  }
  storage.arrays.try_emplace(array.name, array);

  return [=, axes = copy.layout.axes](const std::vector<Expr>& key) {
    std::vector<Expr> subscripts = leading;
    for (size_t i = 0; i < axes.size(); ++i) {
      if (isMain && ir::isConstant(windows[i].extent, 1)) continue;
      subscripts.push_back(ir::binary(Op::Subtract, valueAt(axes[i], key), windows[i].first));
    }
    return ir::simplify(ir::element(array.name, type, subscripts));
  };
}

Expr boxOf(const model::Copy& copy, const Names& counters, int ahead) {
  if (!copy.isDoubled) return ir::integer(0);
  const Expr visit = ir::variable(counters[copy.scope.depth - 1]);
  return ir::binary(Op::Modulo, ir::binary(Op::Add, visit, ir::integer(ahead)), ir::integer(2));
}

Expr scratchTile(const std::vector<const Nest*>& loops, ir::Scalar type, Storage& storage) {
  std::vector<Expr> extents;
  std::vector<Expr> subscripts;
  for (const Nest* loop : loops) {
    extents.push_back(ir::integer(loop->count));
    subscripts.push_back(ir::variable(loop->counter));
  }
  return addRegisters(extents, subscripts, type, storage);
}

Expr threadNumber() { return ir::variable("thread#"); }

}  // namespace tunectl::codegen
