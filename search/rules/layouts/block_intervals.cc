// Needs a table whose cells each fold, in any order, terms of a cell in their row and one in their
// column, as the best way to split an interval does. For a block of cells, most terms lie in blocks
// that are finished, and form a product.

#include "compiler/ir/linear.h"
#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// Terms within a block of columns wait for each other, so it holds just a register tile.
constexpr int64_t kColumnsInBlock = 16;
/// Each packed row of the product serves so many, and half as many terms run a row at a time.
constexpr int64_t kRowsInBlock = 96;
constexpr int64_t kLeastBlocks = 12;  ///< In a table with fewer, they get half as many rows.

/// An access's row and column, each as a sum of the statement's iterators.
struct Cell {
  ir::Linear row;
  ir::Linear column;
};

Cell cellOf(const Access& access) {
  const auto& subscripts = access.element->operands;
  return {linearize(simplify(subscripts.end()[-2])), linearize(simplify(subscripts.back()))};
}

struct Operands {
  Cell target;
  Cell inRow;
  Cell inColumn;
};

std::optional<Operands> operandsOf(const Statement& statement) {
  constexpr int kLeastDepth = 3;
  const auto isTarget = [](const Access& one) {
    return one.isWrite && one.fold && one.rank() >= 2;
  };
  const auto target = std::ranges::find_if(statement.accesses, isTarget);
  if (statement.depth() < kLeastDepth || target == statement.accesses.end()) return std::nullopt;
  const std::string& term = statement.iterators.back();
  std::optional<Cell> inRow;
  std::optional<Cell> inColumn;
  for (const Access& read : statement.accesses) {
    if (read.isWrite || read.array() != target->array() || !read.isRegular) continue;
    const Cell cell = cellOf(read);
    const bool movesDown = cell.row.coefficient(term) != 0;
    if (movesDown != (cell.column.coefficient(term) != 0)) (movesDown ? inColumn : inRow) = cell;
  }
  if (!inRow || !inColumn || mentions(target->element, term)) return std::nullopt;
  return Operands{cellOf(*target), *inRow, *inColumn};
}

/// Makes a loop over lengths count the other end of its intervals.
void countByEnds(Draft& draft, int index, const Cell& target) {
  const Names iterators = draft.statement(index).iterators;
  const std::string& outer = iterators.end()[-3];
  const std::string& inner = iterators.end()[-2];
  for (const ir::Linear& end : {target.row, target.column}) {
    const int64_t sign = end.coefficient(outer) * end.coefficient(inner);
    if (sign != 0)
      draft.offer({transform::Recount{{draft.nameOf(index), outer}, {{{sign, inner}}}}});
  }
}

std::optional<std::string> loneIteratorOf(const ir::Linear& subscript, const Statement& statement) {
  const Names own = filtered(statement.iterators, [&](const std::string& iterator) {
    return subscript.coefficient(iterator) != 0;
  });
  if (own.size() != 1 || std::abs(subscript.coefficient(own[0])) != 1 ||
      indexOf(statement.iterators, own[0]) < statement.depth() - 3)
    return std::nullopt;
  return own[0];
}

/// Cuts off the terms whose operand was written in another block along one side. Returns them.
std::optional<int> cutAtBlock(Draft& draft, int index, const std::string& iterator, int64_t size,
                              const ir::Linear& target, ir::Linear operand) {
  // Where the operand was written, counted from the start of the block.
  operand.add(target, -1);
  ir::Linear place = linearize(ir::variable(iterator));
  place.add(operand, target.coefficient(iterator));
  const Statement whole = draft.statement(index);
  const int loop = indexOf(whole.iterators, iterator);
  place.add(linearize(ir::variable(whole.iterators[loop - 1])), -size);
  for (const int64_t edge : {int64_t{0}, size}) {
    // Odd, so that no instance lies on the cut.
    transform::Sum sum{.constant = 2 * (place.constant - edge) + 1};
    for (const auto& [term, factor] : place.terms) sum.terms.push_back({2 * factor, term->name});
    if (draft.tryApply({transform::Split{whole.name, sum}}))
      return edge == 0 ? index : static_cast<int>(draft.scop().statements.size()) - 1;
  }
  return std::nullopt;
}

bool blockTable(Draft& draft, int index) {
  countByEnds(draft, index, operandsOf(draft.statement(index)).value().target);
  const Statement fold = draft.statement(index);
  const Operands operands = operandsOf(fold).value();
  const auto row = loneIteratorOf(operands.target.row, fold);
  const auto column = loneIteratorOf(operands.target.column, fold);
  if (!row || !column || row == column) return false;
  const int64_t extent = draft.extentOf({index, *row});
  const int64_t rows = extent < kLeastBlocks * kRowsInBlock ? kRowsInBlock / 2 : kRowsInBlock;
  if (extent < 4 * rows ||
      !draft.tryApply({transform::CountBlocks{{fold.name, *row}, rows},
                       transform::CountBlocks{{fold.name, *column}, kColumnsInBlock}}))
    return false;

  const auto left = cutAtBlock(draft, index, *column, kColumnsInBlock, operands.target.column,
                               operands.inRow.column);
  const auto clear =
      left ? cutAtBlock(draft, *left, *row, rows, operands.target.row, operands.inColumn.row)
           : std::nullopt;
  if (!clear) return false;

  const Names& iterators = draft.statement(index).iterators;
  const auto blocksOf = [&](const std::string& iterator) {
    return iterators[indexOf(iterators, iterator) - 1];
  };
  const Loop outermost = {index, iterators[fold.depth() - 3]};
  const Loop innerBlocks = {index, blocksOf(*column)};
  const transform::Permute order{fold.name, {blocksOf(*row), innerBlocks.name, *row, *column}};
  // What starts or ends a row has no block of columns.
  distributeLoop(draft, outermost);
  if (!draft.tryApply({order}, draft.statementsIn(outermost))) return false;
  distributeInside(draft, innerBlocks, draft.statementsIn(innerBlocks));

  // Counted downwards, a block starts one past a multiple of its size.
  for (const std::string& iterator : {*row, *column}) {
    const Schedule& loop = draft.node({*clear, iterator});
    if (loop.rows.size() > 1) return false;
    const int place = indexOf(draft.statement(*clear).iterators, iterator);
    if (poly::coefficient(loop.rows.at(*clear).value, place) < 0)
      draft.apply(transform::Shift{draft.nameOf(*clear), {{iterator, -1}}});
  }
  return true;
}

}  // namespace

bool blockIntervals(Draft& draft) {
  // Rewrites start the order afresh, so only one table can be blocked.
  const std::vector<int> folds = filtered(draft.statementsIn(kRoot), [&](int index) {
    return operandsOf(draft.statement(index)).has_value();
  });
  return folds.size() == 1 && blockTable(draft, folds[0]);
}

}  // namespace tunectl::search
