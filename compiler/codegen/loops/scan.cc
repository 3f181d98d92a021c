#include "compiler/codegen/loops/scan.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/codegen/loops/outline.h"
#include "compiler/codegen/loops/steady_loop.h"
#include "compiler/codegen/nest/bounds.h"
#include "compiler/codegen/storage/buffers.h"
#include "compiler/codegen/vectors/vectorize.h"

namespace tunectl::codegen {
namespace {

using ir::Block;
using ir::Expr;
using ir::Op;

Block guarded(const Expr& condition, Block code) {
  if (code.empty() || ir::isConstant(condition, 0)) return {};
  return {ir::isConstant(condition, 1) ? ir::scope(std::move(code))
                                       : ir::ifThen(condition, std::move(code))};
}

Expr plus(const Expr& expr, int64_t constant) {
  return ir::binary(Op::Add, expr, ir::integer(constant));
}

class Scanner {
 public:
  Scanner(Storage& storage, Macros macros) : storage_(storage), macros_(macros) {}

  Block node(const Nest& nest, const isl::set& known) {
    if (nest.piece) {
      return guarded(model::toCondition(nest.piece->points().gist(known), counters_),
                     nest.piece->code);
    }
    if (nest.isOutlined) return {{.kind = ir::Stmt::Kind::Outlined, .body = children(nest, known)}};
    if (nest.counter.empty()) return children(nest, known);
    counters_.push_back(nest.counter);
    roles_.push_back(nest.role);
    Block code;
    if (const auto range = rangeOf(nest, counters_, known)) {
      code = guarded(range->condition, loop(nest, *range));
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
    for (const Nest& child : parent.children) ir::append(code, node(child, known));
    return code;
  }

  Expr named(const char* what, const Expr& value, Block& code) const {
    if (value->operands.empty()) return value;
    const std::string& counter = counters_.back();
    const size_t mark = std::min(counter.find('#'), counter.size());
    const Expr variable = ir::variable(fmt::format("{}_{}{}_{}", counter.substr(0, mark), what,
                                                   counter.substr(mark), code.size()));
    code.push_back(ir::declare(variable, value));
    return variable;
  }

  Block loop(const Nest& nest, const Range& range) {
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
      code.push_back(ir::forLoop(counter, first, last, children(nest, range.known)));
      return code;
    }
    if (ir::same(range.first, range.last)) {
      code.push_back(ir::declare(counter, range.first));
      ir::append(code, children(nest, range.known));
      return code;
    }
    if (nest.isInnermost()) {
      const auto tiles = std::find(roles_.rbegin() + 1, roles_.rend(), model::Role::Tile);
      const std::vector<Steady> states =
          findSteadyStates(nest, range.known, static_cast<int>(roles_.rend() - tiles), storage_);
      if (!states.empty()) return splitLoop(nest, range, states);
    }
    const Expr last = named("last", range.last, code);
    if (nest.isInRegisterTile()) adviseCompact(code);
    code.push_back(ir::forLoop(counter, range.first, last, children(nest, range.known)));
    return code;
  }

  Block parallelLoop(const Nest& nest, const Range& range) {
    Block body = {ir::declare(threadNumber(), ir::literal("TUNECTL_THREAD", ir::Scalar::Long))};
    ir::append(body, withStackBuffers(children(nest, range.known), storage_, true));
    Block code;
    const Expr first = named("first", range.first, code);
    const Expr last = named("last", range.last, code);
    // Tiles are few and uneven, so they are handed out one by one.
    const bool overTiles = nest.role == model::Role::Tile;
    code.push_back(ir::textLine(
        fmt::format("TUNECTL_OPENMP(for schedule({}) nowait)", overTiles ? "dynamic" : "static")));
    code.push_back(ir::forLoop(ir::variable(nest.counter), first, last, std::move(body)));
    return {asTeam(std::move(code), nest.count)};
  }

