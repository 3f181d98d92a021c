// Needs a loop in which each iteration updates a whole matrix from one row or column of it, on both
// sides of that pivot. The rows and columns of a block of pivots go first, in their own order, and
// leave copies of what the rest reads of them. The rest is then a product with those copies.

#include "compiler/transform/operands.h"
#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// The matrix is streamed once for so many pivots. The share that runs in its own order grows too.
constexpr int64_t kPivotsInBlock = 32;

bool isIterator(const Expr& subscript, const Statement& statement, int loop) {
  return loop < statement.depth() &&
         same(simplify(subscript), ir::variable(statement.iterators[loop]));
}

/// The statement's loops that write all along a subscript, which the nest also reads at the pivot.
Names loopsThroughPivots(const Draft& draft, const Loop& nest) {
  const Statement& update = draft.statement(nest.statement);
  Names loops;
  for (int loop = 1; loop < update.depth(); ++loop) {
    for (const Access& write : filtered(update.accesses, &Access::isWrite)) {
      const int along = indexOf(write.element->operands, true,
                                [&](const Expr& at) { return isIterator(at, update, loop); });
      const auto readsPivot = [&](const model::Use& use) {
        return !use.access.isWrite &&
               isIterator(use.access.element->operands[along], draft.statement(use.statement), 0);
      };
      if (along < write.rank() && !contains(loops, update.iterators[loop]) &&
          std::ranges::any_of(usesOf(draft.scop(), draft.statementsIn(nest), write.array()),
                              readsPivot))
        loops.push_back(update.iterators[loop]);
    }
  }
  return loops;
}

/// Whether some instance has that iterator within the block of its pivot.
bool meetsBlock(const Statement& statement, const std::string& iterator) {
  const isl::aff first = poly::variable(statement.depth(), 0).scale(kPivotsInBlock);
  return !statement.domain.is_disjoint(
      model::runFrom(first, kPivotsInBlock, indexOf(statement.iterators, iterator)));
}

/// Before the block, within it, and after it. Returns all the parts.
std::vector<int> cutAroundBlock(Draft& draft, std::vector<int> parts, const std::string& iterator) {
  for (const int64_t edge : {int64_t{0}, kPivotsInBlock}) {
    for (const int part : std::vector(parts)) {
      // Odd, so that no instance lies on the cut.
      const transform::Sum sum = {
          {{2, iterator}, {-2 * kPivotsInBlock, draft.statement(part).iterators[0]}}, 1 - 2 * edge};
      if (draft.tryApply({transform::Split{draft.nameOf(part), sum}}))
        parts.push_back(static_cast<int>(draft.scop().statements.size()) - 1);
    }
  }
  return parts;
}

void copyPivots(Draft& draft, int part, const NameSet& written) {
  const Names iterators = draft.statement(part).iterators;
  for (const auto& [name, read] : transform::numberedReads(draft.scop(), part)) {
    const auto still = std::ranges::find_if(
        iterators.begin() + 2, iterators.end(),
        [&, &element = read.element](const std::string& one) { return !mentions(element, one); });
    if (written.contains(read.array()) && still != iterators.end())
      draft.offer({transform::Hoist{name, {draft.nameOf(part), *still}}});
  }
}

/// Returns the parts that lie clear of the block.
std::vector<int> rewrite(Draft& draft, const Loop& nest) {
  constexpr int kLeastDepth = 3;
  if (draft.statement(nest.statement).depth() < kLeastDepth) return {};
  const Names loops = loopsThroughPivots(draft, nest);
  if (loops.empty() || draft.extentOf(nest) < 4 * kPivotsInBlock) return {};
  NameSet written;
  for (const Motion& motion : motionsOf(draft, draft.statementsIn(nest))) {
    if (motion.access->isWrite && !draft.scop().array(motion.access->array()).isTemporary)
      written.insert(motion.access->array());
  }
  draft.offer({transform::Narrow{draft.nameOf(nest.statement)}});
  draft.apply(transform::CountBlocks{draft.nameOf(nest), kPivotsInBlock});
  std::vector<int> parts = {nest.statement};
  for (const std::string& loop : loops) parts = cutAroundBlock(draft, parts, loop);
  std::erase_if(parts, [&](int part) {
    return std::ranges::any_of(
        loops, [&](const std::string& loop) { return meetsBlock(draft.statement(part), loop); });
  });
  if (parts.size() < 2) return {};  // What lies on one side only is a band, and can be tiled.
  for (const int part : parts) copyPivots(draft, part, written);
  return parts;
}

}  // namespace

bool blockPivots(Draft& draft) {
  std::vector<int> clear;
  for (const Loop& nest : draft.loopsInside(kRoot)) {
    Draft attempt = draft;
    const std::vector<int> own = rewrite(attempt, nest);
    if (own.empty()) continue;
    draft = std::move(attempt);
    extend(clear, own);
  }
  // Rewrites start the order afresh, so they all come first.
  for (const Loop& blocks : draft.loopsInside(kRoot)) {
    const std::vector<int> inside = draft.statementsIn(blocks);
    if (std::ranges::find_first_of(inside, clear) != inside.end())
      distributeInside(draft, blocks, inside);
  }
  const auto hasOwnPivotLoop = [&](int part) { return draft.around(part)[1]->rows.size() == 1; };
  return !clear.empty() && std::ranges::all_of(clear, hasOwnPivotLoop);
}

}  // namespace tunectl::search
