#include "compiler/frontend/finish/strides.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "compiler/frontend/values/bounds.h"

namespace tunectl::frontend {
namespace {

using Monomial = Polynomial::Monomial;

/// A smaller constant is the size of a pixel or a vector rather than of a row.
constexpr int64_t kShortestRow = 16;

/// Each product of varying atoms, the empty one too, with the invariant that multiplies it.
std::map<Monomial, Polynomial, Polynomial::Order> coefficientsOf(const Polynomial& sum) {
  std::map<Monomial, Polynomial, Polynomial::Order> coefficients;
  for (const auto& [monomial, factor] : sum.terms()) {
    Monomial scale;
    Monomial varying;
    for (const Expr& atom : monomial) (isInvariant(atom) ? scale : varying).push_back(atom);
    coefficients[varying] = coefficients[varying] + Polynomial(scale, factor);
  }
  return coefficients;
}

std::optional<Polynomial> extremeOf(const Subscript& subscript, bool highest) {
  Polynomial value = subscript.value;
  for (const Control* loop : subscript.access->loops | std::views::reverse) {
    const auto [factor, rest] = value.dividedBy(Polynomial::variable(loop->name));
    if (factor.isZero()) continue;
    if (!factor.constant()) return std::nullopt;
    const bool rises = (*factor.constant() > 0) == (loop->step > 0);
    const auto end = rises == highest ? farBoundOf(*loop) : Polynomial(loop->start);
    if (!end) return std::nullopt;
    value = rest + factor * *end;
  }
  return isInvariant(value.toExpr()) ? std::optional(value) : std::nullopt;
}

int64_t contentOf(const Polynomial& polynomial) {
  int64_t content = 0;
  for (const auto& [monomial, factor] : polynomial.terms()) content = std::gcd(content, factor);
  return polynomial.terms().begin()->second < 0 ? -content : content;
}

/// A multiple of `shape` that multiplies something varying.
struct Candidate {
  Polynomial shape;
  int64_t content = 0;
  int votes = 0;
  size_t depth = SIZE_MAX;  ///< Of the outermost loop that steps by it.
};

size_t depthOf(const Expr& atom, const Access& access) {
  const auto isNamed = [&](const Control* loop) { return ir::mentions(atom, loop->name); };
  return std::ranges::find_if(access.loops, isNamed) - access.loops.begin();
}

std::vector<Candidate> candidatesOf(const std::vector<Subscript>& subscripts) {
  std::vector<Candidate> candidates;
  for (const Subscript& subscript : subscripts) {
    const auto coefficients = coefficientsOf(subscript.value);
    // Alone, `i * (n + 1)` is more likely a diagonal than a padded row.
    const bool hasColumn = std::ranges::any_of(coefficients, [](const auto& entry) {
      return !entry.first.empty() && entry.second.constant();
    });
    for (const auto& [varying, coefficient] : coefficients) {
      if (varying.size() != 1 || coefficient.constant()) continue;
      const int64_t content = contentOf(coefficient);
      const Polynomial shape = *coefficient.over(content);
      auto known = std::ranges::find(candidates, shape, &Candidate::shape);
      if (known == candidates.end()) known = candidates.insert(known, {shape});
      known->content = std::gcd(known->content, content);
      known->votes += hasColumn ? 1 : 0;
      known->depth = std::min(known->depth, depthOf(varying[0], *subscript.access));
    }
  }
  return candidates;
}

/// One for each leading term.
std::vector<Candidate> bestOf(std::vector<Candidate> candidates) {
  const auto leading = [](const Candidate& c) { return c.shape.terms().begin()->first; };
  std::ranges::sort(candidates, {}, [](const Candidate& c) {
    return std::tuple(-c.shape.degree(), -c.votes, c.shape.terms().size(), c.depth);
  });
  std::set<Monomial, Polynomial::Order> seen;
  std::erase_if(candidates, [&](const Candidate& c) { return !seen.insert(leading(c)).second; });
  std::ranges::sort(candidates, {},
                    [](const Candidate& c) { return std::pair(-c.shape.degree(), c.depth); });
  return candidates;
}

std::vector<Level> split(std::vector<Subscript> rest, const std::vector<Polynomial>& strides) {
  std::vector<Level> levels;
  for (const Polynomial& stride : strides) {
    Level& level = levels.emplace_back(Level{stride, rest});
    for (size_t i = 0; i < rest.size(); ++i) {
      std::tie(level.parts[i].value, rest[i].value) = rest[i].value.dividedBy(stride);
    }
  }
  levels.push_back({1, std::move(rest)});
  return levels;
}

/// Where the part lies, in rows of a constant width.
int64_t rowOf(const Subscript& part, int64_t width) {
  const auto low = part.lowest().value_or(part.value).constant();
  const auto high = part.highest().value_or(part.value).constant();
  const int64_t centre =
      low && high ? std::midpoint(*low, *high) : part.value.coefficientOf({}) + width / 2;
  return centre / width - (centre % width < 0 ? 1 : 0);
}

/// Division takes `i * n + n - 1` for the element before row i + 1.
bool liesInPreviousRow(const Subscript& part, const Polynomial& halo) {
  const auto high = part.highest();
  if (high) return isNegative(*high) && (part.varies() || isNegative(*high - halo));
  return isNegative(part.value);
}

void carry(Level& inner, Level& outer) {
  const auto width = outer.stride.over(inner.stride);
  if (!width) return;
  Polynomial halo;  // How far rows reach before their start.
  for (const Subscript& part : inner.parts) {
    const auto low = part.lowest();
    const bool straddles =
        low && !part.access->isGuarded && !isNegative(part.highest().value_or(0));
    if (straddles && isNegative(*low - halo)) halo = *low;
  }
  for (size_t i = 0; i < inner.parts.size(); ++i) {
    const Subscript& part = inner.parts[i];
    const int64_t rows = width->constant() ? rowOf(part, *width->constant())
                                           : -static_cast<int>(liesInPreviousRow(part, halo));
    inner.parts[i].value = part.value - *width * rows;
    outer.parts[i].value = outer.parts[i].value + rows;
  }
}

std::vector<Level> levelsWith(const std::vector<Subscript>& subscripts,
                              const std::vector<Polynomial>& strides) {
  std::vector<Level> levels = split(subscripts, strides);
  for (size_t i = levels.size(); i-- > 1;) carry(levels[i], levels[i - 1]);
  return levels;
}

/// Whether `judge` holds for how much room each part leaves in its row; nothing where unknown.
bool everyPart(
    const std::vector<Level>& levels,
    const std::function<bool(const std::optional<Polynomial>&, const Subscript&)>& judge) {
  for (size_t k = 1; k < levels.size(); ++k) {
    const auto width = levels[k - 1].stride.over(levels[k].stride);
    for (size_t i = 0; i < levels[k].parts.size(); ++i) {
      const auto low = levels[k].parts[i].lowest();
      const auto high = levels[k].parts[i].highest();
      const auto room =
          width && low && high ? std::optional(*width - 1 - (*high - *low)) : std::nullopt;
      if (!judge(room, levels[k - 1].parts[i])) return false;
    }
  }
  return true;
}

std::vector<Polynomial> constantStridesOf(const std::vector<Subscript>& subscripts) {
  std::set<int64_t> factors;
  for (const Subscript& subscript : subscripts) {
    for (const auto& [varying, coefficient] : coefficientsOf(subscript.value)) {
      if (varying.size() == 1) factors.insert(std::abs(coefficient.constant().value_or(1)));
    }
  }
  std::vector<Polynomial> strides;
  int64_t inner = 1;
  for (const int64_t factor : factors | std::views::drop(1)) {
    if (factor % inner != 0 || factor / inner < (inner == 1 ? kShortestRow : 3)) continue;
    strides.insert(strides.begin(), inner = factor);
  }
  return strides;
}

/// A symbol of which several multiples are added, like the planes in `f[3 * cells + i * n + j]`.
std::optional<Polynomial> planeOf(const Level& innermost) {
  std::map<Monomial, std::set<int64_t>, Polynomial::Order> multiples;
  for (const Subscript& part : innermost.parts) {
    const Polynomial offset = withoutConstant(coefficientsOf(part.value)[{}]);
    for (const auto& [monomial, factor] : offset.terms()) multiples[monomial].insert(factor);
  }
  for (const auto& [monomial, factors] : multiples) {
    if (factors.size() > 1 && *factors.begin() > 0) return Polynomial(monomial, 1);
  }
  return std::nullopt;
}

}  // namespace

bool Subscript::varies() const { return !isInvariant(value.toExpr()); }
std::optional<Polynomial> Subscript::lowest() const { return extremeOf(*this, false); }
std::optional<Polynomial> Subscript::highest() const { return extremeOf(*this, true); }

Polynomial withoutConstant(const Polynomial& polynomial) {
  return polynomial - polynomial.coefficientOf({});
}

bool isNegative(const Polynomial& invariant) {
  const Polynomial symbolic = withoutConstant(invariant);
  if (symbolic.isZero()) return invariant.coefficientOf({}) < 0;
  return std::ranges::all_of(symbolic.terms(), [](const auto& term) { return term.second < 0; });
}

std::vector<Subscript> subscriptsAt(std::span<const Access> accesses, size_t dimension) {
  return mapped(accesses, [&](const Access& access) {
    return Subscript{Polynomial(access.element->operands[dimension]), &access};
  });
}

std::vector<Level> levelsOf(const std::vector<Subscript>& subscripts) {
  const std::vector<Candidate> candidates = bestOf(candidatesOf(subscripts));
  if (candidates.empty()) {
    // These are affine as they stand, so rows are taken only where they are evident.
    std::vector<Level> levels = levelsWith(subscripts, constantStridesOf(subscripts));
    const bool fits = everyPart(levels, [](const auto& room, const Subscript& row) {
      return room && room->constant() ? !isNegative(*room) : row.varies();
    });
    return fits ? levels : split(subscripts, {});
  }

  // Rows 2i and 2i + 1 are n apart, but a row of n pixels with three colours each is 3n long.
  std::vector<Polynomial> coarse;
  std::vector<Polynomial> fine;
  for (const Candidate& candidate : candidates) {
    int64_t content = candidate.content;
    coarse.push_back(candidate.shape * content);
    const auto& [leading, factor] = *candidate.shape.terms().begin();
    for (const Subscript& subscript : subscripts)
      content = std::gcd(content, subscript.value.coefficientOf(leading) / factor);
    fine.push_back(candidate.shape * content);
  }
  const auto mayFit = [](const auto& room, const auto& /*row*/) {
    return !room || !isNegative(*room);
  };
  std::vector<Polynomial> strides = everyPart(levelsWith(subscripts, fine), mayFit) ? fine : coarse;
  const auto plane = planeOf(split(subscripts, strides).back());
  const auto hasPlane = [&](const Polynomial& s) { return !s.dividedBy(*plane).first.isZero(); };
  if (plane && std::ranges::none_of(strides, hasPlane)) strides.insert(strides.begin(), *plane);
  return levelsWith(subscripts, strides);
}

}  // namespace tunectl::frontend
