// best = 0; for c < k { if (...) best = c }  count[best]++  ->  best lies between 0 and k - 1

#include "compiler/frontend/finish/passes.h"

#include "compiler/frontend/finish/strides.h"

namespace tunectl::frontend {
namespace {

struct Range {
  Expr least;
  Expr most;
};

using Ranges = std::map<std::string, Range>;

/// Of a number, an iterator, or a scalar whose range is known.
std::optional<Range> rangeOf(const Expr& value, const Access& store, const Ranges& known) {
  if (value->op == Op::Integer) return Range{integer(value->value), integer(value->value)};
  if (value->op == Op::Element && known.contains(value->name)) return known.at(value->name);
  if (value->op != Op::Cast || !isIterator(value->operands[0])) return std::nullopt;
  const Subscript iterator = {Polynomial(value->operands[0]), &store};
  const auto low = iterator.lowest();
  const auto high = iterator.highest();
  return low && high ? std::optional(Range{low->toExpr(), high->toExpr()}) : std::nullopt;
}

/// Nothing unless some value comes from an inner loop or another such scalar, since the model
/// follows a choice among a few subscripts by itself.
std::optional<Range> rangeOf(const std::vector<Access>& accesses, const Ranges& known) {
  std::optional<Range> all;
  bool isBounded = true;
  bool isSought = false;
  for (const Access& store : filtered(accesses, &Access::isWrite)) {
    ir::visitStatements(store.statement->code, [&](const ir::Stmt& stmt) {
      if (!isBounded || !stmt.target || !ir::same(stmt.target, store.element)) return;
      const std::optional<Range> own = rangeOf(stmt.value, store, known);
      isBounded = own.has_value();
      if (!own) return;
      const auto isOutside = [&](const Access& other) {
        return !contains(other.loops, store.loops.back());
      };
      isSought = isSought || stmt.value->op == Op::Element ||
                 (stmt.value->op == Op::Cast && std::ranges::any_of(accesses, isOutside));
      all = all ? Range{minOf(all->least, own->least), maxOf(all->most, own->most)} : *own;
    });
  }
  return isBounded && isSought ? all : std::nullopt;
}

}  // namespace

void boundChosenSubscripts(Body& body, const Families& families) {
  auto scalars = accessesIn(body);
  std::erase_if(scalars, [&](const auto& entry) {
    const Family& family = families.at(entry.first);
    return !family.array.isTemporary || !family.dimensions.empty() ||
           !contains(std::array{Scalar::Int, Scalar::Long, Scalar::LongLong}, family.array.element);
  });
  Ranges ranges;
  for (size_t known = SIZE_MAX; std::exchange(known, ranges.size()) != ranges.size();) {
    for (const auto& [name, accesses] : scalars) {
      if (const std::optional<Range> range = rangeOf(accesses, ranges))
        ranges.emplace(name, *range);
    }
  }
  if (ranges.empty()) return;
  replaceNodes(body, [&](const Expr& node) {
    const bool isChosen = node->op == Op::Cast && node->type == Scalar::Index &&
                          node->operands[0]->op == Op::Element &&
                          ranges.contains(node->operands[0]->name);
    if (!isChosen) return node;
    const Range& range = ranges.at(node->operands[0]->name);
    return knownBetween(node, range.least, range.most);
  });
}

}  // namespace tunectl::frontend
