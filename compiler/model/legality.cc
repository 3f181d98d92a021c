#include "compiler/model/legality.h"

#include <fmt/format.h>

#include <span>

#include "compiler/ir/linear.h"
#include "compiler/model/alignment.h"
#include "compiler/model/dependences.h"
#include "compiler/model/device.h"
#include "compiler/model/value_flow.h"

namespace tunectl::model {
namespace {

struct Breach {
  Dependence broken;  ///< With only the pairs that are.
  int source;
  int sink;
  const Schedule* loop;  ///< Null where the order of the text is at fault.
};

bool isConcurrent(const Schedule& loop) { return loop.isThreaded || loop.spread != Spread::None; }
bool isUnordered(const Schedule& loop) { return isConcurrent(loop) || loop.role == Role::Lane; }

/// Of pairs in one block of a GPU, those whose source ends before a barrier that their sink waits
/// at. `loops` are around both, from one over the block's threads on.
isl::set acrossBarriers(isl::set pairs, std::span<const Schedule* const> loops, int source,
                        int sink) {
  while (loops.size() > 1 && loops[1]->spread == Spread::Threads) loops = loops.subspan(1);
  isl::set ordered = isl::set::empty(pairs.space());
  for (size_t k = 0; k < loops.size() && loops[k]->isLockstep; ++k) {
    if (k > 0) {
      const isl::aff gap = distance(*loops[k], source, sink);
      ordered = ordered.unite(pairs.intersect(isNegative(gap.neg())));
      pairs = pairs.intersect(isZero(gap));
    }
    if (loops[k]->placeOf(source) < loops[k]->placeOf(sink)) return ordered.unite(pairs);
  }
  return ordered;
}

/// Spares most pairs of a large region their dependence analysis.
bool orderIsUnchanged(const Scop& scop, const Schedule& schedule, int source, int sink) {
  const auto before = commonLoops(scop.original, source, sink);
  const auto after = commonLoops(schedule, source, sink);
  if (before.size() != after.size()) return false;
  for (size_t i = 0; i < before.size(); ++i) {
    if (isUnordered(*after[i])) return false;
    for (const int statement : {source, sink}) {
      const isl::aff& value = after[i]->rows.at(statement).value;
      if (!poly::same(value, before[i]->rows.at(statement).value)) return false;
    }
  }
  return precedesInText(scop.original, source, sink) == precedesInText(schedule, source, sink);
}

/// Whether the statement's lanes all store to one element of the array, or to any. They then take
/// turns at all that they do to it, as at both ends of a force between a pair.
bool sharesElement(const Statement& statement, int index, const Loops& loops,
                   const std::string& array) {
  const isl::map others =
      poly::mapping(statement.depth(), valuesOf({loops.begin(), loops.end() - 1}, index));
  return std::ranges::any_of(statement.accesses, [&](const Access& access) {
    if (!access.isWrite || access.array() != array) return false;
    if (!access.isRegular) return scatters(statement, access);
    const isl::map element = AffineReader(statement.iterators)
                                 .relation(access.element, poly::universe(statement.depth()));
    return others.reverse().apply_range(element).is_single_valued();
  });
}

std::optional<Breach> breachOf(const Scop& scop, const Dependence& one, const Schedule& schedule,
                               int source, int sink) {
  isl::set pairs = one.pairs;
  const Loops loops = commonLoops(schedule, source, sink);
  for (const Schedule* const& loop : loops) {
    const isl::aff gap = distance(*loop, source, sink);
    isl::set broken = pairs.intersect(isNegative(gap));
    const bool takesTurns = one.isUpdate || one.readsAhead ||
                            (loop->role == Role::Lane && source == sink &&
                             sharesElement(scop.statements[source], source, loops, one.array));
    if (takesTurns ? isConcurrent(*loop) : isUnordered(*loop))
      broken = broken.unite(pairs.intersect(isNegative(gap.neg())));
    if (loop->spread == Spread::Threads && !broken.is_empty())
      broken = broken.subtract(acrossBarriers(broken, {&loop, &loops.back() + 1}, source, sink));
    if (!broken.is_empty()) return Breach{{one.kind, one.array, broken}, source, sink, loop};
    pairs = pairs.intersect(isZero(gap));
    if (pairs.is_empty()) return std::nullopt;
  }
  if (precedesInText(schedule, source, sink)) return std::nullopt;
  return Breach{{one.kind, one.array, pairs}, source, sink, nullptr};
}

/// Folds may change places, and lanes get partial results of their own, but threads do not.
std::optional<Breach> raceOf(const Dependence& fold, const Schedule& schedule, int source,
                             int sink) {
  isl::set pairs = fold.pairs;
  for (const Schedule* loop : commonLoops(schedule, source, sink)) {
    const isl::set together = pairs.intersect(isZero(distance(*loop, source, sink)));
    if (isConcurrent(*loop) && !pairs.is_subset(together))
      return Breach{{fold.kind, fold.array, pairs.subtract(together)}, source, sink, loop};
    pairs = together;
  }
  return std::nullopt;
}

/// The first among some statements.
std::optional<Breach> firstBreach(const Scop& scop, const Schedule& schedule,
                                  const std::vector<int>& statements) {
  for (const int source : statements) {
    for (const int sink : statements) {
      if (orderIsUnchanged(scop, schedule, source, sink)) continue;
      const Dependences::Between& between = dependencesOf(scop, source, sink);
      // One test of their union clears most pairs.
      if (between.all && breachOf(scop, {.pairs = *between.all}, schedule, source, sink)) {
        for (const Dependence& one : between.each) {
          if (auto breach = breachOf(scop, one, schedule, source, sink)) return breach;
        }
      }
      for (const Dependence& fold : between.folds) {
        if (auto race = raceOf(fold, schedule, source, sink)) return race;
      }
    }
  }
  return std::nullopt;
}

std::string instance(const Statement& statement, const isl::multi_val& point, int first) {
  const auto values = mapped(indices(statement.depth()), [&](int i) {
    return fmt::format("{}={}", statement.iterators[i], point.at(first + i).num_si());
  });
  return fmt::format("{}({})", statement.name, fmt::join(values, ", "));
}

Diagnostic describe(const Scop& scop, const Breach& breach, const std::string& culprit) {
  const auto& [dependence, source, sink, loop] = breach;
  using Kind = Dependence::Kind;
  const Statement& from = scop.statements[source];
  const Statement& to = scop.statements[sink];
  const isl::multi_val point = dependence.pairs.sample_point().multi_val();
  const char* kind = std::array{"flow", "anti", "output"}.at(static_cast<size_t>(dependence.kind));
  const std::string fault =
      loop == nullptr
          ? "the statements' new order runs the second first"
          : fmt::format("loop {}.{} runs {}", to.name, loop->rows.at(sink).name,
                        isUnordered(*loop) ? "them at the same time" : "the second first");
  const std::string cause = fmt::format(
      "{} breaks the {} dependence on '{}' from {} to {}: {} {} an element that {} then {}, but {}",
      culprit, kind, scop.array(dependence.array).sourceName(), from.name, to.name,
      instance(from, point, 0), dependence.kind == Kind::Anti ? "reads" : "writes",
      instance(to, point, from.depth()), dependence.kind == Kind::Flow ? "reads" : "overwrites",
      fault);
  return {to.location, cause,
          "a skew or a shift may make it legal; `tunectl candidates` lists recipes that are"};
}

/// An offloaded tile reaches nothing but the separate memory.
std::optional<Diagnostic> findStrayAccess(const Plan& plan, const Launch& launch) {
  for (const std::string& array : arraysNeedingBuffers(plan, launch)) {
    for (const Use& use : usesOf(*plan.scop, launch.tile.statements, array)) {
      if (plan.hasCopyFor(use)) continue;
      const Statement& statement = plan.statement(use.statement);
      return Diagnostic{statement.location,
                        fmt::format("{} is offloaded, but an element of '{}' has no buffer",
                                    statement.name, plan.array(array).sourceName()),
                        "add a `local` step for it, or leave out the `at=` of `offload`"};
    }
  }
  return std::nullopt;
}

}  // namespace

bool scatters(const Statement& statement, const Access& access) {
  const auto isFromDataOrFixed = [&](const Expr& subscript) {
    const Expr plain = simplify(subscript);
    const auto moves = [&](const std::string& iterator) { return mentions(plain, iterator); };
    return anyOf(plain, [](const Expr& node) { return node->type != Scalar::Index; }) ||
           std::ranges::none_of(statement.iterators, moves);
  };
  return access.isWrite && !access.isRegular &&
         std::ranges::all_of(access.element->operands, isFromDataOrFixed);
}

std::optional<Diagnostic> findViolation(const Plan& plan) {
  if (auto violation = findViolation(*plan.scop, withPhases(plan))) return violation;
  if (auto misfit = plan.grids.empty() ? std::nullopt : findMisfitForDevice(plan)) return misfit;
  for (const Copy& copy : plan.copies) {
    if (auto fault = findFault(plan, copy)) return fault;
  }
  for (const Launch& launch : plan.launches) {
    if (auto stray = findStrayAccess(plan, launch)) return stray;
  }
  return std::nullopt;
}

std::optional<Diagnostic> findViolation(const Scop& scop, const Schedule& schedule,
                                        const std::string& culprit) {
  const std::optional<Breach> breach = firstBreach(scop, schedule, statementsOf(schedule));
  return breach ? std::optional(describe(scop, *breach, culprit)) : std::nullopt;
}

bool keepsDependences(const Scop& scop, const Schedule& schedule,
                      const std::vector<int>& statements) {
  return !firstBreach(scop, schedule, statements);
}

}  // namespace tunectl::model
