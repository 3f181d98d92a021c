#include "compiler/codegen/c/context.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/host/call_site.h"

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

Context::Context(const ir::Kernel& kernel, size_t region, const Plan& plan,
                 const host::Binding& binding)
    : kernel(kernel),
      number(region),
      plan(plan),
      linkage(binding.linkage()),
      printer(storage, withCallees(binding.reservedNames, *plan.scop)),
      stem_(fmt::format("tunectl_{}_{}", host::identifierFor(kernel.function), region)) {
  const auto hasStem = [&](const std::string& name) { return name.starts_with(stem_); };
  while (std::ranges::any_of(binding.reservedNames, hasStem)) stem_ += "x";
  // The user's names go first, so that they keep their spelling.
  for (const ir::Symbol& symbol : this->region().symbols) printer.identifier(symbol.name);
  for (const Array& array : this->region().arrays) printer.identifier(array.name);
}

}  // namespace tunectl::codegen
