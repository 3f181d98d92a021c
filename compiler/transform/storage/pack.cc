// for i { for k { b[k][i] } }  ->  for i { for k { pack[k] = b[k][i] }  for k { pack[k] } }

#include <fmt/core.h>

#include <algorithm>

#include "compiler/analysis/transfers.h"
#include "compiler/ir/linear.h"
#include "compiler/model/value_flow.h"
#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

using model::Copy;

/// A copy that stays fresh in a corner case only is refused.
constexpr int64_t kLeastFreshReach = 8;

isl::set pointsOf(const model::Plan& plan, int statement) {
  return statementAt(plan, statement).domain.apply(prefixOf(plan, statement, SIZE_MAX));
}

/// Narrows the points, which are all the statement's if none are given, to those at which nothing
/// overwrites what the pack has copied.
std::optional<isl::set> whereFresh(const model::Plan& plan, const Copy& pack,
                                   std::optional<isl::set> points) {
  const model::Use& read = pack.uses[0];
  const int depth = pack.scope.depth;
  model::Loops around = model::loopsAround(plan.schedule, read.statement);
  const int inner = static_cast<int>(around.size()) - depth;
  around.resize(depth);
  for (const model::Use& write : usesOf(*plan.scop, pack.scope.statements, pack.array)) {
    if (!write.access.isWrite) continue;
    const isl::set stale = instancesFedBy(*plan.scop, write, read, around)
                               .apply(prefixOf(plan, read.statement, depth))
                               .coalesce();
    for (const isl::basic_set& part : poly::parts(stale)) {
      if (!points) points = pointsOf(plan, read.statement);
      const auto side =
          poly::avoid(poly::keepFirst(*points, depth), poly::shadow(part, depth), kLeastFreshReach);
      if (!side) {
        refuse(fmt::format(
            "{} overwrites the elements of '{}' that {} would read from the "
            "copy; pack further in",
            statementAt(plan, write.statement).name, plan.scop->array(pack.array).sourceName(),
            statementAt(plan, read.statement).name));
      }
      points = points->intersect(poly::addDimensions(*side, inner));
    }
  }
  return points;
}

bool sparesGathers(const model::Plan& plan, const Copy& pack) {
  const auto& [statement, access] = pack.uses[0];
  const ir::Array& array = plan.scop->array(pack.array);
  if (array.isTemporary ||
      model::loopsAround(plan.schedule, statement).back()->role != model::Role::Lane) {
    return false;
  }
  const model::Counters counters(plan, statement);
  const std::string& lane = counters.names.back();
  const ir::Expr element = counters.restate(access.element);
  const auto moves = [&](const ir::Expr& expr) { return ir::mentions(expr, lane); };
  const ir::Linear last = ir::linearize(element->operands.back());
  const bool runsAlongRows = analysis::hasDenseRows(array) && !last.hides(lane) &&
                             std::abs(last.coefficient(lane)) == 1 &&
                             std::ranges::count_if(element->operands, moves) == 1;
  return moves(element) && !runsAlongRows;
}

/// Each cut of a statement costs a version of its loops, so its packs serve where all are fresh.
/// Only one that spares the lanes their gathers is worth a version of its own.
void serveWhereFresh(model::Plan& plan, int statement) {
  std::vector<Copy*> packs;
  std::optional<isl::set> allFresh;
  for (Copy& copy : plan.copies) {
    if (!copy.isKeyedByLoops() || !copy.serves(statement)) continue;
    allFresh = whereFresh(plan, *packs.emplace_back(&copy), allFresh);
  }
  if (!allFresh) return;
  for (Copy* pack : packs) pack->onlyAt = allFresh;
  const auto favourite =
      std::ranges::find_if(packs, [&](const Copy* pack) { return sparesGathers(plan, *pack); });
  try {
    if (favourite != packs.end()) {
      const isl::set rest = pointsOf(plan, statement).subtract(*allFresh);
      (*favourite)->onlyAt = allFresh->unite(*whereFresh(plan, **favourite, rest)).coalesce();
    }
  } catch (const Misfit&) {
    (*favourite)->onlyAt = allFresh;  // Elsewhere it is fresh in a corner case at most.
  }
  for (Copy* pack : packs) *pack = withRegions(plan, *pack);
}

void spell(Spelling& spelling, Pack& step) {
  spelling.operand(step.read);
  spelling.option("at", step.at);
}

void apply(const Pack& step, model::Plan& plan) {
  const auto [index, depth] = findSite(plan, step.at);
  const model::Statement& statement = statementAt(plan, index);
  const size_t before = plan.copies.size();
  std::map<std::string, int> reads;
  for (const model::Access& access : statement.accesses) {
    if (access.isWrite) continue;
    const std::string& array = plan.scop->array(access.array()).sourceName();
    const std::string numbered = array + "." + std::to_string(++reads[array]);
    if (step.read != array && step.read != numbered) continue;
    const auto writesIt = [&](const model::Access& other) {
      return other.isWrite && ir::same(other.element, access.element);
    };
    const auto packsIt = [&](const Copy& other) {
      return other.isKeyedByLoops() && other.serves(index, access.element);
    };
    if (!access.isRegular || !access.isCertain || access.element->operands.empty() ||
        std::ranges::any_of(statement.accesses, writesIt) ||
        std::ranges::any_of(plan.copies, packsIt)) {
      continue;
    }
    const model::Counters counters(plan, index);
    const auto layout =
        model::Layout::byLoops(counters.loopsIn(counters.restate(access.element), depth));
    plan.copies.push_back(withRegions(
        plan, {access.array(), nestAt(plan.schedule, index, depth), {{index, access}}, layout}));
  }
  if (plan.copies.size() == before) {
    refuse(statement.name + " has no read of '" + step.read +
           "' that is affine, unconditional, not written back and not yet packed");
  }
  serveWhereFresh(plan, index);
}

}  // namespace

const Definition<Pack> Pack::kDefinition = {
    {"pack", Phase::Storage, "pack(b, at=S0.k.1)"}, spell, apply};

}  // namespace tunectl::transform
