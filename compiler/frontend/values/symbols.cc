#include "compiler/frontend/values/symbols.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "compiler/frontend/values/normal_form.h"
#include "compiler/ir/syntax.h"

namespace tunectl::frontend {
namespace {

bool isDivision(Op op) {
  return op == Op::Divide || op == Op::Remainder || op == Op::FloorDivide || op == Op::Modulo;
}

bool isShift(Op op) { return op == Op::ShiftLeft || op == Op::ShiftRight; }

/// Whether the node is quasi-affine if its operands are.
bool isAffineOperation(const Expr& expr) {
  if (expr->type != Scalar::Index) return false;
  const auto isNumber = [&](int i) { return expr->operands[i]->op == Op::Integer; };
  if (expr->op == Op::Multiply) return isNumber(0) || isNumber(1);
  if (isDivision(expr->op)) return isNumber(1) && expr->operands[1]->value > 0;
  return expr->op != Op::Cast && !isShift(expr->op);
}

std::string asPrimary(const std::string& text) {
  const bool isPlain = std::ranges::all_of(
      text, [](char c) { return llvm::isAlnum(c) || llvm::StringRef("_.[]").contains(c); });
  return isPlain ? text : "(" + text + ")";
}

/// A name for a value that is computed from other symbols.
std::string nameFor(const Expr& expr) {
  constexpr size_t kMostParts = 3;
  std::vector<std::string> parts;
  ir::visit(expr, [&](const Expr& node) {
    if (node->op == Op::Variable && parts.size() < kMostParts) {
      parts.push_back(shownNameOf(node->name));
    }
  });
  if (expr->op == Op::Multiply) return fmt::to_string(fmt::join(parts, "_by_"));
  parts.insert(parts.begin(), "from");
  return fmt::to_string(fmt::join(parts, "_"));
}

}  // namespace

bool isInvariant(const Expr& expr) {
  return !ir::anyOf(expr, [](const Expr& node) {
    // Only an Index division or shift is printed with a check against its undefined cases.
    const bool mayTrap = (isDivision(node->op) || isShift(node->op)) &&
                         node->type != Scalar::Index && ir::isInteger(node->type) &&
                         node->operands[1]->op != Op::Integer;
    return mayTrap || node->op == Op::Element || node->op == Op::Reinterpret || isIterator(node);
  });
}

bool isAffine(const Expr& expr) {
  if (isAffineOperation(expr) && std::ranges::all_of(expr->operands, isAffine)) return true;
  return expr->type == Scalar::Index && isInvariant(expr);
}

std::string describe(const Expr& expr) {
  return ir::toString(ir::rewrite(expr, [](const Expr& node) {
    if (node->op == Op::Within || node->op == Op::Cast) return node->operands[0];
    return node->op == Op::Variable ? ir::variable(shownNameOf(node->name), node->type) : node;
  }));
}

Expr Symbols::add(const std::string& argument, const std::string& shown, Scalar type,
                  Expr estimate) {
  // Polynomials sort their atoms by name, and read best in the order of what is shown.
  const std::string& name =
      namesByArgument_.try_emplace(argument, makeName(kSymbolSigil, shown + " " + argument, shown))
          .first->second;
  symbols_.try_emplace(name, ir::Symbol{name, type, type, std::move(estimate)});
  arguments_.try_emplace(name, argument);
  return ir::variable(name, type);
}

Expr Symbols::addConstant(const std::string& name, Scalar type, int64_t value) {
  const Expr symbol = add(name, name, type, integer(value));
  constants_[symbol->name] = value;
  if (!lessons_.pinned.contains(symbol->name)) return symbol;
  requireValue(name, value);
  return integer(value, type);
}

std::optional<int64_t> Symbols::presentValue(const Expr& expr) const {
  const bool hasUnknown = ir::anyOf(expr, [&](const Expr& node) {
    return node->op == Op::Variable && !constants_.contains(node->name);
  });
  return hasUnknown ? std::nullopt : ir::evaluate(expr, constants_);
}

void Symbols::pin(const Expr& expr) {
  ir::visit(expr, [&](const Expr& node) {
    if (node->op == Op::Variable && constants_.contains(node->name)) {
      lessons_.learn(lessons_.pinned, node->name);
    }
  });
}

void Symbols::pinSmall(const Expr& expr) {
  ir::visit(expr, [&](const Expr& node) {
    const auto found = node->op == Op::Variable ? constants_.find(node->name) : constants_.end();
    if (found != constants_.end() && std::abs(found->second) <= kLargestSmall) pin(node);
  });
}

Expr Symbols::estimateOf(const Expr& invariant) const {
  if (invariant->op == Op::Variable) return at(invariant->name).estimate;
  if (invariant->op == Op::Within) return estimateOf(invariant->operands[0]);
  if (invariant->op == Op::Cast || isShift(invariant->op)) return nullptr;
  return mapIfKnown(invariant, [&](const Expr& operand) { return estimateOf(operand); });
}

Expr Symbols::withNamedInvariants(const Expr& expr) {
  if (expr->type != Scalar::Index || isAffineOperation(expr) || !isInvariant(expr)) {
    return ir::mapOperands(expr, [&](const Expr& operand) { return withNamedInvariants(operand); });
  }
  if (const Expr expanded = normalized(expr); !ir::same(expanded, expr)) {
    return withNamedInvariants(expanded);
  }
  // A constant factor stays outside, so that 2nm and nm share a symbol.
  const Polynomial product(expr);
  if (const auto& [monomial, factor] = *product.terms().begin(); factor != 1) {
    return times(integer(factor), withNamedInvariants(Polynomial(monomial, 1).toExpr()));
  }
  return named(expr);
}

Expr Symbols::named(const Expr& invariant) {
  return addIndex(textOf(invariant), nameFor(invariant), estimateOf(invariant));
}

std::string Symbols::textOf(const Expr& invariant) {
  const auto operand = [&](int i) { return textOf(invariant->operands[i]); };
  const std::string_view type = ir::spelling(invariant->type);
  switch (invariant->op) {
    case Op::Integer:
      if (invariant->value == INT64_MIN) return fmt::format("(({})(-{}L - 1))", type, INT64_MAX);
      if (invariant->type != Scalar::Index && invariant->type != Scalar::Int) {
        return fmt::format("(({}){})", type, invariant->value);
      }
      return asPrimary(std::to_string(invariant->value));
    case Op::Literal: return asPrimary(invariant->name);
    case Op::Variable: {
      const std::string text = asPrimary(argumentOf(invariant->name));
      const bool widens =
          invariant->type == Scalar::Index && at(invariant->name).declared != Scalar::Long;
      return widens ? fmt::format("((long){})", text) : text;
    }
    case Op::Cast: return fmt::format("(({}){})", type, operand(0));
    case Op::Select: return fmt::format("({} != 0 ? {} : {})", operand(0), operand(1), operand(2));
    case Op::Call: {
      const auto arguments = mapped(indices(invariant->operands.size()), operand);
      return fmt::format("{}({})", invariant->name, fmt::join(arguments, ", "));
    }
    default:
      return invariant->type == Scalar::Index ? textOfIndex(invariant) : textOfOperator(invariant);
  }
}

std::string Symbols::textOfOperator(const Expr& expr) {
  const std::string_view token = ir::syntaxOf(expr->op)->token;
  const std::string left = textOf(expr->operands[0]);
  return expr->operands.size() == 1
             ? fmt::format("({}{})", token, left)
             : fmt::format("({} {} {})", left, token, textOf(expr->operands[1]));
}

std::string Symbols::textOfIndex(const Expr& expr) {
  const auto& operands = expr->operands;
  if (operands.size() == 1) return textOfOperator(expr);
  const auto bound = [&](Op op, const Expr& value, const Expr& limit) {
    require(ir::binary(op, value, limit), describe(value) + " is out of range");
  };
  if (expr->op == Op::Within) {
    bound(Op::GreaterEqual, operands[0], operands[1]);
    if (!ir::isConstant(operands[2], INT64_MAX)) bound(Op::LessEqual, operands[0], operands[2]);
    return textOf(operands[0]);
  }
  if (isDivision(expr->op)) bound(Op::Greater, operands[1], integer(0));
  if (isShift(expr->op)) textOf(ir::within(operands[1], integer(0), integer(62)));

  const std::string a = textOf(operands[0]);
  const std::string b = textOf(operands[1]);
  const auto isSmall = [&](const Expr& factor) {
    return factor->op == Op::Variable && ir::sizeOf(at(factor->name).declared) < 8 &&
           at(factor->name).declared != Scalar::UnsignedInt;
  };
  switch (expr->op) {
    case Op::Min: return fmt::format("({0} < {1} ? {0} : {1})", a, b);
    case Op::Max: return fmt::format("({0} > {1} ? {0} : {1})", a, b);
    case Op::Modulo: return fmt::format("(({0} % {1} + {1}) % {1})", a, b);
    case Op::FloorDivide: return fmt::format("({0} / {1} - ({0} % {1} < 0))", a, b);
    // The original may never compute these, so they must not overflow a signed type.
    case Op::ShiftLeft: return fmt::format("((long)((unsigned long){} << {}))", a, b);
    case Op::Multiply:
      if (isAffineOperation(expr) || std::ranges::all_of(operands, isSmall)) break;
      return fmt::format("((long)((unsigned long){} * (unsigned long){}))", a, b);
    default: break;
  }
  return fmt::format("({} {} {})", a, ir::syntaxOf(expr->op)->token, b);
}

void Symbols::require(const std::string& condition, const std::string& reason) {
  if (checked_.insert(condition).second) checks_.push_back({condition, reason});
}

void Symbols::require(const Expr& invariant, const std::string& reason) {
  if (invariant->op != Op::Integer || invariant->value == 0) require(textOf(invariant), reason);
}

void Symbols::requireValue(const std::string& constant, int64_t value) {
  require(fmt::format("({}) == {}", constant, value), fmt::format("{} is not {}", constant, value));
}

void Symbols::requireSize(const std::string& object, int64_t bytes) {
  require(fmt::format("sizeof {} == {}", object, bytes), "the size of " + object + " has changed");
}

}  // namespace tunectl::frontend
