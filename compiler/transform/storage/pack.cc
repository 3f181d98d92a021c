// for i { for k { b[k][i] } }  ->  for i { for k { pack[k] = b[k][i] }  for k { pack[k] } }

#include "compiler/analysis/transfers.h"
#include "compiler/model/value_flow.h"
#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

/// A copy that stays fresh in a corner case only is refused.
constexpr int64_t kLeastFreshReach = 8;

/// Narrows the points, which are all the statement's if none are given, to those at which nothing
/// overwrites what the pack has copied.
std::optional<isl::set> whereFresh(const Plan& plan, const Copy& pack,
                                   std::optional<isl::set> points) {
  const Use& read = pack.uses[0];
  const int depth = pack.scope.depth;
  const Loops around = plan.around(read.statement, depth);
  const int inner = static_cast<int>(plan.around(read.statement).size()) - depth;
  for (const Use& write : usesOf(*plan.scop, pack.scope.statements, pack.array)) {
    if (!write.access.isWrite) continue;
    const isl::set stale = instancesFedBy(*plan.scop, write, read, around)
                               .apply(prefixOf(plan, read.statement, depth))
                               .coalesce();
    for (const isl::basic_set& part : poly::parts(stale)) {
      if (!points) points = pointsOf(plan, read.statement);
      const auto side =
          poly::avoid(poly::keepFirst(*points, depth), poly::shadow(part, depth), kLeastFreshReach);
      if (!side) {
        refuse(
            "{} overwrites the elements of '{}' that {} would read from the "
            "copy; pack further in",
            plan.statement(write.statement).name, plan.array(pack.array).sourceName(),
            plan.statement(read.statement).name);
      }
      points = points->intersect(poly::addDimensions(*side, inner));
    }
  }
  return points;
}

/// `pack` with no `apart` is short for this.
bool sparesGathers(const Plan& plan, const Copy& pack) {
  const auto& [statement, access] = pack.uses[0];
  const Array& array = plan.array(pack.array);
  if (array.isTemporary || !plan.isInLanes(statement)) return false;
  const model::Counters counters(plan, statement);
  const std::string& lane = counters.names.back();
  const Expr element = counters.restate(access.element);
  const auto moves = [&](const Expr& expr) { return mentions(expr, lane); };
  const ir::Linear last = linearize(element->operands.back());
  const bool runsAlongRows = analysis::hasDenseRows(array) && !last.hides(lane) &&
                             std::abs(last.coefficient(lane)) == 1 &&
                             std::ranges::count_if(element->operands, moves) == 1;
  return moves(element) && !runsAlongRows;
}

/// Each cut of a statement costs a version of its loops, so its packs serve where all are fresh.
/// The first that is apart gets a version of its own.
void serveWhereFresh(Plan& plan, int statement, const Copy* firstNew) {
  std::vector<Copy*> packs;
  std::optional<isl::set> allFresh;
  for (Copy& copy : plan.copies) {
    if (!copy.isKeyedByLoops() || !copy.serves(statement)) continue;
    // An earlier pack that serves everywhere is known to be fresh everywhere.
    if (&copy >= firstNew || copy.onlyAt) allFresh = whereFresh(plan, copy, allFresh);
    packs.push_back(&copy);
  }
  if (!allFresh) return;
  for (Copy* pack : packs) pack->onlyAt = allFresh;
  const auto apart = std::ranges::find_if(packs, &Copy::isApart);
  if (apart == packs.end()) return;
  try {
    const isl::set rest = pointsOf(plan, statement).subtract(*allFresh);
    (*apart)->onlyAt = allFresh->unite(*whereFresh(plan, **apart, rest)).coalesce();
  } catch (const Misfit&) {
    return;  // Elsewhere it is fresh in a corner case at most.
  }
}

void apply(const Pack& step, Plan& plan) {
  const auto [index, depth] = findSite(plan, step.at);
  const Statement& statement = plan.statement(index);
  const size_t before = plan.copies.size();
  for (const Access& access : findReads(*plan.scop, index, step.read)) {
    const auto writesIt = [&](const Access& other) {
      return other.isWrite && same(other.element, access.element);
    };
    const auto packsIt = [&](const Copy& other) {
      return other.isKeyedByLoops() && other.serves({index, access});
    };
    if (!access.isRegular || !access.isCertain || access.element->operands.empty() ||
        std::ranges::any_of(statement.accesses, writesIt) ||
        std::ranges::any_of(plan.copies, packsIt)) {
      continue;
    }
    const model::Counters counters(plan, index);
    const auto layout =
        model::Layout::byLoops(counters.loopsIn(counters.restate(access.element), depth));
    Copy pack{access.array(), nestAt(plan.schedule, index, depth), {{index, access}}, layout};
    pack.isApart = step.apart ? checked(*step.apart, 0, 1) == 1 : sparesGathers(plan, pack);
    plan.copies.push_back(std::move(pack));
  }
  if (plan.copies.size() == before) {
    refuse(
        "{} has no read of '{}' that is affine, unconditional, not written back and not yet packed",
        statement.name, step.read);
  }
  serveWhereFresh(plan, index, &plan.copies[before]);
}

}  // namespace

const Definition<Pack> Pack::kDefinition(Phase::Storage, "pack(b, at=S0.k.1)", apply,
                                         operand(&Pack::read), option("at", &Pack::at),
                                         option("apart", &Pack::apart));

}  // namespace tunectl::transform
