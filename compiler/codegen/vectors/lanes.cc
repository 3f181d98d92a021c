#include "compiler/codegen/vectors/lanes.h"

#include "compiler/codegen/vectors/strides.h"

namespace tunectl::codegen {
namespace {

/// Fewer lanes are gathered as cheaply as they are transposed.
constexpr size_t kSmallestSquare = 4;

/// Whether no two lanes of a square that starts here would share an element.
bool hasRowsApart(const Lanes& lanes) {
  for (size_t i = 0; i < lanes.size(); ++i) {
    for (size_t other = 0; other < i; ++other) {
      const auto gap = offsetBetween(lanes[other], lanes[i]);
      if (!gap) return false;
      const bool sameRow = std::all_of(gap->begin(), gap->end() - 1, std::logical_not());
      if (sameRow && std::abs(gap->back()) < std::ssize(lanes)) return false;
    }
  }
  return true;
}

bool areApartInRing(const Expr& a, const Expr& b) {
  if (a->op != Op::Modulo || b->op != Op::Modulo || !same(a->operands[1], b->operands[1]))
    return false;
  const Linear gap = linearize(minus(a->operands[0], b->operands[0]));
  return gap.terms.empty() && gap.constant % a->operands[1]->value != 0;
}

}  // namespace

Expr withMultiplesOut(const Expr& node) {
  if (node->op != Op::FloorDivide && node->op != Op::Modulo) return node;
  const int64_t divisor = node->operands[1]->value;
  Linear rest = linearize(node->operands[0]);
  const int64_t remainder = (rest.constant % divisor + divisor) % divisor;
  Linear whole{{}, (std::exchange(rest.constant, remainder) - remainder) / divisor};
  std::erase_if(rest.terms, [&](const auto& term) {
    if (term.second % divisor == 0) whole.terms[term.first] = term.second / divisor;
    return term.second % divisor == 0;
  });
  const Expr part = binary(node->op, rest.toExpr(), node->operands[1]);
  return node->op == Op::Modulo ? part : plus(whole.toExpr(), part);
}

Stmt storeIfChanged(const Expr& element, const Expr& now, const Expr& before) {
  const auto bitsOf = [](const Expr& value) {
    if (isInteger(value->type)) return value;
    return ir::make(
        {Op::Reinterpret, ir::integerOfSize(sizeOf(value->type), true), 1, 0, "", {value}});
  };
  return ifThen(binary(Op::NotEqual, bitsOf(now), bitsOf(before)), {assign(element, now)});
}

bool hasDenseRows(const Expr& element, const Storage& storage) {
  const auto& strides = storage.arrays.at(element->name).strides;
  return !strides.empty() && strides.back() && isConstant(strides.back(), 1);
}

Lanes inEachLane(const Expr& expr, const std::string& lane, const Expr& first, int width) {
  return mapped(indices(width), [&](int i) {
    const Expr own = substitute(expr, {{lane, plus(first, i)}});
    return simplify(rewrite(own, withMultiplesOut));
  });
}

std::optional<std::vector<int64_t>> offsetBetween(const Expr& from, const Expr& to) {
  std::vector<int64_t> offsets;
  for (size_t i = 0; i < from->operands.size(); ++i) {
    const Linear gap = linearize(minus(to->operands[i], from->operands[i]));
    if (!gap.terms.empty()) return std::nullopt;
    offsets.push_back(gap.constant);
  }
  return offsets;
}

bool mayCoincide(const Expr& a, const Expr& b) {
  if (a->name != b->name || same(a, b)) return false;
  const auto gap = a->op == Op::Element ? offsetBetween(a, b) : std::nullopt;
  if (gap) return std::ranges::all_of(*gap, std::logical_not());
  const auto differs = [&](int i) { return areApartInRing(a->operands[i], b->operands[i]); };
  return a->op != Op::Element || std::ranges::none_of(indices(a->operands.size()), differs);
}

Expr vectorAt(const Expr& element, int lanes, int offset) {
  return ir::make({Op::Element, element->type, lanes, offset, element->name, element->operands});
}

int directionOf(const Lanes& lanes, const Storage& storage) {
  if (lanes.size() < 2 || !hasDenseRows(lanes[0], storage)) return 0;
  for (const int direction : {1, -1}) {
    std::vector<int64_t> step(lanes[0]->operands.size());
    step.back() = direction;
    const auto apart = [&](const Expr& a, const Expr& b) { return offsetBetween(a, b) != step; };
    if (std::ranges::adjacent_find(lanes, apart) == lanes.end()) return direction;
  }
  return 0;
}

Lanes furtherAlong(const Lanes& lanes, int64_t count) {
  return mapped(lanes, [&](const Expr& element) {
    ir::Node node = *element;
    node.operands.back() = plus(node.operands.back(), count);
    return simplify(make(std::move(node)));
  });
}

std::pair<Expr, int64_t> placeInRow(const Expr& element) {
  const int64_t offset = linearize(element->operands.back()).constant;
  return {furtherAlong({element}, -offset)[0], offset};
}

bool movesWith(const Expr& subscript, const std::string& counter) {
  const Linear linear = linearize(subscript);
  return linear.coefficient(counter) != 0 && !linear.hides(counter);
}

std::map<Lanes, Square, LanesLess> squaresAmong(const LanesSet& accesses, const Storage& storage) {
  std::map<Lanes, Square, LanesLess> squares;
  for (const Lanes& first : accesses) {
    const size_t stride = strideOf(first, storage, /*fillsGaps=*/true);
    if (first.size() < kSmallestSquare || !hasDenseRows(first[0], storage) ||
        accesses.contains(furtherAlong(first, -1)) || (stride == 0 && !hasRowsApart(first))) {
      continue;
    }
    Square square;
    for (Lanes column = first; accesses.contains(column); column = furtherAlong(column, 1)) {
      square.push_back(column);
      if (square.size() < (stride > 0 ? stride : first.size())) continue;
      for (const Lanes& member : square) squares.emplace(member, square);
      if (stride > 0) break;  // Further columns would share its elements.
      square.clear();
    }
  }
  return squares;
}

void addPartialSquares(const LanesSet& loads, const Storage& storage,
                       std::map<Lanes, Square, LanesLess>& squares) {
  for (const Lanes& first : loads) {
    const int stride = strideOf(first, storage, /*fillsGaps=*/true);
    if (stride == 0 || !hasDenseRows(first[0], storage)) continue;
    const auto isLoaded = [&](int offset) { return loads.contains(furtherAlong(first, offset)); };
    if (std::ranges::any_of(indices(stride), [&](int back) { return isLoaded(-1 - back); }))
      continue;
    const std::vector<int> loaded = filtered(indices(stride), isLoaded);
    const Square square =
        mapped(indices(loaded.back() + 1), [&](int i) { return furtherAlong(first, i); });
    const auto isTaken = [&](const Lanes& column) { return squares.contains(column); };
    if (std::ssize(loaded) < fewestColumnsOf(stride) || std::ranges::any_of(square, isTaken))
      continue;
    for (const int offset : loaded) squares.emplace(square[offset], square);
  }
}

Lanes rowOf(const Square& square, size_t lane) {
  return mapped(square, [&](const Lanes& column) { return column[lane]; });
}

Expr laneOf(const Expr& vector, int lane) {
  return vector->lanes == 1 ? vector : ir::make({Op::Lane, vector->type, 1, lane, "", {vector}});
}

Expr compose(const Lanes& lanes) {
  if (lanes.size() == 1) return lanes[0];
  const Scalar type = lanes[0]->type == Scalar::Index ? Scalar::Long : lanes[0]->type;
  return ir::make({Op::Compose, type, static_cast<int>(lanes.size()), 0, "", lanes});
}

Expr broadcast(const Expr& scalar, int lanes) {
  return ir::make(
      {.op = Op::Broadcast, .type = scalar->type, .lanes = lanes, .operands = {scalar}});
}

Expr permutation(const Expr& a, const Expr& b, const std::vector<int>& picks) {
  ir::Node node{.op = Op::Shuffle, .type = a->type, .lanes = a->lanes, .operands = {a, b}};
  for (const int pick : picks) node.operands.push_back(integer(pick));
  return ir::make(std::move(node));
}

std::vector<Expr> transposed(std::vector<Expr> vectors,
                             const std::function<Expr(const Expr&)>& bind) {
  const int count = std::ssize(vectors);
  // Each round swaps one bit of a vector's number with that bit of a lane's.
  for (int bit = count / 2; bit >= 1; bit /= 2) {
    std::vector<int> lower;
    std::vector<int> upper;
    for (int lane = 0; lane < count; ++lane) {
      lower.push_back((lane & bit) == 0 ? lane : count + lane - bit);
      upper.push_back(lower.back() + bit);
    }
    for (int i = 0; i < count; ++i) {
      if ((i & bit) != 0) continue;
      const Expr a = vectors[i];
      const Expr b = vectors[i + bit];
      vectors[i] = bind(permutation(a, b, lower));
      vectors[i + bit] = bind(permutation(a, b, upper));
    }
  }
  return vectors;
}

}  // namespace tunectl::codegen
