#include "compiler/codegen/loops/scan.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/codegen/loops/dead_code.h"
#include "compiler/codegen/loops/overlap.h"
#include "compiler/codegen/nest/bounds.h"
#include "compiler/codegen/storage/buffers.h"
#include "compiler/codegen/vectors/vectorize.h"

namespace tunectl::codegen {
namespace {

Block guarded(const Expr& condition, Block code) {
  if (code.empty() || isConstant(condition, 0)) return {};
  return {isConstant(condition, 1) ? ir::scope(std::move(code))
                                   : ifThen(condition, std::move(code))};
}

class Scanner {
 public:
  Scanner(Storage& storage, Macros macros) : storage_(storage), macros_(macros) {}

  Block node(const Nest& nest, const isl::set& known) {
    if (nest.piece) {
      return guarded(model::toCondition(nest.piece->points().gist(known), counters_),
                     nest.piece->code);
    }
    if (nest.isOutlined) return {{.kind = Stmt::Kind::Outlined, .body = children(nest, known)}};
    if (nest.counter.empty()) return children(nest, known);
    counters_.push_back(nest.counter);
    roles_.push_back(nest.role);
    Block code;
    if (const auto range = rangeOf(nest, counters_, known)) {
      code = guarded(range->condition, loop(nest, *range, known));
    }
    if (nest.phase) {
      code.insert(code.begin(), declare(ir::variable(nest.phase->name), nest.phase->value));
      code = {ir::scope(std::move(code))};
    }
    counters_.pop_back();
    roles_.pop_back();
    return code;
  }

 private:
  /// Keeps compilers from unrolling and vectorising an edge, which would cost them time for
  /// nothing.
  void adviseCompact(Block& code) const {
    if (macros_ == Macros::Prelude) code.push_back(ir::textLine("TUNECTL_COMPACT"));
  }

  Block children(const Nest& parent, const isl::set& known) {
    Block code;
    for (const Nest& child : parent.children) append(code, node(child, known));
    return code;
  }

  Expr named(const char* what, const Expr& value, Block& code) const {
    if (value->operands.empty()) return value;
    const std::string& counter = counters_.back();
    const size_t mark = std::min(counter.find('#'), counter.size());
    const Expr variable = ir::variable(fmt::format("{}_{}{}_{}", counter.substr(0, mark), what,
                                                   counter.substr(mark), code.size()));
    code.push_back(declare(variable, value));
    return variable;
  }

  Block loop(const Nest& nest, const Range& range, const isl::set& around) {
    if (nest.isThreaded) return parallelLoop(nest, range);
    if (nest.role == Role::Lane) {
      if (auto code = narrowingVectors(nest, range)) return *code;
    }
    const Expr counter = ir::variable(nest.counter);
    Block code;
    if (!nest.directive.empty()) {
      const Expr first = named("first", range.first, code);
      const Expr last = named("last", range.last, code);
      code.push_back(ir::textLine(nest.directive));
      code.push_back(forLoop(counter, first, last, children(nest, range.known)));
      return code;
    }
    const bool runsOnce = same(range.first, range.last);
    const bool hasTile = std::ranges::any_of(nest.children, &Nest::isInRegisterTile);
    if (nest.isInnermost() && (!runsOnce || hasTile)) {
      const auto tiles = std::find(roles_.rbegin() + 1, roles_.rend(), Role::Tile);
      const std::vector<Steady> states =
          findSteadyStates(nest, range.known, static_cast<int>(roles_.rend() - tiles), storage_);
      if (!states.empty() && range.known.is_subset(states[0].where)) {
        const Expr first = named("first", range.first, code);
        const Expr last = named("last", range.last, code);
        append(code, wholeStrips(nest, range, states[0], first, last));
        return code;
      }
      if (!states.empty() && !runsOnce) {
        const auto strips =
            std::bind_front(&Scanner::wholeStrips, this, std::cref(nest), range, states[0]);
        std::optional<Stmt> overlapped = withOverlap(nest, states[0], around, storage_, strips);
        if (!overlapped) return splitLoop(nest, range, states);
        overlapped->otherwise = splitLoop(nest, range, {});
        return {*overlapped};
      }
    }
    if (runsOnce) {
      code.push_back(declare(counter, range.first));
      append(code, children(nest, range.known));
      return code;
    }
    const Expr last = named("last", range.last, code);
    if (nest.isInRegisterTile()) adviseCompact(code);
    code.push_back(forLoop(counter, range.first, last, children(nest, range.known)));
    return code;
  }

  Block parallelLoop(const Nest& nest, const Range& range) {
    Block body = {declare(threadNumber(), ir::literal("TUNECTL_THREAD", Scalar::Long))};
    append(body, withStackBuffers(children(nest, range.known), storage_, true));
    Block code;
    const Expr first = named("first", range.first, code);
    const Expr last = named("last", range.last, code);
    // Tiles are few and uneven, so they are handed out one by one.
    const bool overTiles = nest.role == Role::Tile;
    code.push_back(ir::textLine(
        fmt::format("TUNECTL_OPENMP(for schedule({}) nowait)", overTiles ? "dynamic" : "static")));
    code.push_back(forLoop(ir::variable(nest.counter), first, last, std::move(body)));
    // A function of ours, since the one that Clang would make lacks the loops' instruction set.
    const Expr threads =
        nest.count > 0 ? integer(nest.count) : ir::literal("TUNECTL_THREADS", Scalar::Int);
    return {{.kind = Stmt::Kind::Outlined, .value = threads, .body = std::move(code)}};
  }

