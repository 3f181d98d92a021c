// Fills the holes in the source's own order.

#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

constexpr int64_t kLargestValue = 1'000'000;
/// Leaves room between the places of two bodies for the statements of one.
constexpr int64_t kPlacesPerBody = 1 << 20;

/// The model gives scalars a copy in each iteration, and the filled-in text would not.
void requireNoSharedScalar(const Scop& scop) {
  std::map<std::string, size_t> owners;
  for (const Statement& statement : scop.statements) {
    for (const Access& access : statement.accesses) {
      if (!statement.placement || !scop.array(access.array()).isTemporary) continue;
      const std::string& name = scop.array(access.array()).sourceName();
      if (owners.try_emplace(name, statement.placement->body).first->second ==
          statement.placement->body)
        continue;
      throw InputError(
          {statement.location,
           fmt::format("offsets cannot be chosen while bodies share the scalar '{}'", name),
           "declare it inside each body, or make it an array"});
    }
  }
}

isl::aff rowOf(const Statement& statement, const Expr& position) {
  const std::optional<isl::pw_aff> value = model::AffineReader(statement.iterators).value(position);
  if (!value || !value->isa_aff() || !poly::terms(value->as_aff()).parameters.empty() ||
      !poly::parameterNames(value->domain()).empty()) {
    throw InputError({statement.location, "this offset is too intricate to search beside",
                      "where a grain is '?', make its offset a number or '?'"});
  }
  return value->as_aff();
}

void apply(const Offsets& step, Plan& plan) {
  const Scop& scop = *plan.scop;
  findStatement(plan, step.statement);
  if (step.values.size() != scop.holes.size()) {
    refuse("expected a number for each '?', of which these loops have {}", scop.holes.size());
  }
  for (size_t i = 0; i < step.values.size(); ++i)
    checked(step.values[i], scop.holes[i].isGrain ? 1 : -kLargestValue, kLargestValue);
  plan.schedule = Offsets::orderWith(scop, step.values);
  for (const int index : scop.running()) {
    const isl::map time = prefixOf(plan, index);
    if (!time.intersect_domain(scop.statements[index].domain).is_injective()) {
      refuse("they put several iterations of {} on one point", scop.statements[index].name);
    }
  }
}

}  // namespace

int Offsets::firstPlacedLoop(const Statement& statement) {
  const int first = indexOf(statement.iterators, statement.placement->firstLoop);
  if (statement.depth() - first < std::ssize(statement.placement->positions)) {
    throw InputError({statement.location, "the loops that this statement shares are not regular"});
  }
  return first;
}

Schedule Offsets::orderWith(const Scop& scop, const std::vector<int64_t>& values) {
  requireNoSharedScalar(scop);
  std::map<std::string, Expr> holes;
  for (size_t i = 0; i < values.size(); ++i) {
    holes[ir::holeVariable(scop.holes[i].number)->name] = integer(values[i]);
  }
  std::vector<model::Route> routes;
  std::map<size_t, int64_t> placesOfGroups;
  for (const int index : scop.running()) {
    model::Route& route = routes.emplace_back(routeTo(scop.original, index));
    const Statement& statement = scop.statements[index];
    if (!statement.placement) continue;
    const ir::Placement& placement = *statement.placement;
    const int first = firstPlacedLoop(statement);
    route.places[first] =
        placesOfGroups.try_emplace(placement.group, route.places[first]).first->second;
    for (size_t level = 0; level < placement.positions.size(); ++level) {
      route.rows[first + level].value =
          rowOf(statement, substitute(placement.positions[level], holes));
      int64_t& place = route.places[first + level + 1];
      place = kPlacesPerBody * placement.places[level] +
              (level + 1 == placement.positions.size() ? place : 0);
    }
  }
  Schedule order{.children = nestsOf(routes)};
  for (const model::Route& route : routes) {
    const Statement& statement = scop.statements[route.statement];
    if (!statement.placement) continue;
    const int first = firstPlacedLoop(statement);
    const std::vector<Schedule*> loops = loopsAround(order, route.statement);
    for (size_t level = 0; level < statement.placement->isParallel.size(); ++level) {
      if (statement.placement->isParallel[level]) loops[first + level]->isThreaded = true;
    }
    for (const auto& [other, row] : loopsAround(scop.original, route.statement)[first]->rows) {
      if (scop.statements[other].placement) continue;
      throw InputError(
          {scop.statements[other].location,
           "offsets cannot be chosen while a body sets a scalar that outlasts its loops",
           "declare it inside the body"});
    }
  }
  return order;
}

const Definition<Offsets> Offsets::kDefinition(Phase::Order, "offsets(S0: 1, 6)", apply,
                                               subject(&Offsets::statement),
                                               operands(&Offsets::values));

}  // namespace tunectl::transform
