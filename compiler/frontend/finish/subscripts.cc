// Gives arrays the rows that their subscripts show, and loops over all their elements too.

#include "compiler/frontend/finish/passes.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/frontend/finish/strides.h"
#include "compiler/frontend/values/bounds.h"

namespace tunectl::frontend {
namespace {

constexpr int64_t kUnlimited = int64_t{1} << 40;

/// Whether it is the same in every access, and so tells none apart.
bool isUniform(const Level& level) {
  return std::ranges::all_of(level.parts, [&](const Subscript& part) {
    return !part.varies() && part.value == level.parts[0].value;
  });
}

Polynomial positiveInvariantsOf(const Polynomial& sum) {
  Polynomial kept;
  for (const auto& [monomial, factor] : sum.terms()) {
    if (factor > 0 && std::ranges::all_of(monomial, isInvariant))
      kept = kept + Polynomial(monomial, factor);
  }
  return kept;
}

/// Subscripts are distinct elements if they lie in any one window as wide as a row, and the best
/// starts at the lowest of them. That is not 0 with an offset, a halo, or indices that start at 1.
Expr windowStartOf(const Level& level, bool isDeclared) {
  constexpr size_t kMostOffsets = 3;
  std::vector<Polynomial> lows;
  for (const Subscript& part : level.parts) {
    const auto exact = part.lowest();
    Polynomial low = exact ? *exact : positiveInvariantsOf(withoutConstant(part.value));
    if (part.access->isGuarded) low = positiveInvariantsOf(low);
    const auto alike = std::ranges::find_if(
        lows, [&](const Polynomial& p) { return (p - low).constant().has_value(); });
    if (alike == lows.end()) {
      lows.push_back(low);
    } else if (isNegative(low - *alike)) {
      *alike = low;
    }
  }
  if (isDeclared) std::erase_if(lows, [](const Polynomial& low) { return !isNegative(low); });
  if (lows.size() > 1 &&
      std::ranges::any_of(lows, [](const Polynomial& p) { return p.constant().has_value(); })) {
    std::erase_if(lows, [](const Polynomial& low) { return low == positiveInvariantsOf(low); });
    lows.emplace_back(0);
  }
  if (lows.empty() || lows.size() > kMostOffsets) return integer(0);
  Expr start = lows[0].toExpr();
  for (const Polynomial& low : lows) start = minOf(start, low.toExpr());
  return start;
}

struct Layout {
  Family& family;
  const std::vector<Access>& accesses;
  Symbols& symbols;
  std::vector<std::vector<Expr>> subscripts;
  bool hasRows = false;  ///< Whether an outer subscript tells accesses apart.

  /// The subscripts of each access.
  std::vector<std::vector<Expr>> run() {
    subscripts.resize(accesses.size());
    family.array.strides.clear();
    for (size_t i = 0; i < family.dimensions.size(); ++i) {
      const Family::Dimension& dimension = family.dimensions[i];
      for (const auto& [condition, reason] : dimension.checks) symbols.require(condition, reason);
      if (dimension.stride) {
        addStrided(i);
        continue;
      }
      family.array.strides.emplace_back();
      for (size_t a = 0; a < accesses.size(); ++a) {
        subscripts[a].push_back(normalized(accesses[a].element->operands[i]));
      }
    }
    return std::move(subscripts);
  }

  bool isWritten() const { return std::ranges::any_of(accesses, &Access::isWrite); }

