#include "compiler/frontend/values/arithmetic.h"

#include <fmt/core.h>

#include "compiler/frontend/facts/types.h"

namespace tunectl::frontend {

using ir::Expr;
using ir::Op;
using ir::Scalar;

namespace {

std::string_view suffixOf(Scalar real) {
  if (real == Scalar::Float) return "f";
  return real == Scalar::Double ? "" : "l";
}

/// C does not give the real operand an imaginary part, which would turn infinities into NaNs and
/// change the signs of zeros.
Expr mixed(Op op, const Expr& left, const Expr& right) {
  const bool complexFirst = ir::isComplex(left->type);
  const Expr& complex = complexFirst ? left : right;
  const Expr real = convert(realPartOf(complex->type), complexFirst ? right : left);
  const auto with = [&](const Expr& part) {
    return complexFirst ? ir::binary(op, part, real) : ir::binary(op, real, part);
  };
  if (ir::isComparison(op) || (op == Op::Divide && !complexFirst)) {
    return ir::binary(op, convert(complex->type, left), convert(complex->type, right));
  }
  Expr imaginary = partOf(complex, true);
  if (op == Op::Multiply || op == Op::Divide) imaginary = with(imaginary);
  if (op == Op::Subtract && !complexFirst) imaginary = ir::unary(Op::Negate, imaginary);
  return complexOf(with(partOf(complex, false)), imaginary);
}

}  // namespace

Expr convert(Scalar type, const Expr& value) {
  const bool folds = value->op == Op::Integer && ir::isInteger(type) && type != Scalar::Index &&
                     value->value >= lowestOf(type) && value->value <= highestOf(type);
  return folds ? ir::integer(value->value, type) : ir::cast(type, value);
}

Expr zeroOf(Scalar type) { return convert(type, ir::integer(0, Scalar::Int)); }

Expr isNonzero(const Expr& value) {
  if (value->op == Op::Integer) return ir::integer(value->value != 0 ? 1 : 0, Scalar::Int);
  const auto uncast = [](Expr inner) {
    while (inner->op == Op::Cast) inner = inner->operands[0];
    return inner;
  };
  if (isTruthValue(uncast(value)->op)) return convert(Scalar::Int, uncast(value));
  const Expr promoted = ir::sizeOf(value->type) < 4 ? convert(Scalar::Int, value) : value;
  return ir::binary(Op::NotEqual, promoted, zeroOf(promoted->type));
}

Expr applyOperator(Op op, const Expr& left, const Expr& right) {
  if (ir::isComplex(left->type) != ir::isComplex(right->type)) return mixed(op, left, right);
  const bool shifts = op == Op::ShiftLeft || op == Op::ShiftRight;
  return ir::binary(op, left, shifts ? right : convert(left->type, right));
}

Expr floatingLiteral(const llvm::APFloat& value, Scalar type) {
  if (value.isInfinity())
    return ir::literal(fmt::format("__builtin_inf{}()", suffixOf(type)), type);
  if (type == Scalar::LongDouble) {
    std::array<char, 64> hex{};
    value.convertToHexString(hex.data(), 0, false, llvm::APFloat::rmNearestTiesToEven);
    return ir::literal(std::string(hex.data()) + "L", type);
  }
  std::string text = type == Scalar::Float ? fmt::format("{}", value.convertToFloat())
                                           : fmt::format("{}", value.convertToDouble());
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return ir::literal(text.append(suffixOf(type)), type);
}

Expr compileTimeValueOf(const clang::NamedDecl& decl) {
  const auto* enumerator = dyn_cast<clang::EnumConstantDecl>(&decl);
  const auto* variable = dyn_cast<VarDecl>(&decl);
  if (!enumerator && !(variable && isCompileTimeConstant(*variable))) return nullptr;
  const auto type = findScalar(llvm::cast<clang::ValueDecl>(decl).getType());
  if (!type) return nullptr;
  const VarDecl* definition = nullptr;
  if (variable) variable->getAnyInitializer(definition);
  const clang::APValue value =
      enumerator ? clang::APValue(enumerator->getInitVal()) : *definition->evaluateValue();
  if (value.isFloat()) {
    if (value.getFloat().isNaN()) return nullptr;
    const Expr size = floatingLiteral(abs(value.getFloat()), *type);
    return value.getFloat().isNegative() ? ir::unary(Op::Negate, size) : size;
  }
  const llvm::APSInt& bits = value.getInt();
  return ir::integer(
      bits.isSigned() ? bits.getSExtValue() : static_cast<int64_t>(bits.getZExtValue()), *type);
}

bool hasAtMost(int nodes, const Expr& expr) {
  return !ir::anyOf(expr, [&](const Expr& /*node*/) { return --nodes < 0; });
}

}  // namespace tunectl::frontend