  /// Whether the next iteration would load what this one stores, which stalls after a masked store.
  bool storesInPlace(const Block& code) const {
    const auto isRolled = [](Role role) { return role != Role::Jam && role != Role::Lane; };
    const auto loops =
        std::ranges::find_if(roles_.rbegin(), roles_.rend(), isRolled).base() - roles_.begin();
    return loops > 0 && std::ranges::any_of(code, [&](const Stmt& stmt) {
             return stmt.target->op == Op::Element && !mentions(stmt.target, counters_[loops - 1]);
           });
  }

  /// A partial tile's lanes: whole vectors, then one under a mask; or else one each of half the
  /// width, a quarter, and so on.
  std::optional<Block> narrowingVectors(const Nest& nest, const Range& range) {
    const Piece& piece = *nest.children[0].piece;
    if (!isStraight(piece.code) || !suitsLanes(piece.code, nest.counter) ||
        !isContiguous(piece.code, nest.counter, storage_) ||
        !range.known.is_subset(piece.points())) {
      return std::nullopt;
    }
    const Expr lane = ir::variable(nest.counter);
    Block code = {declare(lane, range.first)};
    const Expr last = named("last", range.last, code);
    const std::optional<Block> rest = storesInPlace(piece.code)
                                          ? std::nullopt
                                          : inFirstLanes(piece.code, nest.counter, nest.width,
                                                         plus(minus(last, lane), 1), storage_);
    for (int width = nest.width; width >= (rest ? nest.width : 1); width /= 2) {
      Registers registers(storage_, {});
      emitLanes(piece.code, nest.counter, lane, width, registers);
      Block body = registers.finish();
      const Expr fits = atMost(plus(lane, width - 1), last);
      const Stmt advance = assign(lane, plus(lane, width));
      if (width == nest.width && nest.count > width) {
        adviseCompact(code);
        code.push_back(whileLoop(fits, std::move(body), {advance}));
        continue;
      }
      if (width > 1) body.push_back(advance);
      code.push_back(ifThen(fits, std::move(body)));
    }
    if (rest) code.push_back(ifThen(atMost(lane, last), *rest));
    return code;
  }

  Block wholeStrips(const Nest& nest, const Range& range, const Steady& steady, const Expr& first,
                    const Expr& last) {
    const auto edge = std::bind_front(&Scanner::node, this);
    Block code = steadyLoop(nest, steady, range.known, first, last, storage_, edge);
    const bool hasOwnCounter = code.size() == 1 && code[0].kind == Stmt::Kind::For;
    if (!hasOwnCounter) code.insert(code.begin(), declare(ir::variable(nest.counter), first));
    return guarded(atMost(first, last), std::move(code));
  }

  Block splitLoop(const Nest& nest, const Range& range, const std::vector<Steady>& states) {
    const Expr counter = ir::variable(nest.counter);
    const auto edge = std::bind_front(&Scanner::node, this);
    Block code;
    const Expr lowest = named("first", range.first, code);
    const Expr highest = named("last", range.last, code);
    Block body;
    for (const Steady& steady : states) {
      const Bounds bounds = boundsOf(steady.where, counters_);
      const Expr from = named("from", bounds.first ? maxOf(lowest, bounds.first) : lowest, code);
      const Expr until = bounds.last ? minOf(highest, bounds.last) : highest;
      const Expr to = named("to", ir::select(bounds.condition, until, plus(from, -1)), code);
      Block run = steadyLoop(nest, steady, range.known, from, to, storage_, edge);
      run.push_back(assign(counter, to));
      run.push_back({Stmt::Kind::Continue});
      body.push_back(
          ifThen(logicalAnd(binary(Op::Equal, counter, from), atMost(from, to)), std::move(run)));
    }
    append(body, children(nest, range.known));
    adviseCompact(code);
    code.push_back(forLoop(counter, lowest, highest, std::move(body)));
    return code;
  }

  Storage& storage_;
  Macros macros_;
  Names counters_;
  std::vector<Role> roles_;  ///< Of their loops.
};

}  // namespace

Block scan(const Nest& nest, const isl::set& known, Storage& storage, Macros macros) {
  return Scanner(storage, macros).node(nest, known);
}

Block withStackBuffers(Block code, const Storage& storage, bool perThreadOnly) {
  const auto used = freeIn(code, storage);
  Block result;
  for (const Buffer& buffer : storage.buffers) {
    if (!buffer.onStack || !used.contains(buffer.name) || (perThreadOnly && !buffer.perThread))
      continue;
    const Scalar type = storage.arrays.at(buffer.name).element;
    result.push_back(declare(ir::element(buffer.name, type, {buffer.size}), nullptr));
  }
  append(result, std::move(code));
  return result;
}

}  // namespace tunectl::codegen