  void addStrided(size_t index) {
    const Family::Dimension& dimension = family.dimensions[index];
    const std::vector<Level> levels = levelsOf(subscriptsAt(accesses, index));
    const Expr extent = hasRows ? dimension.extent : nullptr;
    for (size_t k = 0; k < levels.size(); ++k) {
      const Level& level = levels[k];
      const Expr width = isWritten() && !isUniform(level) ? widthOf(levels, k, extent) : nullptr;
      const Expr start = width ? windowStartOf(level, extent && levels.size() == 1) : nullptr;
      if (width && k > 0) requirePlausible(levels[k - 1], level, width);
      std::vector<Expr> column;
      for (size_t a = 0; a < accesses.size(); ++a) {
        Expr subscript = level.parts[a].value.toExpr();
        if (k + 1 == levels.size()) {
          subscript = assuming(subscript, assumptionsOf(accesses[a].element->operands[index]));
        }
        if (width)
          subscript =
              ir::within(subscript, start, normalized(minus(plus(start, width), integer(1))));
        column.push_back(subscript);
      }
      add(times(level.stride.toExpr(), dimension.stride), column);
    }
    hasRows = hasRows || !std::ranges::all_of(levels, isUniform);
  }

  void add(const Expr& stride, const std::vector<Expr>& column) {
    const bool isZero =
        std::ranges::all_of(column, [](const Expr& e) { return ir::isConstant(e, 0); });
    if (isZero && family.dimensions[0].stride) return;
    // The model tests no assumption in a stride; its text does.
    if (hasAssumption(stride)) symbols.textOf(stride);
    family.array.strides.push_back(stride);
    for (size_t a = 0; a < column.size(); ++a) subscripts[a].push_back(column[a]);
  }

  /// How many values level `k` can take before it reaches the next larger stride; null for any
  /// number. Which of two unrelated strides is larger is decided at run time.
  Expr widthOf(const std::vector<Level>& levels, size_t k, const Expr& extent) const {
    const Polynomial& stride = levels[k].stride;
    const Expr own = stride.toExpr();
    std::vector<std::pair<Polynomial, Op>> others;
    for (size_t j = 0; j < levels.size(); ++j) {
      if (j == k || isUniform(levels[j]) || stride.over(levels[j].stride)) continue;
      others.emplace_back(levels[j].stride, j < k ? Op::GreaterEqual : Op::Greater);
    }
    const auto divides = [&](const Polynomial& larger) {
      return std::ranges::any_of(others, [&](const auto& other) {
        return other.first != larger && other.first.over(stride) && larger.over(other.first);
      });
    };
    Expr width = extent ? ir::binary(Op::Divide, extent, own) : nullptr;
    for (const auto& [other, isLarger] : others) {
      if (divides(other)) continue;
      const auto exact = other.over(stride);
      const Expr limit =
          exact ? exact->toExpr()
                : ir::select(ir::binary(isLarger, other.toExpr(), own),
                             ir::binary(Op::Divide, other.toExpr(), own), integer(kUnlimited));
      width = width ? minOf(width, limit) : limit;
    }
    const bool isPiecewise = width && (width->op == Op::Min || width->op == Op::Select);
    return isPiecewise ? symbols.named(width) : width;
  }

