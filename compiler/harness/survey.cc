#include "compiler/harness/survey.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace tunectl::harness {
namespace {

using ir::Op;

struct Interval {
  double low;
  double high;
};
using Range = std::optional<Interval>;  // Nothing where it is not known.

constexpr Interval kEither = {0, 1};

Interval exactly(auto value) { return {static_cast<double>(value), static_cast<double>(value)}; }
Interval hull(Interval a, Interval b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }
Interval truth(bool always, bool ever) { return {always ? 1.0 : 0.0, ever ? 1.0 : 0.0}; }
bool canBeTrue(const Range& range) { return !range || range->low != 0 || range->high != 0; }
bool canBeFalse(const Range& range) { return !range || (range->low <= 0 && range->high >= 0); }

template <typename Function>
Interval overCorners(Interval a, Interval b, Function f) {
  const auto [low, high] =
      std::minmax({f(a.low, b.low), f(a.low, b.high), f(a.high, b.low), f(a.high, b.high)});
  return {low, high};
}

Range combine(Op op, Interval a, Interval b) {
  const bool overlap = a.low <= b.high && b.low <= a.high;
  const bool identical = a.low == b.high && a.high == b.low;
  switch (op) {
    case Op::Add: return overCorners(a, b, std::plus());
    case Op::Subtract: return overCorners(a, b, std::minus());
    case Op::Multiply: return overCorners(a, b, std::multiplies());
    case Op::Min: return Interval{std::min(a.low, b.low), std::min(a.high, b.high)};
    case Op::Max: return Interval{std::max(a.low, b.low), std::max(a.high, b.high)};
    case Op::Divide:
    case Op::FloorDivide:
      if (b.low <= 0) return std::nullopt;
      return overCorners(a, b, [](double x, double y) { return std::floor(x / y); });
    case Op::Remainder:
    case Op::Modulo: return Interval{0, std::max(0.0, std::min(a.high, b.high - 1))};
    case Op::Less: return truth(a.high < b.low, a.low < b.high);
    case Op::LessEqual: return truth(a.high <= b.low, a.low <= b.high);
    case Op::Greater: return combine(Op::Less, b, a);
    case Op::GreaterEqual: return combine(Op::LessEqual, b, a);
    case Op::Equal: return truth(identical, overlap);
    case Op::NotEqual: return truth(!overlap, !identical);
    default: return std::nullopt;
  }
}

struct Surveyor {
  Survey& result;
  std::map<std::string, Interval> variables;
  std::map<std::string, std::vector<Range>> subscripts;

  void run(const ir::Region& region, const ir::Sizes& sizes) {
    for (const ir::Symbol& symbol : region.symbols) {
      const auto value = symbol.estimate ? ir::evaluate(symbol.estimate, sizes) : std::nullopt;
      if (value) variables[symbol.name] = exactly(*value);
    }
    visit(region.body, 1);
    for (const ir::Array& array : region.arrays) {
      if (subscripts.contains(array.name)) record(array, subscripts[array.name]);
    }
  }

  Range rangeOf(const ir::Expr& expr) const {
    if (expr->type != ir::Scalar::Index) return std::nullopt;
    const auto operand = [&](int i) { return rangeOf(expr->operands[i]); };
    switch (expr->op) {
      case Op::Integer: return exactly(expr->value);
      case Op::Variable: {
        const auto found = variables.find(expr->name);
        return found == variables.end() ? Range() : found->second;
      }
      case Op::Cast:
      case Op::Within: return operand(0);
      case Op::Negate: {
        const Range range = operand(0);
        return range ? Interval{-range->high, -range->low} : range;
      }
      case Op::Not: {
        const Range range = operand(0);
        return truth(!canBeTrue(range), canBeFalse(range));
      }
      case Op::And:
      case Op::Or: {
        const Range a = operand(0);
        const Range b = operand(1);
        return combine(expr->op == Op::And ? Op::Min : Op::Max, truth(!canBeFalse(a), canBeTrue(a)),
                       truth(!canBeFalse(b), canBeTrue(b)));
      }
      case Op::Select: {
        const Range condition = operand(0);
        if (!canBeFalse(condition)) return operand(1);
        if (!canBeTrue(condition)) return operand(2);
        const Range a = operand(1);
        const Range b = operand(2);
        return a && b ? hull(*a, *b) : Range();
      }
      default: {
        if (expr->operands.size() != 2) return std::nullopt;
        const Range a = operand(0);
        const Range b = operand(1);
        if (a && b) return combine(expr->op, *a, *b);
        return ir::isComparison(expr->op) ? kEither : Range();
      }
    }
  }