  /// A partial tile's lanes: whole vectors, then one each of half the width, a quarter, and so on.
  std::optional<Block> narrowingVectors(const Nest& nest, const Range& range) {
    const Piece& piece = *nest.children[0].piece;
    if (!isStraight(piece.code) || !suitsLanes(piece.code, nest.counter) ||
        !isContiguous(piece.code, nest.counter, storage_) ||
        !range.known.is_subset(piece.points())) {
      return std::nullopt;
    }
    const Expr lane = ir::variable(nest.counter);
    Block code = {ir::declare(lane, range.first)};
    const Expr last = named("last", range.last, code);
    for (int width = nest.width; width >= 1; width /= 2) {
      Registers registers(storage_, {});
      emitLanes(piece.code, nest.counter, lane, width, registers);
      Block body = registers.finish();
      const Expr fits = ir::binary(Op::LessEqual, plus(lane, width - 1), last);
      const ir::Stmt advance = ir::assign(lane, plus(lane, width));
      if (width == nest.width && nest.count > width) {
        adviseCompact(code);
        code.push_back(ir::whileLoop(fits, std::move(body), {advance}));
        continue;
      }
      if (width > 1) body.push_back(advance);
      code.push_back(ir::ifThen(fits, std::move(body)));
    }
    return code;
  }

  Block splitLoop(const Nest& nest, const Range& range, const std::vector<Steady>& states) {
    const Expr counter = ir::variable(nest.counter);
    const auto edge = [&](const Nest& inside, const isl::set& known) {
      return node(inside, known);
    };
    Block code;
    const Expr lowest = named("first", range.first, code);
    const Expr highest = named("last", range.last, code);
    if (range.known.is_subset(states[0].where)) {
      Block whole = steadyLoop(nest, states[0], range.known, lowest, highest, storage_, edge);
      const bool hasOwnCounter = whole.size() == 1 && whole[0].kind == ir::Stmt::Kind::For;
      if (!hasOwnCounter) whole.insert(whole.begin(), ir::declare(counter, lowest));
      ir::append(code, guarded(ir::binary(Op::LessEqual, lowest, highest), std::move(whole)));
      return code;
    }
    Block body;
    for (const Steady& steady : states) {
      const Bounds bounds = boundsOf(steady.where, counters_);
      const Expr from =
          named("from", bounds.first ? ir::binary(Op::Max, lowest, bounds.first) : lowest, code);
      const Expr until = bounds.last ? ir::binary(Op::Min, highest, bounds.last) : highest;
      const Expr to = named("to", ir::select(bounds.condition, until, plus(from, -1)), code);
      Block run = steadyLoop(nest, steady, range.known, from, to, storage_, edge);
      run.push_back(ir::assign(counter, to));
      run.push_back({ir::Stmt::Kind::Continue});
      body.push_back(ir::ifThen(ir::binary(Op::And, ir::binary(Op::Equal, counter, from),
                                           ir::binary(Op::LessEqual, from, to)),
                                std::move(run)));
    }
    ir::append(body, children(nest, range.known));
    adviseCompact(code);
    code.push_back(ir::forLoop(counter, lowest, highest, std::move(body)));
    return code;
  }

  Storage& storage_;
  Macros macros_;
  Names counters_;
  std::vector<model::Role> roles_;  ///< Of their loops.
};

}  // namespace

Block scan(const Nest& nest, const isl::set& known, Storage& storage, Macros macros) {
  return Scanner(storage, macros).node(nest, known);
}

Block withStackBuffers(Block code, const Storage& storage, bool perThreadOnly) {
  std::set<std::string> used;
  const std::function<void(const Block&)> collect = [&](const Block& block) {
    std::set<std::string> declared;
    for (const ir::Stmt& stmt : block) {
      if (stmt.kind == ir::Stmt::Kind::Declare && stmt.target->op == Op::Element &&
          !used.contains(stmt.target->name)) {
        declared.insert(stmt.target->name);
      }
      for (const Expr& expr : {stmt.target, stmt.value}) {
        if (expr) ir::visit(expr, [&](const Expr& node) { used.insert(node->name); });
      }
      collect(stmt.body);
      collect(stmt.otherwise);
    }
    for (const std::string& name : declared) used.erase(name);
  };
  collect(code);
  Block result;
  for (const Buffer& buffer : storage.buffers) {
    if (!buffer.onStack || !used.contains(buffer.name) || (perThreadOnly && !buffer.perThread))
      continue;
    const ir::Scalar type = storage.arrays.at(buffer.name).element;
    result.push_back(ir::declare(ir::element(buffer.name, type, {buffer.size}), nullptr));
  }
  ir::append(result, std::move(code));
  return result;
}

}  // namespace tunectl::codegen