  /// A loop that stays in row 0, up to a bound of its own, probably runs over all the rows.
  void requirePlausible(const Level& rows, const Level& level, const Expr& width) const {
    std::vector<Polynomial> lengths = {withoutConstant(Polynomial(width))};
    for (size_t a = 0; a < accesses.size(); ++a) {
      const auto high = level.parts[a].highest();
      if (high && rows.parts[a].varies()) lengths.push_back(withoutConstant(*high));
    }
    for (size_t a = 0; a < accesses.size(); ++a) {
      const auto high = level.parts[a].highest();
      if (!high || high->constant() || !level.parts[a].varies() || !rows.parts[a].value.isZero())
        continue;
      if (contains(lengths, withoutConstant(*high)) || level.stride != 1) continue;
      refuse(family.firstUse,
             fmt::format("'{}' is used both by rows and as one long row",
                         shownNameOf(family.array.name)),
             "write the length of the long row as rows times columns");
    }
  }
};

std::optional<Polynomial> tripsOf(const Control& loop) {
  const bool isPlain = loop.step == 1 && Polynomial(loop.start).isZero() &&
                       loop.exitValueTo.empty() && loop.condition->op == Op::Less &&
                       ir::same(loop.condition->operands[0], ir::variable(loop.name));
  if (!isPlain || !isInvariant(loop.condition->operands[1])) return std::nullopt;
  return Polynomial(loop.condition->operands[1]);
}

/// The length of the rows that each flat loop covers.
std::map<const Control*, Polynomial> findRows(const Body& body) {
  std::map<const Control*, Polynomial> rows;
  const auto consider = [&](const Subscript& part, const Polynomial& width) {
    for (const Control* loop : part.access->loops) {
      const auto trips = tripsOf(*loop);
      const auto step = part.value.dividedBy(Polynomial::variable(loop->name)).first.constant();
      const auto length = trips && step > 0 ? width.over(*step) : std::nullopt;
      const auto count = length ? trips->over(*length) : std::nullopt;
      if (count && *count != 1 && *length != 1 && !isNegative(*count))
        rows.try_emplace(loop, *length);
    }
  };
  for (const auto& [array, accesses] : accessesIn(body)) {
    for (size_t i = 0; i < accesses[0].element->operands.size(); ++i) {
      const std::vector<Level> levels = levelsOf(subscriptsAt(accesses, i));
      for (size_t k = 1; k < levels.size(); ++k) {
        const auto width = levels[k - 1].stride.over(levels[k].stride);
        if (!width) continue;
        for (const Subscript& part : levels[k].parts) consider(part, *width);
      }
    }
  }
  return rows;
}

void nest(Control& loop, const Polynomial& length, Symbols& symbols) {
  const Expr bound = loop.condition->operands[1];
  const Expr width = length.toExpr();
  symbols.require(ir::binary(Op::Greater, width, integer(0)), "the rows are empty");
  const std::string shown = shownNameOf(loop.name);
  const Expr row = ir::variable(makeName(kIteratorSigil, "row " + loop.name, shown + "_row"));
  const Expr column = ir::variable(makeName(kIteratorSigil, "column " + loop.name, shown));
  Control inner{.kind = Control::Kind::Loop,
                .name = column->name,
                .location = loop.location,
                .start = integer(0),
                .condition = lessThan(column, width),
                .body = atIteration(loop, plus(times(row, width), column))};
  const Expr count = Polynomial(bound).over(length)->toExpr();
  loop.name = row->name;
  loop.condition = lessThan(row, assuming(count, assumptionsOf(bound)));
  loop.body = {std::move(inner)};
}

/// A product of an iterator and a symbol may stand in a subscript, but not in a bound.
bool isTestedInside(const Control& loop) {
  const auto names = [&](const Expr& expr) { return expr && ir::mentions(expr, loop.name); };
  return llvm::any_of(controlsOf(loop.body),
                      [&](const Control* inner) {
                        return names(inner->start) || names(inner->condition);
                      }) ||
         llvm::any_of(nodesOf(loop.body),
                      [&](const Expr& node) { return node->op == Op::Within && names(node); });
}

}  // namespace

void settleSubscripts(Body& body, Families& families, Symbols& symbols) {
  std::map<const Control*, std::map<Expr, std::vector<Expr>, ir::ExprLess>> settled;
  for (const auto& [name, accesses] : accessesIn(body)) {
    auto subscripts = Layout{families.at(name), accesses, symbols}.run();
    for (size_t a = 0; a < accesses.size(); ++a) {
      settled[accesses[a].statement][accesses[a].element] = std::move(subscripts[a]);
    }
  }
  replaceSubscripts(body, [&](const Control& statement, const Expr& element) {
    return settled.at(&statement).at(element);
  });
}

void nestFlatLoops(Body& body, Symbols& symbols) {
  constexpr int kMostRounds = 64;
  for (int round = 0; round < kMostRounds; ++round) {
    const auto rows = findRows(body);
    const std::vector<Control*> controls = controlsOf(body);
    const auto flat = llvm::find_if(controls, [&](const Control* control) {
      return rows.contains(control) && !isTestedInside(*control);
    });
    if (flat == controls.end()) return;
    nest(**flat, rows.at(*flat), symbols);
  }
}

}  // namespace tunectl::frontend
