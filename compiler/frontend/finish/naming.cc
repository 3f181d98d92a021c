#include "compiler/frontend/finish/passes.h"

#include <fmt/core.h>

#include <algorithm>

namespace tunectl::frontend {
namespace {

using Renaming = std::map<std::string, std::string>;

std::string freeName(const std::string& name, const std::set<std::string>& taken) {
  const std::string stem = shownNameOf(name);
  std::string chosen = stem;
  for (int n = 2; taken.contains(chosen); ++n) chosen = fmt::format("{}_{}", stem, n);
  return chosen;
}

/// The expression may be null.
Expr renamed(const Expr& expr, const Renaming& names) {
  if (!expr) return nullptr;
  ir::Node copy = *expr;
  if (const auto found = names.find(copy.name); found != names.end()) copy.name = found->second;
  for (Expr& operand : copy.operands) operand = renamed(operand, names);
  return copy.name == expr->name && copy.operands == expr->operands ? expr : ir::make(copy);
}

/// Loops that do not enclose each other may share a name.
void nameIterators(Body& body, const Renaming& outer, const std::set<std::string>& taken,
                   std::set<std::string>& used) {
  for (Control& control : body) {
    Renaming names = outer;
    std::set<std::string> inner = taken;
    if (control.kind == Control::Kind::Loop) {
      control.name = names[control.name] = freeName(control.name, taken);
      inner.insert(control.name);
      used.insert(control.name);
    }
    control.start = renamed(control.start, names);
    control.condition = renamed(control.condition, names);
    control.code =
        ir::mapExpressions(control.code, [&](const Expr& e) { return renamed(e, names); });
    nameIterators(control.body, names, inner, used);
    nameIterators(control.otherwise, names, inner, used);
  }
}

void listArrays(ir::Region& region, const Families& families) {
  std::set<std::string> seen;
  const auto list = [&](const std::string& name) {
    if (!seen.insert(name).second) return;
    ir::Array& array = region.arrays.emplace_back(families.at(name).array);
    // Tuned code lays a temporary out for itself.
    if (array.isTemporary) std::ranges::fill(array.strides, integer(1));
  };
  for (const Expr& node : nodesOf(region.body)) {
    if (node->op == Op::Element) list(node->name);
  }
  for (const Control* control : controlsOf(region.body)) {
    if (!control->exitValueTo.empty()) list(control->exitValueTo);
  }
}

void replaceEverywhere(ir::Region& region, const Rewriter& replace) {
  replaceExpressions(region.body, replace);
  for (ir::Array& array : region.arrays) {
    for (Expr& stride : array.strides) stride = stride ? replace(stride) : nullptr;
  }
}

void listSymbols(ir::Region& region, Symbols& symbols) {
  std::map<std::string, size_t> positions;
  replaceEverywhere(region, [&](const Expr& written) {
    Expr expr = symbols.withNamedInvariants(written);
    ir::visit(expr, [&](const Expr& node) {
      if (node->op != Op::Variable || node->name[0] != kSymbolSigil) return;
      const auto [entry, isNew] = positions.try_emplace(node->name, region.symbols.size());
      if (isNew) region.symbols.push_back(symbols.at(node->name));
      if (node->type == Scalar::Index) region.symbols[entry->second].type = node->type;
    });
    return expr;
  });
  replaceEverywhere(region, [&](const Expr& expr) {
    return ir::rewrite(expr, [&](const Expr& node) {
      const auto found = node->op == Op::Variable ? positions.find(node->name) : positions.end();
      if (found == positions.end()) return node;
      return ir::cast(node->type, ir::variable(node->name, region.symbols[found->second].type));
    });
  });
}

}  // namespace

Renaming declareNames(ir::Region& region, const Families& families, Symbols& symbols) {
  listArrays(region, families);
  listSymbols(region, symbols);

  Renaming names;
  std::set<std::string> taken;
  const auto claim = [&](std::string& name) {
    if (!names.contains(name)) taken.insert(names[name] = freeName(name, taken));
  };
  // Recipes name the user's arrays and iterators, so these choose first.
  for (ir::Array& array : region.arrays) {
    if (!array.isTemporary && !array.strides.empty()) claim(array.name);
  }
  nameIterators(region.body, {}, std::set(taken), taken);
  for (ir::Symbol& symbol : region.symbols) claim(symbol.name);
  for (ir::Array& array : region.arrays) claim(array.name);

  replaceEverywhere(region, [&](const Expr& expr) { return renamed(expr, names); });
  for (ir::Symbol& symbol : region.symbols) symbol.name = names.at(symbol.name);
  for (ir::Array& array : region.arrays) array.name = names.at(array.name);
  for (Control* control : controlsOf(region.body)) {
    if (!control->exitValueTo.empty()) control->exitValueTo = names.at(control->exitValueTo);
  }
  Renaming formerNames;
  for (const auto& [former, name] : names) formerNames[name] = former;
  return formerNames;
}

}  // namespace tunectl::frontend
