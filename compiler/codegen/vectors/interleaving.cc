// Bytes and shorts travel in the widest words that fill a register, and are parted by shifts. A
// vector of 32 bytes is shuffled quickly only within its halves, so each half gets a stretch of
// memory of its own.

#include "compiler/codegen/vectors/interleaving.h"

#include "compiler/codegen/vectors/bits.h"

namespace tunectl::codegen {
namespace {

using Vectors = std::vector<Expr>;

constexpr int kBytesWithHalves = 32;

int bytesOf(const Expr& vector) { return vector->lanes * sizeOf(vector->type); }

/// How many neighbours travel as one word.
int elementsPerWord(Scalar type, int stride, int lanes, const Storage& storage) {
  const int mostBytes = std::min(sizeOf(Scalar::UnsignedInt), storage.registerBytes / lanes);
  int count = 1;
  while (storage.isLittleEndian && stride % (2 * count) == 0 &&
         2 * count * sizeOf(type) <= mostBytes)
    count *= 2;
  return count;
}

/// Shuffles that do the same in each group of lanes.
class Shuffler {
 public:
  Shuffler(int lanes, int group, const Binder& bind) : lanes_(lanes), group_(group), bind_(bind) {}

  /// `pick` gives a place among the groups of `a` and `b`, side by side.
  Expr within(const Expr& a, const Expr& b, const std::function<int(int)>& pick) const {
    return bind_(permutation(a, b, mapped(indices(lanes_), [&](int lane) {
                               const int place = pick(lane % group_);
                               return place / group_ * lanes_ + lane - lane % group_ +
                                      place % group_;
                             })));
  }

  /// From the order of memory to columns.
  Vectors parted(const Vectors& rows) const {
    const int stride = std::ssize(rows);
    if (stride == 1) return rows;
    if (stride % 2 == 1)
      return mapped(indices(stride), [&](int one) { return columnOf(rows, one); });
    Vectors columns(stride);
    for (const int odd : {0, 1}) {
      const Vectors some = parted(mapped(indices(stride / 2), [&](int pair) {
        return within(rows[2 * pair], rows[2 * pair + 1], [&](int i) { return 2 * i + odd; });
      }));
      for (int i = 0; i < stride / 2; ++i) columns[2 * i + odd] = some[i];
    }
    return columns;
  }

  /// And back.
  Vectors merged(const Vectors& columns) const {
    const int stride = std::ssize(columns);
    if (stride == 1) return columns;
    if (stride % 2 == 1) return rowsOfOdd(columns);
    const auto everyOther = [&](int odd) {
      return merged(mapped(indices(stride / 2), [&](int i) { return columns[2 * i + odd]; }));
    };
    const Vectors even = everyOther(0);
    const Vectors odd = everyOther(1);
    return mapped(indices(stride), [&](int row) {
      return within(even[row / 2], odd[row / 2],
                    [&](int i) { return i % 2 * group_ + (row % 2 * group_ + i) / 2; });
    });
  }

 private:
  /// The widest vectors take any lanes of two in one instruction.
  bool picksFreely(const Expr& vector) const { return bytesOf(vector) > kBytesWithHalves; }

  /// At an odd stride, a column has other places in each row. So blends unite them.
  Expr blended(const Vectors& vectors, const std::function<int(int)>& ownerOf) const {
    Expr all = vectors[0];
    for (int next = 1; next < std::ssize(vectors); ++next)
      all = within(all, vectors[next], [&](int i) { return ownerOf(i) == next ? group_ + i : i; });
    return all;
  }

  Expr columnOf(const Vectors& rows, int column) const {
    const int stride = std::ssize(rows);
    const auto picks = mapped(indices(group_), [&](int lane) {
      return Pick{(lane * stride + column) / group_, (lane * stride + column) % group_};
    });
    if (picksFreely(rows[0])) return picked(rows, picks, bind_);
    const Expr all = blended(
        rows, [&](int place) { return std::ranges::find(picks, place, &Pick::lane)->vector; });
    return within(all, all, [&](int lane) { return picks[lane].lane; });
  }

