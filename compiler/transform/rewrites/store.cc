// s = 0; for k { s += x[k] }  c[i] = s   ->   c[i] = 0; for k { c[i] += x[k] }

#include "compiler/transform/rewrites/rewrite.h"

namespace tunectl::transform {
namespace {

/// Whether every use of the array is that very element, inside all the loops of the statement.
bool isOnlyElement(const Scop& scop, int statement, const Expr& element) {
  return std::ranges::all_of(usesOf(scop, scop.running(), element->name), [&](const Use& use) {
    return same(use.access.element, element) &&
           std::ssize(commonLoops(scop.original, statement, use.statement)) ==
               scop.statements[statement].depth();
  });
}

/// The array that holds the scalar, if the statement reads it and each instance has its own.
std::optional<std::string> expandedScalar(const Scop& scop, int statement,
                                          const std::string& scalar) {
  for (const Access& access : scop.statements[statement].accesses) {
    if (!access.isWrite && scop.array(access.array()).standsFor == scalar &&
        access.relation.is_injective() && isOnlyElement(scop, statement, access.element)) {
      return access.array();
    }
  }
  return std::nullopt;
}

/// Requires that the element is idle from the scalar's first write until it is stored there.
void requireIdle(const Plan& plan, int last, const std::string& scalar, const Expr& home) {
  const Scop& scop = *plan.scop;
  const Statement& storing = scop.statements[last];
  bool begun = false;
  bool ended = false;
  for (const int index : scop.running()) {
    const Statement& statement = scop.statements[index];
    const bool uses = statement.touches(scalar);
    if (ended && uses) refuse("{} uses the scalar later", statement.name);
    const bool begins = uses && !std::exchange(begun, begun || uses);
    if (!begun || ended) continue;
    ended = index == last;
    if (statement.depth() < storing.depth() ||
        !poly::keepFirst(statement.domain, storing.depth()).is_subset(storing.domain)) {
      refuse("{} does not run in every iteration that uses the scalar", storing.name);
    }
    // The first assignment may still read the element, and the last one writes it.
    const bool initialises = begins && statement.depth() == storing.depth() &&
                             statement.code.size() == 1 && statement.code[0].target;
    const isl::map kept = model::AffineReader(statement.iterators).relation(home, statement.domain);
    for (const Access& access : statement.accesses) {
      if (access.array() != home->name || (access.isWrite ? ended : initialises)) continue;
      if (access.relation.is_disjoint(kept)) continue;
      refuse("{} uses {} meanwhile", statement.name, ir::toString(simplify(home)));
    }
  }
}

void apply(const Store& step, Plan& plan) {
  const int last = findStatement(plan, step.statement);
  const Statement& storing = plan.statement(last);
  const std::string& name = step.scalar;
  const auto scalar = expandedScalar(*plan.scop, last, name);
  if (!scalar) refuse("{} reads no '{}' private to its iteration", storing.name, name);
  const Expr home = storing.code.size() == 1 ? storing.code[0].target : nullptr;
  if (!home || home->op != Op::Element || home->name == *scalar ||
      home->type != plan.array(*scalar).element ||
      !std::ranges::all_of(storing.accesses, &Access::isRegular)) {
    refuse("{} must assign one affine element of the scalar's type", storing.name);
  }
  requireIdle(plan, last, *scalar, home);

  Scop scop = *plan.scop;
  std::set<int> remaining;
  for (const int index : scop.running()) {
    Statement& statement = scop.statements[index];
    if (statement.touches(*scalar)) {
      replaceArray(statement, *scalar, [&](const Expr&) { return home; });
    }
    const Block& code = statement.code;
    const bool copiesToItself = code.size() == 1 && code[0].kind == Stmt::Kind::Assign &&
                                same(code[0].target, home) && same(code[0].value, home);
    if (!copiesToItself) remaining.insert(index);
  }
  scop.original = restrictTo(scop.original, remaining);
  adopt(plan, std::move(scop));
}

}  // namespace

const Definition<Store> Store::kDefinition(Phase::Rewrite, "store(S2: sum)", apply,
                                           subject(&Store::statement), operand(&Store::scalar));

}  // namespace tunectl::transform
