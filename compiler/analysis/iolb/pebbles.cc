#include "compiler/analysis/iolb/pebbles.h"

#include <algorithm>
#include <limits>
#include <queue>
#include <unordered_map>

#include "compiler/analysis/operands.h"

namespace tunectl::analysis {
namespace {

using Point = std::vector<int64_t>;

int64_t floorDivide(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

/// An aff with no parameters, evaluated without isl, which would take a hundred times as long.
class Function {
 public:
  explicit Function(const isl::aff& aff) : terms_(poly::terms(aff)) {
    for (const auto& [inner, factor] : terms_.floors) floors_.emplace_back(Function(inner), factor);
  }

  int64_t lastFactor() const { return terms_.variables.back(); }

  /// Rounds down.
  int64_t operator()(const Point& point) const {
    int64_t sum = terms_.constant;
    for (size_t i = 0; i < terms_.variables.size(); ++i) sum += terms_.variables[i] * point[i];
    for (const auto& [inner, factor] : floors_) sum += factor * inner(point);
    return terms_.denominator == 1 ? sum : floorDivide(sum, terms_.denominator);
  }

 private:
  poly::Terms terms_;
  std::vector<std::pair<Function, int64_t>> floors_;
};

using Visitor = std::function<void(const Point&)>;

void scan(const std::vector<std::vector<Function>>& bounds, size_t level, Point& point,
          const Visitor& visit) {
  if (level == bounds.size()) return visit(point);
  int64_t first = std::numeric_limits<int64_t>::min();
  int64_t last = std::numeric_limits<int64_t>::max();
  point[level] = 0;
  for (const Function& bound : bounds[level]) {
    const int64_t rest = bound(point);
    const int64_t factor = bound.lastFactor();
    if (factor == 0 && rest < 0) return;
    if (factor > 0) first = std::max(first, -floorDivide(rest, factor));
    if (factor < 0) last = std::min(last, floorDivide(rest, -factor));
  }
  for (point[level] = first; point[level] <= last; ++point[level])
    scan(bounds, level + 1, point, visit);
}

/// A point may come with further coordinates.
void forEachPoint(const isl::set& set, const Visitor& visit) {
  for (const isl::basic_set& part : poly::disjointPolyhedra(set)) {
    if (part.is_empty()) continue;
    std::vector<std::vector<Function>> bounds(part.tuple_dim());
    for (int level = 0; level < std::ssize(bounds); ++level) {
      for (const isl::aff& aff : poly::inequalities(poly::shadow(part, level + 1)))
        bounds[level].emplace_back(aff);
    }
    Point point(bounds.size());
    scan(bounds, 0, point, visit);
  }
}

/// Numbers the points of a set in lexicographic order, with gaps.
isl::aff numbering(const isl::set& set) {
  const int rank = poly::dimensions(set);
  isl::aff number = poly::constant(rank, 0);
  double reach = 1;
  for (int i = 0; i < rank; ++i) {
    const long lowest = set.dim_min_val(i).num_si();
    const long extent = set.dim_max_val(i).num_si() - lowest + 1;
    number = number.scale(extent).add(poly::variable(rank, i).add_constant(-lowest));
    reach *= extent;
  }
  if (reach > 1e17) throw isl::exception("too sparse to number");
  return number;
}

struct Touch {
  int64_t time;
  int32_t cell;
  bool isWrite;
};

/// In the order of time, and an instance's reads before its writes.
std::vector<Touch> traceOf(const Plan& plan, const Sizes& values) {
  struct Use {
    isl::multi_aff time;
    isl::map elements;
    bool isWrite;
  };
  std::map<std::string, std::vector<Use>> byArray;
  std::optional<isl::set> times;
  for (const int index : statementsOf(plan.schedule)) {
    const isl::multi_aff time = timelineOf(*plan.scop, plan.schedule, index);
    for (const Operand& operand : operandsOf(plan.statement(index))) {
      const isl::map elements = poly::fixParameters(operand.relation.wrap(), values).unwrap();
      if (elements.is_empty()) continue;
      byArray[operand.array()].push_back({time, elements, operand.isWrite});
      const isl::set own = elements.domain().apply(time.as_map());
      times = times ? times->unite(own) : own;
    }
  }
  std::vector<Touch> trace;
  if (!times) return trace;
  const isl::aff clock = numbering(*times);
  int32_t cells = 0;
  for (const auto& [array, uses] : byArray) {
    isl::set all = uses[0].elements.range();
    for (const Use& use : uses) all = all.unite(use.elements.range());
    const isl::aff place = numbering(all);
    std::unordered_map<int64_t, int32_t> cellAt;
    for (const Use& use : uses) {
      const Function when(clock.pullback(use.time));
      const auto addPiece = [&](const isl::set& instances, const isl::multi_aff& element) {
        const Function where(place.pullback(element));
        forEachPoint(instances, [&](const Point& point) {
          const auto [known, isNew] = cellAt.try_emplace(where(point), cells);
          cells += isNew ? 1 : 0;
          trace.push_back({when(point), known->second, use.isWrite});
        });
      };
      use.elements.as_pw_multi_aff().foreach_piece(addPiece);
    }
  }
  std::ranges::sort(trace, [](const Touch& a, const Touch& b) {
    return a.time != b.time ? a.time < b.time : !a.isWrite && b.isWrite;
  });
  return trace;
}

size_t cellsIn(const std::vector<Touch>& trace) {
  return trace.empty() ? 0 : std::ranges::max(trace, {}, &Touch::cell).cell + 1;
}

/// After each touch, its cell has that touch's rank. The highest makes room first.
int64_t loadsOf(const std::vector<Touch>& trace, const std::vector<int32_t>& ranks, int64_t words) {
  constexpr int32_t kAbsent = std::numeric_limits<int32_t>::min();
  constexpr int32_t kInUse = kAbsent + 1;
  std::vector<int32_t> rankOf(cellsIn(trace), kAbsent);
  std::priority_queue<std::pair<int32_t, int32_t>> victims;
  int64_t held = 0;
  int64_t loads = 0;
  for (size_t first = 0, end = 0; first < trace.size(); first = end) {
    for (; end < trace.size() && trace[end].time == trace[first].time; ++end) {
      if (std::exchange(rankOf[trace[end].cell], kInUse) != kAbsent) continue;
      ++held;
      loads += trace[end].isWrite ? 0 : 1;
    }
    for (; held > words; victims.pop()) {
      if (victims.empty()) throw InternalError("a statement does not fit the fast memory");
      const auto [rank, cell] = victims.top();
      if (rankOf[cell] != rank) continue;
      rankOf[cell] = kAbsent;
      --held;
    }
    for (size_t i = first; i < end; ++i)
      victims.emplace(rankOf[trace[i].cell] = ranks[i], trace[i].cell);
  }
  return loads;
}

/// When each touch's value is next read. One that is overwritten first is never read.
std::vector<int32_t> nextReads(const std::vector<Touch>& trace) {
  constexpr int32_t kNever = std::numeric_limits<int32_t>::max();
  std::vector<int32_t> next(cellsIn(trace), kNever);
  std::vector<int32_t> ranks(trace.size());
  for (auto i = static_cast<int32_t>(trace.size()); i-- > 0;)
    ranks[i] = std::exchange(next[trace[i].cell], trace[i].isWrite ? kNever : i);
  return ranks;
}

}  // namespace

Game play(const Plan& plan, const Sizes& values, int64_t words) {
  const std::vector<Touch> trace = traceOf(plan, values);
  Game game{.optimal = loadsOf(trace, nextReads(trace), words)};
  std::vector<int32_t> ages(trace.size());
  for (int32_t i = 0; i < std::ssize(trace); ++i) {
    ages[i] = -i;
    game.instances += i == 0 || trace[i].time != trace[i - 1].time ? 1 : 0;
  }
  game.leastRecentlyUsed = loadsOf(trace, ages, words);
  return game;
}

}  // namespace tunectl::analysis
