#include "compiler/codegen/cuda/kernel.h"

#include <fmt/core.h>

#include <span>

#include "compiler/codegen/cuda/thread_code.h"
#include "compiler/codegen/loops/dead_code.h"
#include "compiler/codegen/loops/scan.h"
#include "compiler/codegen/nest/bounds.h"
#include "compiler/model/device.h"

namespace tunectl::codegen {
namespace {

/// The digits of a number in a mixed radix, of which the last runs fastest.
std::vector<Expr> digitsOf(Expr number, const std::vector<Expr>& radices) {
  std::vector<Expr> digits(radices.size());
  for (size_t k = radices.size(); k-- > 0;) {
    const Expr radix = cast(Scalar::UnsignedInt, radices[k]);
    digits[k] = cast(Scalar::Index, k == 0 ? number : binary(Op::Remainder, number, radix));
    number = binary(Op::Divide, number, radix);
  }
  return digits;
}

/// Blocks and threads are numbered along one dimension each, which has no limit that others have.
class KernelWriter {
 public:
  KernelWriter(const model::Grid& grid, Names counters, const isl::set& known)
      : grid_(grid), counters_(std::move(counters)), known_(known) {}

  Kernel run(const Nest& nest) {
    const Nest* inside = &nest;
    std::vector<const Nest*> spread;
    while (std::ssize(spread) < grid_.threadDepth() - grid_.scope.depth)
      spread.push_back(inside = inside->children.data());
    Kernel kernel = {.threads = grid_.threadCount(), .blocks = integer(1)};
    if (!placeBlocks(std::span(spread).first(grid_.blockLoops), kernel))
      return {.blocks = integer(0)};
    const std::vector<Expr> counts = mapped(
        grid_.threads, [](const model::Grid::Threads& along) { return integer(along.count); });
    const std::vector<Expr> digits = digitsOf(threadInBlock(), counts);
    for (int k = 0; k < std::ssize(counts); ++k) {
      const auto& [first, count] = grid_.threads[k];
      const isl::aff lowest = poly::insertDimensions(first, grid_.blockDepth(), k + 1);
      enter(*spread[grid_.blockLoops + k], plus(model::toExpr(first, counters_), digits[k]),
            model::runFrom(lowest, count, grid_.blockDepth() + k), kernel.body);
    }
    append(kernel.body, threadCodeOf(*inside, grid_, counters_, known_));
    return kernel;
  }

 private:
  void enter(const Nest& loop, const Expr& value, const isl::set& holds, Block& code) {
    code.push_back(declare(ir::variable(loop.counter), value));
    counters_.push_back(loop.counter);
    known_ = poly::addDimensions(known_, 1).intersect(holds);
  }

  /// The blocks fill a box, which the host works out. False if no block has work.
  bool placeBlocks(std::span<const Nest* const> loops, Kernel& kernel) {
    const int outer = grid_.scope.depth;
    std::vector<Range> ranges;
    std::vector<Expr> firsts;
    std::vector<Expr> counts;
    for (const Nest* loop : loops) {
      const int before = std::ssize(ranges);
      const isl::set values = poly::projectOut(shadowOf(*loop, outer + before + 1), outer, before);
      const Nest alone =
          nestOver(counters_, {Nest{loop->counter}}, poly::withoutFloors(values), {});
      const auto range = rangeOf(alone, alone.children[0].piece->counters(), known_);
      if (!range) return false;
      const auto named = [&](const char* what, const Expr& value) {
        if (value->operands.empty()) return value;
        const std::string stem = loop->counter.substr(0, loop->counter.find('#'));
        const Expr variable = ir::variable(fmt::format("{}_{}#block{}", stem, what, before));
        kernel.preparation.push_back(declare(variable, value));
        return variable;
      };
      ranges.push_back(*range);
      firsts.push_back(named("first", range->first));
      const Expr count = maxOf(simplify(plus(minus(range->last, firsts.back()), 1)), integer(0));
      counts.push_back(named("count", ir::select(range->condition, count, integer(0))));
      kernel.blocks = times(kernel.blocks, counts.back());
    }
    const std::vector<Expr> digits =
        digitsOf(ir::literal("blockIdx.x", Scalar::UnsignedInt), counts);
    for (int k = 0; k < std::ssize(loops); ++k) {
      enter(*loops[k], plus(firsts[k], digits[k]),
            poly::insertDimensions(ranges[k].known, outer, k), kernel.body);
    }
    return true;
  }

  const model::Grid& grid_;
  Names counters_;
  isl::set known_;
};

}  // namespace

NameSet arraysWrittenBy(const Block& code) {
  NameSet written;
  visitStatements(code, [&](const Stmt& stmt) {
    if (stmt.kind == Stmt::Kind::Assign && stmt.target->op == Op::Element)
      written.insert(stmt.target->name);
  });
  return written;
}

isl::set shadowOf(const Nest& nest, int counters) {
  isl::set all = poly::empty(counters);
  for (const Descent& descent : piecesIn({.children = {nest}})) {
    for (const isl::basic_set& shadow : descent.piece->shadows(counters)) all = all.unite(shadow);
  }
  return all.coalesce();
}

Kernel kernelOf(const Nest& nest, const std::string& name, const Names& counters,
                const isl::set& known, const Storage& storage) {
  Kernel kernel = KernelWriter(*nest.grid, counters, known).run(nest);
  kernel.name = name;
  kernel.body = removeDeadCode(withStackBuffers(std::move(kernel.body), storage, false));
  kernel.written = arraysWrittenBy(kernel.body);
  kernel.hasBarriers =
      hasStatement(kernel.body, [](const Stmt& stmt) { return stmt.text == kBarrier; });
  for (const auto& [variable, type] : freeIn(kernel.body, storage)) {
    if (!storage.shared.contains(variable))
      kernel.parameters.push_back(ir::variable(variable, type));
  }
  return kernel;
}

}  // namespace tunectl::codegen
