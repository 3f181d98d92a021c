#include "compiler/codegen/vectors/strides.h"

namespace tunectl::codegen {
namespace {

struct Pick {
  int vector;
  int lane;
};

/// Takes in one vector after another.
Expr picked(const std::vector<Expr>& vectors, const std::vector<Pick>& picks, const Binder& bind) {
  const int count = std::ssize(picks);
  Expr result = vectors[0];
  for (int next = 1; next < std::ssize(vectors); ++next) {
    const std::vector<int> lanes = mapped(indices(count), [&](int lane) {
      const auto [vector, from] = picks[lane];
      return vector == next ? count + from : next == 1 && vector == 0 ? from : lane;
    });
    result = bind(permutation(result, vectors[next], lanes));
  }
  return result;
}

}  // namespace

int strideOf(const Lanes& lanes, const Storage& storage) {
  if (lanes.size() < 2) return 0;
  const auto step = offsetBetween(lanes[0], lanes[1]);
  const auto differs = [&](const Expr& a, const Expr& b) { return offsetBetween(a, b) != step; };
  if (!step || std::ranges::adjacent_find(lanes, differs) != lanes.end()) return 0;
  const std::vector<Expr>& strides = storage.arrays.at(lanes[0]->name).strides;
  int64_t elements = 0;
  for (size_t i = 0; i < step->size(); ++i) {
    if ((*step)[i] == 0) continue;
    if (!strides[i] || strides[i]->op != Op::Integer) return 0;
    elements += (*step)[i] * strides[i]->value;
  }
  return suitsShuffles(elements, std::ssize(lanes)) ? static_cast<int>(elements) : 0;
}

Expr loadStrided(const Lanes& lanes, int stride, const Binder& bind) {
  const int count = std::ssize(lanes);
  const int lastStart = (count - 1) * (stride - 1);
  const auto startOf = [&](int vector) { return std::min(vector * count, lastStart); };
  const auto vectors = mapped(indices(stride), [&](int vector) {
    return bind(vectorAt(lanes[0], count, startOf(vector)));
  });
  const auto picks = mapped(indices(count), [&](int lane) {
    const int vector = lane * stride / count;
    return Pick{vector, lane * stride - startOf(vector)};
  });
  return picked(vectors, picks, bind);
}

Block storeInterleaved(const Expr& first, const std::vector<Expr>& columns, const Binder& bind) {
  const int stride = std::ssize(columns);
  const int count = columns[0]->lanes;
  return mapped(indices(stride), [&](int vector) {
    const auto picks = mapped(indices(count), [&](int lane) {
      const int place = vector * count + lane;
      return Pick{place % stride, place / stride};
    });
    return assign(vectorAt(first, count, vector * count), picked(columns, picks, bind));
  });
}

}  // namespace tunectl::codegen
