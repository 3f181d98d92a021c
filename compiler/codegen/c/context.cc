#include "compiler/codegen/c/context.h"

#include <fmt/core.h>

#include <algorithm>

namespace tunectl::codegen {
namespace {

NameSet withCallees(NameSet names, const Scop& scop) {
  for (const Statement& statement : scop.statements) {
    visitExpressions(statement.code, [&](const Expr& node) {
      if (node->op == Op::Call) names.insert(node->name);
    });
  }
  return names;
}

}  // namespace

Context::Context(const ir::Kernel& kernel, size_t region, const Plan& plan, const NameSet& reserved)
    : kernel(kernel),
      number(region),
      plan(plan),
      printer(storage, withCallees(reserved, *plan.scop)),
      stem_(fmt::format("tunectl_{}_{}", kernel.function, region)) {
  const auto hasStem = [&](const std::string& name) { return name.starts_with(stem_); };
  while (std::ranges::any_of(reserved, hasStem)) stem_ += "x";
  // The user's names go first, so that they keep their spelling.
  for (const ir::Symbol& symbol : this->region().symbols) printer.identifier(symbol.name);
  for (const Array& array : this->region().arrays) printer.identifier(array.name);
}

}  // namespace tunectl::codegen
