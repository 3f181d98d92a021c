// Translator: which short loops to unroll, so that a small local array becomes scalars.

#include "compiler/frontend/translate/translator.h"

namespace tunectl::frontend {

/// Whether its loops take it over so many elements that vectors along the rows beat scalars.
bool Translator::fillsBlock(const Expr& element) {
  constexpr int64_t kSmallestBlock = 64;
  std::map<const Nest::Loop*, int64_t> trips;
  ir::visit(element, [&](const Expr& node) {
    const Nest::Loop* loop = isIterator(node) ? nest.loopOf(node) : nullptr;
    if (loop && loop->trips) trips[loop] = symbols.presentValue(loop->trips).value_or(1);
  });
  int64_t elements = 1;
  for (const auto& [loop, count] : trips)
    elements = std::min(elements * std::clamp<int64_t>(count, 1, kSmallestBlock), kSmallestBlock);
  return trips.size() > 1 && elements == kSmallestBlock;
}

/// Asks for the loops whose iterators the expression names to be unrolled, if all of them are
/// short.
void Translator::unrollAround(const Expr& index) {
  // Under a branch on data, a loop's counter is data too.
  if (expands_ && std::ranges::any_of(index->operands, readsMemory)) {
    for (const clang::Stmt* loop : nest.irregularLoops) lessons.learn(lessons.unrolled, loop);
  }
  std::vector<const Nest::Loop*> loops;
  const bool isLong = ir::anyOf(index, [&](const Expr& node) {
    if (!isIterator(node)) return false;
    const Nest::Loop* loop = loops.emplace_back(nest.loopOf(node));
    const auto trips =
        loop && loop->source && loop->trips ? symbols.presentValue(loop->trips) : std::nullopt;
    return !trips || *trips > kMaxUnrolledTrips || loop == nest.loops.data();
  });
  if (isLong || !expands_) return;
  for (const Nest::Loop* loop : loops) lessons.learn(lessons.unrolled, loop->source);
}

void Translator::unrollAroundTables(const Expr& value) {
  const auto isData = [&](const Expr& e) {
    return e->op == Op::Element && !tables_.contains(e->name);
  };
  if (tables_.empty() || ir::anyOf(value, isData)) return;
  ir::visit(value, [&](const Expr& node) {
    if (node->op == Op::Element) unrollAround(node);
  });
}

}  // namespace tunectl::frontend
