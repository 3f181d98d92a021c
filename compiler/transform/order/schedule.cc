// States any affine order of whole nests outright.

#include <cctype>

#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

using model::Route;
using model::Row;

/// Generated code declares a variable of that name.
bool isLoopName(const std::string& name) {
  constexpr std::string_view kKeywords =
      " alignas alignof asm auto bool break case char const constexpr continue default do double"
      " else enum extern false float for goto if inline int long nullptr register restrict return"
      " short signed sizeof static static_assert struct switch thread_local true typedef typeof"
      " typeof_unqual union unsigned void volatile while ";
  const auto isPlain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return std::ranges::all_of(name, isPlain) && std::islower(name[0]) != 0 &&
         kKeywords.find(' ' + name + ' ') == std::string_view::npos;
}

/// The last of the row's iterators that names no loop yet.
std::string nameFor(const Sum& sum, const Route& route) {
  for (auto term = sum.terms.rbegin(); term != sum.terms.rend(); ++term) {
    if (!route.has(term->word)) return term->word;
  }
  return "";
}

void addRow(Route& route, const std::string& wanted, const isl::aff& value) {
  std::string name = wanted;
  for (size_t number = route.rows.size(); name.empty() || route.has(name); ++number) {
    name = "c" + std::to_string(number);
  }
  route.rows.push_back({name, value});
  route.places.push_back(0);
}

/// Adds the original loops that the rows leave open, so that no two instances tie.
void complete(const Scop& scop, Route& route) {
  const int depth = scop.statements[route.statement].depth();
  for (const Schedule* loop : loopsAround(scop.original, route.statement)) {
    const Row& original = loop->rows.at(route.statement);
    const isl::map rows = poly::mapping(depth, mapped(route.rows, &Row::value));
    if (!rows.reverse().apply_range(original.value.as_map()).is_single_valued())
      addRow(route, original.name, original.value);
  }
}

Route routeOf(const Plan& plan, const Reschedule::Order& order) {
  Route route{findStatement(plan, order.statement)};
  const Statement& statement = plan.statement(route.statement);
  for (const Reschedule::Level& level : order.levels) {
    if (level.place) {
      route.places.back() = *level.place;
      continue;
    }
    isl::aff value = poly::constant(statement.depth(), level.value.constant);
    for (const Term& term : level.value.terms) {
      const int position = indexOf(statement.iterators, term.word);
      if (position == statement.depth())
        refuse("{} has no iterator '{}'", statement.name, term.word);
      value = value.add(poly::variable(statement.depth(), position).scale(term.factor));
    }
    requireGentle(value);
    if (!level.name.empty() && !isLoopName(level.name)) {
      refuse("'{}' cannot name a loop in C", level.name);
    }
    addRow(route, level.name.empty() ? nameFor(level.value, route) : level.name, value);
  }
  complete(*plan.scop, route);
  return route;
}

void spell(Spelling& spelling, Reschedule& step) {
  spelling.clauses(step.orders, [&](Reschedule::Order& order) {
    spelling.subject(order.statement);
    spelling.operands(order.levels, 0);
  });
}

void apply(const Reschedule& step, Plan& plan) {
  std::vector<Route> routes;
  std::set<int> listed;
  for (const Reschedule::Order& order : step.orders) {
    routes.push_back(routeOf(plan, order));
    if (!listed.insert(routes.back().statement).second)
      refuse("{} is named twice", order.statement);
  }
  const auto replaced = [&](const Schedule& nest) {
    return std::ranges::any_of(listed, [&](int statement) { return nest.holds(statement); });
  };
  auto& nests = plan.schedule.children;
  for (const Schedule& nest : nests) {
    for (const int statement : statementsOf(nest)) {
      if (!replaced(nest) || listed.contains(statement)) continue;
      refuse("{} is in the same nest; list it too", plan.statement(statement).name);
    }
  }
  const std::vector<Schedule> built = nestsOf(routes);
  const auto place = std::ranges::find_if(nests, replaced) - nests.begin();
  std::erase_if(nests, replaced);
  nests.insert(nests.begin() + place, built.begin(), built.end());
}

}  // namespace

const Definition<Reschedule> Reschedule::kDefinition(Phase::Order,
                                                     "schedule(S0: t, [0], i | S1: t, [1], i + 1)",
                                                     apply, spell);

}  // namespace tunectl::transform