  /// The first count of steps from `first` at which the condition must be false, by bisection.
  /// Nothing if there is none.
  std::optional<double> tripsOf(const ir::Control& loop, double first) {
    constexpr double kEndless = 0x1p50;
    const auto runs = [&](double trip) {
      variables[loop.name] = exactly(first + trip * static_cast<double>(loop.step));
      return canBeTrue(rangeOf(loop.condition));
    };
    if (!runs(0)) return 0;
    double stops = 1;
    for (; runs(stops); stops *= 2) {
      if (stops > kEndless) return std::nullopt;
    }
    for (double stride = stops / 2; stride >= 1; stride /= 2) {
      if (!runs(stops - stride)) stops -= stride;
    }
    return stops;
  }

  void visitLoop(const ir::Control& loop, double times) {
    const Range start = rangeOf(loop.start);
    const double first = !start ? 0 : loop.step > 0 ? start->low : start->high;
    const auto trips = start ? tripsOf(loop, first) : std::nullopt;
    variables.erase(loop.name);
    if (trips == 0) return;
    if (trips) {
      const double last = first + (*trips - 1) * static_cast<double>(loop.step);
      variables[loop.name] = hull({first, first}, {last, last});
    }
    visit(loop.body, times * trips.value_or(1));
    variables.erase(loop.name);
  }

  void visitStatement(const ir::Control& statement, double times) {
    result.statements += times;
    ir::visitStatements(statement.code, [&](const ir::Stmt& stmt) {
      if (stmt.kind != ir::Stmt::Kind::If) return;
      const auto note = [&](const ir::Stmt& guarded) {
        if (guarded.kind == ir::Stmt::Kind::Assign) result.chances[guarded.line] = times;
      };
      ir::visitStatements(stmt.body, note);
      ir::visitStatements(stmt.otherwise, note);
    });
    ir::visitExpressions(statement.code, [&](const ir::Expr& expr) {
      if (expr->op != Op::Element) return;
      std::vector<Range>& ranges = subscripts[expr->name];
      ranges.resize(expr->operands.size());
      for (size_t i = 0; i < ranges.size(); ++i) {
        const Range range = rangeOf(expr->operands[i]);
        if (range) ranges[i] = hull(*range, ranges[i].value_or(*range));
      }
    });
  }

  void visit(const std::vector<ir::Control>& body, double times) {
    for (const ir::Control& control : body) {
      switch (control.kind) {
        case ir::Control::Kind::Loop: visitLoop(control, times); break;
        case ir::Control::Kind::Statement: visitStatement(control, times); break;
        case ir::Control::Kind::Branch: {
          const Range condition = rangeOf(control.condition);
          if (canBeTrue(condition)) visit(control.body, times);
          if (canBeFalse(condition)) visit(control.otherwise, times);
        }
      }
    }
  }

  void record(const ir::Array& array, const std::vector<Range>& ranges) {
    Survey::Array& found = result.arrays[array.name];
    found.extents.resize(std::max(found.extents.size(), ranges.size()));
    found.lowest.resize(found.extents.size());
    double touched = 1;
    double lastOffset = 0;
    bool isFlat = true;
    for (size_t i = 0; i < ranges.size(); ++i) {
      const Interval range = ranges[i].value_or(Interval{0, 0});
      const Range stride = array.strides[i] ? rangeOf(array.strides[i]) : Range();
      if (ranges[i]) found.extents[i] = std::max(found.extents[i], range.high + 1);
      found.lowest[i] = std::min(found.lowest[i], range.low);
      touched *= range.high - range.low + 1;
      isFlat = isFlat && stride;
      if (stride) lastOffset += range.high * stride->high;
    }
    if (isFlat) found.elements = std::max(found.elements, lastOffset + 1);
    found.bytes = std::max(found.bytes, touched * ir::sizeOf(array.element));
  }
};

}  // namespace

Survey survey(const ir::Kernel& kernel, const ir::Sizes& sizes) {
  Survey result;
  for (const ir::Region& region : kernel.regions) Surveyor{result}.run(region, sizes);
  for (const auto& [name, array] : result.arrays) result.bytes += array.bytes;
  return result;
}

double likelyLength(const Survey& found, const Inputs& inputs, const Buffer& elements) {
  size_t level = 0;
  for (const Buffer* outer = &elements; !inputs.buffers[outer->parent].length.empty(); ++level)
    outer = &inputs.buffers[outer->parent];
  const auto neededBy = [&](const Survey::Array& array) {
    if (!elements.ofStructs && level == 0 && array.elements > 0) return array.elements;
    if (level >= array.extents.size()) return 0.0;
    // The last subscript of a row may follow one for the offset of a field.
    return array.extents[elements.ofStructs ? level : array.extents.size() - 1];
  };
  double own = 0;
  double most = 0;
  for (const auto& [name, array] : found.arrays) {
    most = std::max(most, neededBy(array));
    if (name == elements.arrayName || (elements.ofStructs && name.starts_with(elements.arrayName)))
      own = std::max(own, neededBy(array));
  }
  return own > 0 || !elements.isLengthRead ? own : most;
}

}  // namespace tunectl::harness