  Vectors rowsOfOdd(const Vectors& columns) const {
    const int stride = std::ssize(columns);
    const auto picks = mapped(indices(stride), [&](int row) {
      return mapped(indices(group_), [&](int place) {
        return Pick{(row * group_ + place) % stride, (row * group_ + place) / stride};
      });
    });
    if (picksFreely(columns[0]))
      return mapped(picks, [&](const auto& ofRow) { return picked(columns, ofRow, bind_); });
    const Vectors placed = mapped(indices(stride), [&](int column) {
      return within(columns[column], columns[column], [&](int place) {
        const auto holds = [&](const auto& ofRow) { return ofRow[place].vector == column; };
        return std::ranges::find_if(picks, holds)->at(place).lane;
      });
    });
    return mapped(picks, [&](const auto& ofRow) {
      return blended(placed, [&](int place) { return ofRow[place].vector; });
    });
  }

  int lanes_;
  int group_;
  const Binder& bind_;
};

/// The halves of two vectors, each given by the lane that it starts at.
Expr ofHalves(const Expr& low, int lowStart, const Expr& high, int highStart) {
  const int half = low->lanes / 2;
  return permutation(low, high, mapped(indices(low->lanes), [&](int lane) {
                       return lane < half ? lowStart + lane : half + highStart + lane;
                     }));
}

}  // namespace

std::vector<Expr> loadInterleaved(const Expr& first, int columns, int stride, int lanes,
                                  const Storage& storage, const Binder& bind) {
  const Scalar type = first->type;
  const int gap = stride - columns;
  int perWord = elementsPerWord(type, stride, lanes, storage);
  if (gap > 0 && perWord == stride) perWord /= 2;  // The last load needs room to start earlier.
  const int count = lanes * perWord;
  const int rows = stride / perWord;
  const int groups = rows > 1 && count * sizeOf(type) == kBytesWithHalves ? 2 : 1;
  const int group = count / groups;

  const auto loadAt = [&](int start) {
    if (gap == 0 || start + count < lanes * stride) return bind(vectorAt(first, count, start));
    const Expr early = bind(vectorAt(first, count, start - gap));
    return Shuffler(count, group, bind).within(early, early, [&](int place) {
      return (place + gap) % group;
    });
  };
  const Vectors inMemory = mapped(indices(rows), [&](int row) {
    Expr loaded = loadAt(row * group);
    if (groups > 1) loaded = bind(ofHalves(loaded, 0, loadAt((rows + row - 1) * group), group));
    if (perWord == 1) return loaded;
    return bind(reinterpret(ir::integerOfSize(perWord * sizeOf(type), true), loaded));
  });
  Vectors all;
  for (const Expr& words : Shuffler(lanes, lanes / groups, bind).parted(inMemory))
    extend(all, perWord == 1 ? Vectors{words} : partsOf(words, type, perWord));
  all.resize(columns);
  return all;
}

Block storeInterleaved(const Expr& first, const std::vector<Expr>& columns, const Storage& storage,
                       const Binder& bind) {
  const int lanes = columns[0]->lanes;
  const int perWord = elementsPerWord(first->type, std::ssize(columns), lanes, storage);
  const int rows = std::ssize(columns) / perWord;
  const Vectors words = mapped(indices(rows), [&](int word) {
    return bind(wordsOf(std::span(columns).subspan(static_cast<size_t>(word) * perWord, perWord)));
  });
  const bool hasHalves = rows > 1 && bytesOf(words[0]) == kBytesWithHalves;
  const int group = hasHalves ? lanes / 2 : lanes;
  const Vectors merged = Shuffler(lanes, group, bind).merged(words);
  return mapped(indices(rows), [&](int row) {
    const int low = 2 * row;
    const int high = low + 1;
    Expr value = hasHalves ? bind(ofHalves(merged[low % rows], low / rows * group,
                                           merged[high % rows], high / rows * group))
                           : merged[row];
    if (perWord > 1) value = bind(reinterpret(first->type, value));
    return assign(vectorAt(first, value->lanes, row * value->lanes), value);
  });
}

}  // namespace tunectl::codegen
