#include "compiler/codegen/storage/buffers.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/codegen/vectors/lanes.h"

namespace tunectl::codegen {
namespace {

using model::Memory;

/// Larger buffers go to the heap, and so do all once this much of the stack is taken.
constexpr int64_t kLargestOnStack = 4096;
constexpr int64_t kMostOnStack = 32768;

/// The values that one axis takes within a visit.
struct Window {
  Expr first;   ///< Of the counters around.
  Expr extent;  ///< Of the symbols alone.
};

Window windowIn(const isl::fixed_box& box, int axis, const Names& counters) {
  return {model::toExpr(box.offset().at(axis), counters), integer(box.size().at(axis).num_si())};
}

/// `values` is { visit -> [place] }. A long window that `shrinks` does so with the problem, so that
/// small ones clear little memory.
Window windowOf(const isl::map& values, const Names& counters, bool shrinks) {
  constexpr int64_t kLongestFixed = 8;
  const isl::fixed_box box = poly::boxOf(values);
  if (!box.is_valid()) {
    const isl::set all = poly::withoutFloors(values.range());
    const isl::pw_aff lowest = poly::minimum(all, 0);
    const isl::pw_aff extent = poly::maximum(all, 0).sub(lowest).add_constant(1);
    return {model::toExpr(lowest, {}), maxOf(model::toExpr(extent, {}), integer(1))};
  }
  Window window = windowIn(box, 0, counters);
  if (!shrinks || window.extent->value <= kLongestFixed) return window;
  // { [place, the window's first] }
  const isl::set pairs = values.range_product(box.offset().as_map()).range().flatten();
  const isl::set offsets = pairs.apply(poly::variable(2, 0).sub(poly::variable(2, 1)).as_map());
  const isl::pw_aff last = poly::maximum(poly::withoutFloors(offsets), 0);
  window.extent = model::toExpr(last.add_constant(1).coalesce(), {}, integer(1));
  return window;
}

std::vector<Window> windowsOf(const Plan& plan, const Copy& copy, const Names& counters) {
  const auto loops = plan.around(copy.uses[0].statement);
  const bool isMoved = !copy.in.is_empty() || !copy.out.is_empty();
  const bool mayShrink = isMoved && (copy.memory == Memory::Main || copy.isKeyedByLoops());
  // Jams and lanes leave floors that equalities settle. Once an axis is all that is left, isl can
  // neither solve for those nor drop them in any reasonable time.
  const isl::map region = copy.region.detect_equalities();
  std::vector<Window> windows;
  for (const isl::aff& axis : copy.layout.axes) {
    const int i = std::ssize(windows);
    const Schedule* loop = copy.isKeyedByLoops() ? loops[copy.layout.loops->at(i)] : nullptr;
    if (copy.layout.rings.contains(i)) {
      windows.push_back({integer(0), integer(copy.layout.rings.at(i))});
    } else if (copy.memory == Memory::Separate || copy.memory == Memory::Shared) {
      windows.push_back(windowIn(poly::boxOf(copy.region), copy.layout.keyAlong(i), counters));
    } else if (loop != nullptr && loop->isInRegisterTile()) {
      windows.push_back({integer(0), integer(loop->count)});  // With room for padding.
    } else {
      // Skewed lanes need rows of a fixed length.
      const bool shrinks = mayShrink && (loop != nullptr || i == 0);
      windows.push_back(windowOf(region.apply_range(axis.as_map()), counters, shrinks));
    }
  }
  return windows;
}

bool fitsOnStack(const Storage& storage, const Expr& size, Scalar type) {
  if (size->op != Op::Integer) return false;
  int64_t total = size->value * sizeOf(type);
  if (total > kLargestOnStack) return false;
  for (const Buffer& buffer : storage.buffers) {
    if (buffer.onStack)
      total += buffer.size->value * sizeOf(storage.arrays.at(buffer.name).element);
  }
  return total <= kMostOnStack;
}

/// A long row takes an odd number of whole cache lines, so that a column meets every cache set.
Expr paddedRow(const Expr& extent, Scalar type) {
  constexpr int64_t kMostLinesUnpadded = 8;
  const int64_t line = kLineBytes / sizeOf(type);
  if (extent->op == Op::Integer && extent->value <= kMostLinesUnpadded * line) return extent;
  const Expr pairs = floorDivide(plus(extent, line - 1), 2 * line);
  return plus(times(pairs, 2 * line), line);
}

/// Gives the array its strides, and returns its size.
Expr layOut(Array& array, const std::vector<Expr>& extents, bool padsRows) {
  Expr size = integer(1);
  for (auto extent = extents.rbegin(); extent != extents.rend(); ++extent) {
    if (padsRows && isConstant(*extent, 1)) continue;
    array.strides.insert(array.strides.begin(), size);
    const bool isRow = padsRows && array.strides.size() == 1 && extent + 1 != extents.rend();
    size = times(size, isRow ? paddedRow(*extent, array.element) : *extent);
  }
  return size;
}

/// Gives the value a variable, unless it is as cheap as one.
void nameIn(Buffer& buffer, const std::string& stem, Expr& value) {
  if (value->operands.empty()) return;
  const std::string variable = fmt::format("{}#{}{}", stem, buffer.name, buffer.strides.size());
  buffer.strides.emplace_back(variable, std::exchange(value, ir::variable(variable)));
}

/// On the stack if it fits, and else on the heap, where each thread has its own part. Returns
/// whether the number of the thread is then the first subscript.
bool allocate(Array& array, Expr size, const std::string& stem, bool perThread, Storage& storage) {
  const bool onStack = fitsOnStack(storage, size, array.element);
  if (!onStack) {
    const int64_t line = kLineBytes / sizeOf(array.element);
    size = times(floorDivide(plus(size, line), line), line);
    if (perThread) array.strides.insert(array.strides.begin(), size);
  }
  Buffer& buffer = storage.buffers.emplace_back(
      Buffer{array.name, size, perThread, onStack, stem + "_size#" + array.name});
  for (Expr& stride : array.strides) nameIn(buffer, stem + "_stride", stride);
  return perThread && !onStack;
}

/// The rows, along the first subscript, that hold these keys.
Stretch rowsHolding(const isl::map& keys, const Array& array, const std::vector<Window>& windows) {
  if (keys.is_empty()) return {};
  if (windows.empty()) return {integer(0), integer(1)};
  const isl::set rows = poly::withoutFloors(poly::keepFirst(keys.range(), 1));
  const auto offsetOf = [&](const isl::pw_aff& row) {
    return times(minus(model::toExpr(row, {}, windows[0].first), windows[0].first),
                 array.strides[0]);
  };
  return {offsetOf(poly::minimum(rows, 0)), offsetOf(poly::maximum(rows, 0).add_constant(1))};
}

/// A long row starts where a warp's load does.
void allocateOnDevice(Array& array, const Copy& copy, std::vector<Window>& windows,
                      const std::string& stem, Storage& storage) {
  constexpr int64_t kWarpBytes = 128;
  std::vector<Expr> extents = mapped(windows, &Window::extent);
  if (extents.size() > 1) {
    const int64_t unit = kWarpBytes / sizeOf(array.element);
    Expr& row = extents.back();
    row = ir::select(lessThan(row, integer(8 * unit)), row,
                     times(floorDivide(plus(row, unit - 1), unit), unit));
  }
  DeviceBuffer& buffer = storage.onDevice.emplace_back();
  buffer.name = array.name;
  buffer.size = layOut(array, extents, false);
  for (Expr& stride : array.strides) nameIn(buffer, stem + "_stride", stride);
  for (Window& window : windows) {
    if (copy.scope.depth == 0) nameIn(buffer, stem + "_first", window.first);
  }
  buffer.in = rowsHolding(copy.in, array, windows);
  buffer.out = rowsHolding(copy.out, array, windows);
}

Expr addRegisters(const std::vector<Expr>& extents, const std::vector<Expr>& subscripts,
                  Scalar type, Storage& storage) {
  Array array{.name = fmt::format("tile#{}", storage.arrays.size()), .element = type};
  storage.buffers.push_back({array.name, layOut(array, extents, false), true, true});
  storage.arrays[array.name] = array;
  return ir::element(array.name, type, subscripts);
}

/// What readers of the generated code know it by.
std::string stemOf(const Copy& copy, const Array& array) {
  if (copy.memory == Memory::Separate) return array.sourceName() + "_local";
  if (copy.memory == Memory::Shared) return array.sourceName() + "_shared";
  if (copy.memory == Memory::Device) return array.sourceName() + "_mirror";
  if (copy.isKeyedByLoops()) return array.sourceName() + "_pack";
  return array.isTemporary ? array.sourceName() : array.sourceName() + "_stage";
}

Expr valueAt(const isl::aff& axis, const std::vector<Expr>& key) {
  Linear sum;
  for (int i = 0; i < std::ssize(key); ++i) sum.add(linearize(key[i]), poly::coefficient(axis, i));
  return sum.toExpr();
}

}  // namespace

Locator addBuffer(const Plan& plan, const Copy& copy, Scalar type, Storage& storage) {
  const Names counters = countersAround(plan, copy);
  std::vector<Window> windows = windowsOf(plan, copy, counters);
  std::vector<Expr> extents = mapped(windows, &Window::extent);
  if (copy.memory == Memory::Shared || copy.slab) {
    extents =
        mapped(paddedExtentsOf(copy, sizeOf(type)), [](int64_t each) { return integer(each); });
  }

  const int64_t ways = copy.layout.ways;
  if (ways > 1) {
    const Expr each = floorDivide(plus(extents.back(), ways - 1), ways);
    extents.back() = integer(ways);
    extents.push_back(maxOf(each, integer(2)));  // An axis of one place would be dropped.
  }

  const bool isMain = copy.memory == Memory::Main;
  const std::string stem = stemOf(copy, plan.array(copy.array));
  const size_t number = storage.buffers.size() + storage.localOffsets.size() +
                        storage.onDevice.size() + storage.shared.size();
  Array array{.name = fmt::format("{}#of{}", stem, number), .element = type};
  std::vector<Expr> leading;
  if (copy.memory == Memory::Registers) {
    array.name = addRegisters(extents, {}, type, storage)->name;
  } else if (copy.memory == Memory::Separate) {
    const Expr boxSize = layOut(array, extents, false);
    array.strides.insert(array.strides.begin(), boxSize);
    leading = {boxOf(copy, counters)};
    storage.localOffsets[array.name] = copy.offset;
    if (copy.slab && windows.empty()) leading.push_back(integer(0));
  } else if (copy.memory == Memory::Shared) {
    storage.shared[array.name] = layOut(array, extents, false)->value;
  } else if (copy.memory == Memory::Device) {
    allocateOnDevice(array, copy, windows, stem, storage);
  } else {
    const auto loops = plan.around(copy.uses[0].statement, copy.scope.depth);
    const bool perThread = std::ranges::any_of(loops, &Schedule::isThreaded);
    if (allocate(array, layOut(array, extents, true), stem, perThread, storage))
      leading = {threadNumber()};
  }
  storage.arrays.try_emplace(array.name, array);

  return [=, axes = copy.layout.axes, rings = copy.layout.rings](const std::vector<Expr>& key) {
    std::vector<Expr> subscripts = leading;
    for (int i = 0; i < std::ssize(axes); ++i) {
      const Expr place = minus(valueAt(axes[i], key), windows[i].first);
      if (ways > 1 && i + 1 == std::ssize(axes)) {
        for (const Op op : {Op::Modulo, Op::FloorDivide})
          subscripts.push_back(withMultiplesOut(binary(op, place, integer(ways))));
        continue;
      }
      if (isMain && isConstant(windows[i].extent, 1)) continue;
      subscripts.push_back(rings.contains(i) ? binary(Op::Modulo, place, windows[i].extent)
                                             : place);
    }
    return simplify(ir::element(array.name, type, subscripts));
  };
}

Array addTwinOnHost(const Array& local, bool isDoubled, Storage& storage) {
  Array twin = local;
  twin.name = fmt::format("edge#of{}", local.name);
  allocate(twin, times(local.strides[0], isDoubled ? 2 : 1), "edge", /*perThread=*/false, storage);
  return storage.arrays[twin.name] = twin;
}

Expr boxOf(const Copy& copy, const Names& counters, int ahead) {
  if (!copy.isDoubled) return integer(0);
  const Expr visit = ir::variable(counters[copy.scope.depth - 1]);
  return binary(Op::Modulo, plus(visit, ahead), integer(2));
}

Expr scratchTile(const std::vector<const Nest*>& loops, Scalar type, Storage& storage) {
  std::vector<Expr> extents;
  std::vector<Expr> subscripts;
  for (const Nest* loop : loops) {
    extents.push_back(integer(loop->count));
    subscripts.push_back(ir::variable(loop->counter));
  }
  return addRegisters(extents, subscripts, type, storage);
}

}  // namespace tunectl::codegen
