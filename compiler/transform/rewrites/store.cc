// s = 0; for k { s += x[k] }  c[i] = s   ->   c[i] = 0; for k { c[i] += x[k] }

#include <algorithm>

#include "compiler/ir/linear.h"
#include "compiler/model/affine.h"
#include "compiler/transform/operands.h"
#include "compiler/transform/rewrites/rewrite.h"

namespace tunectl::transform {
namespace {

using model::Access;
using model::Statement;

/// Whether every use of the array is that very element, inside all the loops of the statement.
bool isOnlyElement(const model::Scop& scop, int statement, const ir::Expr& element) {
  return std::ranges::all_of(model::statementsOf(scop.original), [&](int other) {
    return std::ranges::all_of(scop.statements[other].accesses, [&](const Access& access) {
      return access.array() != element->name ||
             (ir::same(access.element, element) &&
              std::ssize(model::commonLoops(scop.original, statement, other)) ==
                  scop.statements[statement].depth());
    });
  });
}

/// The array that holds the scalar, if the statement reads it and each instance has its own.
std::optional<std::string> expandedScalar(const model::Scop& scop, int statement,
                                          const std::string& scalar) {
  for (const Access& access : scop.statements[statement].accesses) {
    if (!access.isWrite && scop.array(access.array()).standsFor == scalar &&
        access.relation.is_injective() && isOnlyElement(scop, statement, access.element)) {
      return access.array();
    }
  }
  return std::nullopt;
}

bool touches(const Statement& statement, const std::string& array) {
  return std::ranges::count(statement.accesses, array, &Access::array) > 0;
}

/// Requires that the element is idle from the scalar's first write until it is stored there.
void requireIdle(const model::Plan& plan, int last, const std::string& scalar,
                 const ir::Expr& home) {
  const model::Scop& scop = *plan.scop;
  const Statement& storing = scop.statements[last];
  bool begun = false;
  bool ended = false;
  for (const int index : model::statementsOf(scop.original)) {
    const Statement& statement = scop.statements[index];
    const bool uses = touches(statement, scalar);
    if (ended && uses) refuse(statement.name + " uses the scalar later");
    const bool begins = uses && !std::exchange(begun, begun || uses);
    if (!begun || ended) continue;
    ended = index == last;
    if (statement.depth() < storing.depth() ||
        !poly::keepFirst(statement.domain, storing.depth()).is_subset(storing.domain)) {
      refuse(storing.name + " does not run in every iteration that uses the scalar");
    }
    // The first assignment may still read the element, and the last one writes it.
    const bool initialises = begins && statement.depth() == storing.depth() &&
                             statement.code.size() == 1 && statement.code[0].target;
    const isl::map kept = model::AffineReader(statement.iterators).relation(home, statement.domain);
    for (const Access& access : statement.accesses) {
      if (access.array() != home->name || (access.isWrite ? ended : initialises)) continue;
      if (access.relation.is_disjoint(kept)) continue;
      refuse(statement.name + " uses " + ir::toString(ir::simplify(home)) + " meanwhile");
    }
  }
}

void spell(Spelling& spelling, Store& step) {
  spelling.subject(step.statement);
  spelling.operand(step.scalar);
}

void apply(const Store& step, model::Plan& plan) {
  const int last = findStatement(plan, step.statement);
  const Statement& storing = statementAt(plan, last);
  const std::string& name = step.scalar;
  const auto scalar = expandedScalar(*plan.scop, last, name);
  if (!scalar) refuse(storing.name + " reads no '" + name + "' private to its iteration");
  const ir::Expr home = storing.code.size() == 1 ? storing.code[0].target : nullptr;
  if (!home || home->op != ir::Op::Element || home->name == *scalar ||
      home->type != plan.scop->array(*scalar).element ||
      !std::ranges::all_of(storing.accesses, &Access::isRegular)) {
    refuse(storing.name + " must assign one affine element of the scalar's type");
  }
  requireIdle(plan, last, *scalar, home);

  model::Scop scop = *plan.scop;
  std::set<int> remaining;
  for (const int index : model::statementsOf(scop.original)) {
    Statement& statement = scop.statements[index];
    if (touches(statement, *scalar)) {
      replaceArray(statement, *scalar, [&](const ir::Expr&) { return home; });
    }
    const ir::Block& code = statement.code;
    const bool copiesToItself = code.size() == 1 && code[0].kind == ir::Stmt::Kind::Assign &&
                                ir::same(code[0].target, home) && ir::same(code[0].value, home);
    if (!copiesToItself) remaining.insert(index);
  }
  scop.original = model::restrictTo(scop.original, remaining);
  adopt(plan, std::move(scop));
}

}  // namespace

const Definition<Store> Store::kDefinition = {
    {"store", Phase::Rewrite, "store(S2: sum)"}, spell, apply};

}  // namespace tunectl::transform
