#include "compiler/codegen/vectors/strides.h"

#include "compiler/codegen/vectors/bits.h"
#include "compiler/codegen/vectors/masks.h"

namespace tunectl::codegen {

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

int strideOf(const Lanes& lanes, const Storage& storage, bool fillsGaps) {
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
  return suitsShuffles(elements, std::ssize(lanes), fillsGaps) ? static_cast<int>(elements) : 0;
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

Block storeStrided(const Lanes& lanes, int stride, const Expr& value, const Binder& bind) {
  const int count = std::ssize(lanes);
  const Scalar bits = ir::integerOfSize(sizeOf(value->type), false);
  return mapped(indices(stride), [&](int vector) {
    const int start = std::min(vector * count, (count - 1) * (stride - 1));
    const auto picks = mapped(indices(count), [&](int place) { return (start + place) / stride; });
    const auto mask = mapped(indices(count), [&](int place) {
      const bool isOwn = (start + place) % stride == 0 && start + place >= vector * count;
      return integer(isOwn ? -1 : 0, bits);
    });
    return ir::invocation(kMaskedStore, {vectorAt(lanes[0], count, start),
                                         bind(permutation(value, value, picks)), compose(mask)});
  });
}

Expr loadDoubled(const Lanes& lanes, const Storage& storage, const Binder& bind) {
  const int count = std::ssize(lanes);
  const Scalar type = lanes[0]->type;
  if (count < 8 || sizeOf(type) > 4 || !hasDenseRows(lanes[0], storage)) return nullptr;
  const int phase = same(lanes[0], lanes[1]) ? 0 : 1;
  std::vector<int64_t> offset(lanes[0]->operands.size());
  for (int lane = 0; lane < count; ++lane) {
    offset.back() = (lane + phase) / 2;
    if (offsetBetween(lanes[0], lanes[lane]) != offset) return nullptr;
  }
  const auto doubledFrom = [&](int first) {
    const Expr half = vectorAt(lanes[0], count / 2, first);
    const Expr wide = bind(cast(ir::integerOfSize(2 * sizeOf(type), true),
                                bind(reinterpret(ir::integerOfSize(sizeOf(type), true), half))));
    const Expr bits = broadcast(integer(int64_t{8} * sizeOf(type), wide->type), wide->lanes);
    return bind(reinterpret(type, binary(Op::BitOr, wide, binary(Op::ShiftLeft, wide, bits))));
  };
  const Expr even = doubledFrom(0);
  if (phase == 0) return even;
  return permutation(even, doubledFrom(1), mapped(indices(count), [&](int lane) {
                       return lane % 2 == 0 ? lane : count + lane;
                     }));
}

}  // namespace tunectl::codegen
