#include "compiler/codegen/cuda/thread_code.h"

#include "compiler/codegen/cuda/kernel.h"
#include "compiler/codegen/nest/bounds.h"
#include "compiler/model/device.h"

namespace tunectl::codegen {
namespace {

/// Copies of a piece. Past this, the code outgrows the instruction cache.
constexpr int64_t kMostUnrolled = 1024;
constexpr int64_t kLongestFixedLoop = 64;

Block onlyIf(const Expr& condition, Block code) {
  if (code.empty() || isConstant(condition, 0)) return {};
  return {isConstant(condition, 1) ? ir::scope(std::move(code))
                                   : ifThen(condition, std::move(code))};
}

Stmt unrolling() { return ir::textLine("#pragma unroll"); }

class ThreadCoder {
 public:
  ThreadCoder(const model::Grid& grid, Names counters)
      : grid_(grid), counters_(std::move(counters)) {}

  /// Of a body in which barriers may stand.
  Block together(const Nest& parent, const isl::set& known) {
    Block code;
    for (const Nest& child : parent.children) {
      if (child.duty == Nest::Duty::Barrier) {
        code.push_back(ir::textLine(kBarrier));
      } else {
        append(code, child.duty == Nest::Duty::FillShared ? sharedFill(child, known)
                     : child.isLockstep                   ? inLockstep(child, known)
                                                          : inVersions(child, known));
      }
    }
    return code;
  }

 private:
  /// A run of values that holds a loop's own, and is equally long each time.
  struct Fixed {
    isl::aff first;
    int64_t count;

    isl::set points() const {
      const int depth = poly::dimensions(first);
      return model::runFrom(poly::insertDimensions(first, depth, 1), count, depth);
    }
  };

  /// How a loop is written.
  enum class Manner : uint8_t {
    Edge,      ///< It keeps to its bounds, unless it is a register tile's.
    Whole,     ///< It takes its fixed run, if it has one.
    Registers  ///< The same, and it is unrolled whatever its length.
  };

  int depth() const { return static_cast<int>(counters_.size()); }

  const std::optional<Fixed>& fixedRunOf(const Nest& loop, int outer) {
    const auto [known, isNew] = fixed_.try_emplace(&loop);
    if (isNew && loop.role == Role::Jam) known->second = {poly::constant(outer, 0), loop.count};
    if (!isNew || known->second) return known->second;
    const isl::fixed_box box = poly::boxOf(poly::splitAfter(shadowOf(loop, outer + 1), outer));
    if (box.is_valid() && box.size().at(0).le(static_cast<long>(model::kMostPrivateElements)))
      known->second = {box.offset().at(0), box.size().at(0).num_si()};
    return known->second;
  }

  const Fixed* runFor(const Nest& loop, int outer, Manner manner) {
    if (manner == Manner::Edge && loop.role != Role::Jam) return nullptr;
    const std::optional<Fixed>& run = fixedRunOf(loop, outer);
    return run && (manner == Manner::Registers || run->count <= kLongestFixedLoop) ? &*run
                                                                                   : nullptr;
  }

  /// How many pieces the nest would be if it were unrolled.
  int64_t copiesIn(const Nest& nest, int outer) {
    if (nest.piece) return 1;
    const Fixed* run = runFor(nest, outer, Manner::Whole);
    if (run == nullptr) return kMostUnrolled + 1;
    int64_t copies = 0;
    for (const Nest& child : nest.children) copies += copiesIn(child, outer + 1);
    return std::min(run->count * copies, kMostUnrolled + 1);
  }

  Block inLockstep(const Nest& loop, const isl::set& known) {
    const isl::set values = forAnyThread(shadowOf(loop, depth() + 1), grid_);
    const Nest alone = nestOver(counters_, {Nest{loop.counter}}, poly::withoutFloors(values), {});
    counters_.push_back(loop.counter);
    Block code;
    if (const auto range = rangeOf(alone, counters_, forAnyThread(known, grid_))) {
      const Block body = together(loop, poly::addDimensions(known, 1).intersect(range->known));
      code = onlyIf(range->condition,
                    {forLoop(ir::variable(loop.counter), range->first, range->last, body)});
    }
    counters_.pop_back();
    return code;
  }

