#include "search/profile.h"

#include <algorithm>
#include <span>

#include "compiler/codegen/nest.h"
#include "compiler/codegen/selects.h"
#include "compiler/codegen/vectorize.h"
#include "compiler/ir/linear.h"
#include "compiler/model/dependences.h"
#include "compiler/model/privatize.h"
#include "compiler/model/program.h"
#include "search/restructure.h"

namespace tunectl::search {
namespace {

using ir::Expr;
using ir::Op;

/// Statements with less than this share of the busiest one's instances do not shape the nest.
constexpr double kNegligibleShare = 0.1;
constexpr double kOperationLatency = 3;
constexpr double kDivisionLatency = 14;

bool isSlow(const Expr& node) {
  return node->op == Op::Divide || node->op == Op::Remainder || node->op == Op::Call;
}

/// The longest chain of operations that starts at a read of an array that the nest writes.
std::optional<double> latencyOf(const Expr& expr, const std::set<std::string>& written) {
  if (expr->op == Op::Element)
    return written.contains(expr->name) ? std::optional(0.0) : std::nullopt;
  std::optional<double> longest;
  for (const Expr& operand : expr->operands)
    longest = std::max(longest, latencyOf(operand, written));
  if (!longest) return std::nullopt;
  return *longest + (isSlow(expr)                ? kDivisionLatency
                     : ir::isInteger(expr->type) ? 1
                                                 : kOperationLatency);
}

void countOperations(const ir::Block& code, double copies, Profile& profile) {
  std::set<Expr, ir::ExprLess> seen;
  ir::visitExpressions(code, [&](const Expr& node) {
    if (node->type == ir::Scalar::Index || node->op == Op::Element || node->operands.empty() ||
        !seen.insert(node).second) {
      return;
    }
    const bool fuses = (node->op == Op::Add || node->op == Op::Subtract) &&
                       std::ranges::any_of(node->operands, [](const Expr& operand) {
                         return operand->op == Op::Multiply;
                       });
    const bool scales =
        node->op == Op::Multiply && std::ranges::any_of(node->operands, [](const Expr& operand) {
          return operand->op == Op::Variable;
        });
    (isSlow(node) ? profile.divisions : profile.operations) +=
        fuses ? 0 : copies * (scales ? 0.2 : 1);
  });
}

/// The constants of the subscripts in each copy that unrolled loops make.
std::set<std::vector<int64_t>> offsetsOf(const std::vector<ir::Linear>& subscripts,
                                         const std::vector<const Schedule*>& loops,
                                         const model::Names& counters) {
  std::vector<int64_t> constants;
  for (const ir::Linear& subscript : subscripts) constants.push_back(subscript.constant);
  std::set<std::vector<int64_t>> all = {constants};
  for (size_t depth = 0; depth < loops.size(); ++depth) {
    if (!loops[depth]->isPoint()) continue;
    for (std::vector<int64_t> offsets : std::set(all)) {
      for (int copy = 1; copy < loops[depth]->count; ++copy) {
        for (size_t i = 0; i < offsets.size(); ++i)
          offsets[i] += subscripts[i].coefficient(counters[depth]);
        all.insert(offsets);
      }
    }
  }
  return all;
}

bool isStaged(const Draft& draft, int statement, const std::string& array) {
  return std::ranges::any_of(draft.plan().stages, [&](const model::Stage& stage) {
    return stage.array == array &&
           std::ssize(model::commonLoops(draft.plan().schedule, stage.statement, statement)) >=
               std::max(stage.depth, 1);
  });
}

void addAccesses(const Draft& draft, int index, size_t outer, Profile& profile) {
  const model::Statement& statement = draft.scop().statements[index];
  const model::Names counters = codegen::countersAround(draft.plan().schedule, index);
  const auto iterators = model::iteratorsOf(
      statement, model::timeOf(draft.plan().schedule, index, statement.depth()), counters);
  const auto loops = model::loopsAround(draft.plan().schedule, index);
  std::map<std::string, int> reads;
  for (const model::Access& access : statement.accesses) {
    const ir::Array& array = draft.scop().array(access.array());
    const bool dense =
        array.strides.empty() || (array.strides.back() && ir::isConstant(array.strides.back(), 1));
    Family family{array.name, ir::sizeOf(array.element),
                  array.base.empty() || isStaged(draft, index, array.name), dense};
    std::vector<ir::Linear> subscripts;
    for (const Expr& subscript : access.element->operands) {
      const ir::Linear& linear =
          subscripts.emplace_back(ir::linearize(ir::substitute(subscript, iterators)));
      // Behind a clamp or a wrap-around, neighbouring iterations are not known to be contiguous.
      const int64_t hidden = &subscript == &access.element->operands.back() ? 2 : 1;
      const auto rowOf = [&](size_t first, size_t count) {
        std::vector<int64_t> row;
        for (const std::string& counter : std::span(counters).subspan(first, count))
          row.push_back(linear.hides(counter) ? hidden : linear.coefficient(counter));
        return row;
      };
      family.coefficients.push_back(rowOf(outer, profile.loops.size()));
      family.around.push_back(rowOf(outer - profile.around.size(), profile.around.size()));
    }
    for (int loop = 0; access.fold && loop < std::ssize(profile.loops); ++loop)
      profile.loops[loop].folds = profile.loops[loop].folds || !family.dependsOn(loop);
    auto known = std::ranges::find_if(profile.families, [&](const Family& other) {
      return other.array == family.array && other.coefficients == family.coefficients;
    });
    if (known == profile.families.end()) known = profile.families.insert(known, std::move(family));
    (access.isWrite ? known->writes : known->reads).merge(offsetsOf(subscripts, loops, counters));
    if (access.isWrite) continue;
    const std::string name = model::sourceName(array.name);
    const int number = ++reads[name];
    const auto isOtherRead = [&](const model::Access& other) {
      return &other != &access && !other.isWrite && model::sourceName(other.array()) == name;
    };
    if (!access.isRegular || !access.isCertain || subscripts.empty()) continue;
    const bool ambiguous = std::ranges::any_of(statement.accesses, isOtherRead);
    known->packable.emplace_back(index, ambiguous ? fmt::format("{}.{}", name, number) : name);
  }
}

/// Extents are taken through the middle of the domain, so that a skew does not stretch them.
void addLoops(const Draft& draft, const std::vector<LoopName>& chain, int busiest, size_t outer,
              const Target& target, Profile& profile) {
  const model::Statement& statement = draft.scop().statements[busiest];
  const isl::map time = model::timeOf(draft.plan().schedule, busiest, statement.depth()).as_map();
  const isl::set exact = statement.domain.apply(time);
  isl::set rest = model::likelyDomain(draft.scop(), busiest, target.sizes).apply(time);
  for (size_t depth = 0; depth < outer + chain.size(); ++depth) {
    const int64_t lowest = poly::integer(rest.dim_min_val(0)).value_or(0);
    const int64_t highest = poly::integer(rest.dim_max_val(0)).value_or(0);
    const isl::set middle = poly::slice(rest, 0, (lowest + highest) / 2);
    rest = middle.is_empty() ? poly::slice(rest, 0, lowest) : middle;
    if (depth < outer) {
      profile.around.push_back(highest - lowest + 1);
      if (poly::hasFloors(draft.outside(chain[0])[depth]->rows.at(busiest).value))
        profile.around.clear();
      continue;
    }
    profile.loops.push_back(
        {highest - lowest + 1, poly::integer(exact.dim_min_val(static_cast<int>(depth)))});
  }
}

void addDependences(const Draft& draft, const std::vector<LoopName>& chain,
                    const std::set<int>& busy, Profile& profile) {
  // From the inside, since the last band decides which loop may be innermost.
  for (size_t end = chain.size(); end > 0;) {
    const size_t begin = end - bandAtEnd(draft, {chain.begin(), chain.begin() + end});
    for (; end > begin; --end) profile.loops[end - 1].band = begin;
  }
  for (const Pairs& pairs : pairsInside(draft, chain[0])) {
    std::vector<isl::aff> gaps;
    for (const LoopName& loop : chain)
      gaps.push_back(model::distance(draft.node(loop), pairs.source, pairs.sink));
    const bool isBusy = busy.contains(pairs.source) && busy.contains(pairs.sink);
    // A dependence that runs forwards through the text survives vectors.
    const bool isForward = model::precedesInText(draft.plan().schedule, pairs.source, pairs.sink);
    for (size_t i = 0; i < chain.size(); ++i) {
      Profile::Loop& loop = profile.loops[i];
      loop.isFree = loop.isFree && pairs.set.is_subset(model::isZero(gaps[i]));
      if (isForward || loop.isFree || (isBusy ? loop.chains : loop.carries)) continue;
      isl::set along = pairs.set.intersect(model::isNegative(gaps[i].neg()));
      for (size_t other = 0; other < chain.size(); ++other) {
        if (other != i) along = along.intersect(model::isZero(gaps[other]));
      }
      if (along.is_empty()) continue;
      loop.carries = true;
      loop.chains = loop.chains || isBusy;
    }
  }
}

}  // namespace

bool Family::dependsOn(int loop) const {
  return loop >= 0 &&
         std::ranges::any_of(coefficients, [&](const auto& row) { return row[loop] != 0; });
}

bool Family::isContiguousAlong(int loop) const {
  return staysInRowAlong(loop) && std::abs(coefficients.back()[loop]) == 1;
}

bool Family::staysInRowAlong(int loop) const {
  return unitStride && dependsOn(loop) &&
         std::all_of(coefficients.begin(), coefficients.end() - 1,
                     [&](const auto& row) { return row[loop] == 0; });
}

bool accumulatesOver(const Profile& profile, int loop) {
  return std::ranges::none_of(profile.families, [&](const Family& family) {
    return !family.writes.empty() && family.dependsOn(loop);
  });
}

Profile profileOf(const Draft& draft, const std::vector<LoopName>& chain, const Target& target) {
  Profile profile;
  const size_t outer = draft.outside(chain[0]).size();
  std::map<int, double> instances;
  std::map<int, double> copies;
  std::set<std::string> written;
  int busiest = chain[0].statement;
  for (const int index : model::statementsOf(draft.node(chain[0]))) {
    copies[index] = 1;
    for (const Schedule* loop : model::loopsAround(draft.plan().schedule, index)) {
      if (loop->isPoint()) copies[index] *= loop->count;
    }
    instances[index] =
        model::estimateVolume(model::likelyDomain(draft.scop(), index, target.sizes)) /
        copies[index];
    if (instances[index] > 1.5 * profile.instances) busiest = index;
    profile.instances = std::max(profile.instances, instances[index]);
    for (const model::Access& access : draft.scop().statements[index].accesses) {
      if (access.isWrite) written.insert(access.array());
    }
  }
  addLoops(draft, chain, busiest, outer, target, profile);
  std::set<int> busy;
  for (const auto& [index, count] : instances) {
    if (count >= kNegligibleShare * profile.instances) busy.insert(index);
  }
  addDependences(draft, chain, busy, profile);
  for (const int index : busy) {
    const model::Statement& statement = draft.scop().statements[index];
    addAccesses(draft, index, outer, profile);
    countOperations(statement.code, copies[index], profile);
    ir::visitStatements(statement.code, [&](const ir::Stmt& stmt) {
      if (stmt.value)
        profile.latency = std::max(profile.latency, latencyOf(stmt.value, written).value_or(0));
    });
    profile.widestValue = std::max(profile.widestValue, model::widestValue(statement));
    profile.hasRegularBody =
        profile.hasRegularBody && codegen::isStraight(codegen::withoutBranches(statement.code));
    profile.vectorizable = profile.vectorizable && codegen::hasVectorTypes(statement.code);
  }
  return profile;
}

}  // namespace tunectl::search
