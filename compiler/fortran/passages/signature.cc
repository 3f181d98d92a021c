#include "compiler/fortran/passages/signature.h"

#include "compiler/ir/lists.h"

namespace tunectl::fortran {

Signature::Signature(const Tree& tree, const Translator& translator, const Liveness& liveness) {
  const auto isLocal = [&](const Variable& variable) {
    return variable.wholeSymbol != 0 && variable.symbol->form() == Symbol::EXPLICIT &&
           liveness.isPrivate(variable.wholeSymbol) &&
           std::ranges::none_of(variable.dimensions, [](const Dimension& dimension) {
             return dimension.hasFreeLower() || dimension.hasFreeExtent();
           });
  };
  std::string text = translator.code();
  std::set<std::string> shapes;
  for (const Variable& variable : translator.variables().all()) {
    if (variable.origin != Variable::Origin::Host || variable.dimensions.empty()) continue;
    text += variable.declaration(tree) + ' ';
    for (const Dimension& dimension : variable.dimensions)
      shapes.insert({dimension.lowerName, dimension.extentName});
  }
  const std::set<std::string> named = identifiersIn(text);
  for (const Variable& variable : translator.variables().all()) {
    if (variable.origin == Variable::Origin::Table) tables.push_back(&variable);
    if (variable.origin != Variable::Origin::Host ||
        (shapes.contains(variable.name) && !named.contains(variable.name)))
      continue;
    (isLocal(variable) ? locals : variable.isMemory ? memories : values).push_back(&variable);
  }
  results = filtered(values, [&](const Variable* value) {
    return value->isWritten && liveness.isReadLater(value->wholeSymbol);
  });
}

bool Signature::takes(const std::string& name) const {
  return contains(values, name, &Variable::name);
}

std::string resultNameOf(const Variable& result) { return result.name + "_Out"; }

}  // namespace tunectl::fortran
