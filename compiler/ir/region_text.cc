#include "compiler/ir/region_text.h"

#include <fmt/format.h>

namespace tunectl::ir {
namespace {

std::string lineOf(const Symbol& symbol) {
  if (symbol.type != Scalar::Index)
    return fmt::format("symbol {}: {}\n", symbol.name, spelling(symbol.type));
  return fmt::format("symbol {}: index from {}\n", symbol.name, spelling(symbol.declared));
}

std::string lineOf(const Array& array) {
  std::vector<std::string> strides;
  for (const Expr& stride : array.strides) strides.push_back(stride ? toString(stride) : "pointer");
  std::string lines = fmt::format("array {}: {}", array.name, spelling(array.element));
  if (!strides.empty()) lines += fmt::format(", strides ({})", fmt::join(strides, ", "));
  if (array.isTemporary) return lines + ", temporary\n";
  return lines +
         (!array.liveOut     ? ", not read afterwards"
          : array.isConfined ? ", not read elsewhere"
                             : "") +
         (array.separate ? ", separate\n" : "\n");
}

std::string controlHead(const Control& control) {
  switch (control.kind) {
    case Control::Kind::Statement:
      return fmt::format("statement at line {}", control.location.line);
    case Control::Kind::Branch: return "if " + toString(control.condition);
    case Control::Kind::Loop: break;
  }
  return fmt::format("{} {} = {} by {} while {}{}", control.parallel ? "parallel" : "for",
                     control.name, toString(control.start), control.step,
                     toString(control.condition),
                     control.exitValueTo.empty() ? "" : ", left in " + control.exitValueTo);
}

std::string linesOf(const std::vector<Control>& controls, int indent) {
  const std::string margin(indent, ' ');
  std::string lines;
  for (const Control& control : controls) {
    lines += margin + controlHead(control) + '\n';
    lines += toString(control.code, indent + 2) + linesOf(control.body, indent + 2);
    if (!control.otherwise.empty())
      lines += margin + "else\n" + linesOf(control.otherwise, indent + 2);
  }
  return lines;
}

}  // namespace

std::string toString(const Region& region) {
  std::string lines;
  for (const Symbol& symbol : region.symbols) lines += lineOf(symbol);
  for (const Array& array : region.arrays) lines += lineOf(array);
  return lines + linesOf(region.body, 0);
}

}  // namespace tunectl::ir