  /// Neighbouring threads take neighbouring elements of the array's rows.
  Block sharedFill(const Nest& nest, const isl::set& known) {
    const Piece& piece = *piecesIn({.children = {nest}})[0].piece;
    const isl::fixed_box box = poly::boxOf(poly::splitAfter(piece.points(), depth()));
    if (!box.is_valid()) throw InternalError("a shared copy has no box");
    const int rank = piece.depth() - depth();
    const auto asUnsigned = [](int64_t value) { return integer(value, Scalar::UnsignedInt); };
    const Expr round = ir::variable("round#" + piece.counters().back());
    const Expr place = ir::variable("place#" + piece.counters().back(), Scalar::UnsignedInt);
    Block body;
    isl::set inBox = poly::addDimensions(known, rank);
    int64_t volume = 1;
    for (int axis = rank; axis-- > 0;) {
      const int64_t count = box.size().at(axis).num_si();
      const isl::aff first = box.offset().at(axis);
      const Expr digit =
          binary(Op::Remainder, binary(Op::Divide, place, asUnsigned(volume)), asUnsigned(count));
      body.push_back(declare(ir::variable(piece.counters()[depth() + axis]),
                             plus(model::toExpr(first, counters_), cast(Scalar::Index, digit))));
      inBox = inBox.intersect(
          model::runFrom(poly::insertDimensions(first, depth(), rank), count, depth() + axis));
      volume *= count;
    }
    append(body,
           onlyIf(model::toCondition(piece.points().gist(inBox), piece.counters()), piece.code));
    const int threads = grid_.threadCount();
    if (volume % threads != 0) body = {ifThen(lessThan(place, asUnsigned(volume)), body)};
    body.insert(
        body.begin(),
        declare(place, plus(threadInBlock(), cast(Scalar::UnsignedInt, times(round, threads)))));
    const int64_t rounds = (volume + threads - 1) / threads;
    const Stmt loop = forLoop(round, integer(0), integer(rounds - 1), std::move(body));
    return rounds <= kLongestFixedLoop ? Block{unrolling(), loop} : Block{loop};
  }

  Block inVersions(const Nest& nest, const isl::set& known) {
    const bool movesRegisters = nest.duty == Nest::Duty::MoveRegisters;
    const Manner edge = movesRegisters ? Manner::Registers : Manner::Edge;
    const Manner whole = movesRegisters ? Manner::Registers : Manner::Whole;
    isl::set full = known;
    const bool hasFixedLoop = narrowToWholeTiles(nest, known, whole, depth(), full);
    if (!hasFixedLoop || full.is_empty()) return alone(nest, known, edge);
    if (known.is_subset(full)) return alone(nest, known, whole);
    return {ifThen(model::toCondition(full.gist(known), counters_), alone(nest, full, whole),
                   alone(nest, known, edge))};
  }

  /// To where each piece runs at every point of its loops, as far as that leaves one polyhedron.
  /// Returns whether any of the loops is fixed.
  bool narrowToWholeTiles(const Nest& nest, const isl::set& reached, Manner manner, int outer,
                          isl::set& full) {
    if (nest.piece) {
      const isl::set idle =
          poly::withoutFloors(poly::keepFirst(reached.subtract(nest.piece->points()), outer));
      const isl::set narrower = full.subtract(idle).coalesce();
      if (narrower.n_basic_set() == 1 && !narrower.is_empty()) full = narrower;
      return false;
    }
    const Fixed* run = runFor(nest, depth(), manner);
    bool isAnyFixed = run != nullptr;
    counters_.push_back(nest.counter);
    const auto range = run ? std::nullopt : rangeOf(nest, counters_, reached);
    if (run || range) {
      const isl::set inside =
          poly::addDimensions(reached, 1).intersect(run ? run->points() : range->known);
      for (const Nest& child : nest.children)
        isAnyFixed = narrowToWholeTiles(child, inside, manner, outer, full) || isAnyFixed;
    }
    counters_.pop_back();
    return isAnyFixed;
  }

  /// A nest with no barrier in it.
  Block alone(const Nest& nest, const isl::set& known, Manner manner) {
    if (nest.duty == Nest::Duty::MoveRegisters) manner = Manner::Registers;
    if (nest.piece)
      return onlyIf(model::toCondition(nest.piece->points().gist(known), counters_),
                    nest.piece->code);
    const Fixed* run = runFor(nest, depth(), manner);
    const bool unrolls = run && (manner == Manner::Registers || nest.role == Role::Jam ||
                                 copiesIn(nest, depth()) <= kMostUnrolled);
    const Expr first = run ? model::toExpr(run->first, counters_) : nullptr;
    const Expr counter = ir::variable(nest.counter);
    counters_.push_back(nest.counter);
    const auto bodyWhere = [&](const isl::set& holds, Block body) {
      const isl::set inside = poly::addDimensions(known, 1).intersect(holds);
      for (const Nest& child : nest.children) append(body, alone(child, inside, manner));
      return body;
    };
    Block code;
    if (unrolls) code.push_back(unrolling());
    if (run) {
      const Expr step = isConstant(first, 0) ? counter : ir::variable("step#" + nest.counter);
      const Block start = step == counter ? Block{} : Block{declare(counter, plus(first, step))};
      code.push_back(
          forLoop(step, integer(0), integer(run->count - 1), bodyWhere(run->points(), start)));
    } else if (const auto range = rangeOf(nest, counters_, known)) {
      code = onlyIf(range->condition,
                    {forLoop(counter, range->first, range->last, bodyWhere(range->known, {}))});
    }
    counters_.pop_back();
    return code;
  }

  const model::Grid& grid_;
  Names counters_;
  std::map<const Nest*, std::optional<Fixed>> fixed_;
};

}  // namespace

Block threadCodeOf(const Nest& parent, const model::Grid& grid, const Names& counters,
                   const isl::set& known) {
  return ThreadCoder(grid, counters).together(parent, known);
}

}  // namespace tunectl::codegen
