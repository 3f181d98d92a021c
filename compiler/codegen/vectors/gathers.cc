#include "compiler/codegen/vectors/gathers.h"

#include "compiler/codegen/vectors/bits.h"
#include "compiler/ir/certainty.h"

namespace tunectl::codegen {
namespace {

constexpr int kWordBytes = 4;

/// Two vectors, from pairs of elements of four bytes. The pairs are so placed that no shuffle
/// leaves its 16 bytes.
std::vector<Expr> fromPairs(const Lanes& first, int offset, Registers& registers) {
  const int width = std::ssize(first);
  std::array<Lanes, 2> pairs;
  std::array<std::vector<int>, 2> picks;
  for (int lane = 0; lane < width; ++lane) {
    const int half = lane / 2 % 2;
    for (const int which : {0, 1})
      picks.at(which).push_back(half * width + 2 * static_cast<int>(pairs.at(half).size()) + which);
    pairs.at(half).push_back(reinterpret(Scalar::Double, vectorAt(first[lane], 2, offset)));
  }
  const Expr low = registers.bindOpaque(reinterpret(first[0]->type, compose(pairs[0])));
  const Expr high = registers.bindOpaque(reinterpret(first[0]->type, compose(pairs[1])));
  return {registers.bind(permutation(low, high, picks[0])),
          registers.bind(permutation(low, high, picks[1]))};
}

std::vector<Expr> fromWords(const Lanes& first, int offset, int count, Registers& registers) {
  const Scalar type = first[0]->type;
  const Expr words = registers.bindOpaque(compose(mapped(first, [&](const Expr& element) {
    const Scalar word = ir::integerOfSize(count * sizeOf(type), true);
    return cast(Scalar::UnsignedInt, reinterpret(word, vectorAt(element, count, offset)));
  })));
  return partsOf(words, type, count);
}

}  // namespace

bool changes(const Stmt& assignment, const Expr& expr) {
  return anyOf(expr, [&](const Expr& node) { return node->name == assignment.target->name; });
}

std::vector<Expr> runAround(const Expr& element, std::span<const Stmt> code, int width,
                            const Storage& storage) {
  const Array& array = storage.arrays.at(element->name);
  const int bytes = sizeOf(element->type);
  if (width < 4 || bytes > kWordBytes || (bytes < kWordBytes && !storage.isLittleEndian) ||
      array.isTemporary || !hasDenseRows(element, storage))
    return {};
  std::map<int64_t, Expr> row;
  for (const Stmt& stmt : code) {
    for (const Expr& other : ir::certainIn({stmt})) {
      if (other->op != Op::Element || other->name != element->name) continue;
      if (changes(stmt, other)) return {};
      const auto gap = offsetBetween(element, other);
      if (gap && std::all_of(gap->begin(), gap->end() - 1, std::logical_not()))
        row.emplace(gap->back(), other);
    }
    if (changes(stmt, element)) break;
  }
  if (!row.contains(0) || !same(row.at(0), element)) return {};
  int64_t place = 0;
  while (row.contains(place - 1)) --place;
  std::vector<Expr> run;
  for (; row.contains(place); ++place) run.push_back(row.at(place));
  return run.size() > 1 ? run : std::vector<Expr>();
}

std::vector<Expr> gatherRun(const Lanes& first, int64_t count, Registers& registers) {
  const int bytes = sizeOf(first[0]->type);
  const int perWord = bytes == 1 && count >= kWordBytes ? kWordBytes : 2;
  std::vector<Expr> vectors;
  while (std::ssize(vectors) < count) {
    // The last word ends with the run, and so may overlap the one before.
    const auto offset = static_cast<int>(std::min(std::ssize(vectors), count - perWord));
    vectors.resize(offset);
    extend(vectors, bytes == kWordBytes ? fromPairs(first, offset, registers)
                                        : fromWords(first, offset, perWord, registers));
  }
  return vectors;
}

}  // namespace tunectl::codegen
