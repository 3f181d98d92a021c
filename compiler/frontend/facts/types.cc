#include "compiler/frontend/facts/types.h"

#include <clang/AST/TypeLoc.h>
#include <fmt/core.h>

#include "base/error.h"
#include "compiler/frontend/facts/refusal.h"
#include "compiler/ir/syntax.h"

namespace tunectl::frontend {

using ir::Scalar;

std::optional<Scalar> findScalar(QualType type) {
  using Builtin = clang::BuiltinType;
  // In the order of Scalar.
  static constexpr std::array kKinds = {
      Builtin::Bool,     Builtin::Char_S,    Builtin::SChar, Builtin::UChar,  Builtin::Short,
      Builtin::UShort,   Builtin::Int,       Builtin::UInt,  Builtin::Long,   Builtin::ULong,
      Builtin::LongLong, Builtin::ULongLong, Builtin::Float, Builtin::Double, Builtin::LongDouble};
  static_assert(kKinds.size() == llvm::to_underlying(Scalar::ComplexFloat));
  if (const auto* enumeration = type->getAs<clang::EnumType>()) {
    const QualType integer = enumeration->getDecl()->getIntegerType();
    return integer.isNull() ? std::nullopt : findScalar(integer);  // `enum e;` has none.
  }
  if (const auto* complex = type->getAs<clang::ComplexType>()) {
    const auto part = findScalar(complex->getElementType());
    if (part == Scalar::Float) return Scalar::ComplexFloat;
    if (part == Scalar::Double) return Scalar::ComplexDouble;
    return part == Scalar::LongDouble ? std::optional(Scalar::ComplexLongDouble) : std::nullopt;
  }
  const auto* builtin = type->getAs<Builtin>();
  if (!builtin) return std::nullopt;
  if (builtin->getKind() == Builtin::Char_U) return Scalar::Char;
  const auto* found = std::ranges::find(kKinds, builtin->getKind());
  return found == kKinds.end() ? std::nullopt : std::optional(Scalar(found - kKinds.begin()));
}

Scalar scalarOf(QualType type, SourceLocation place) {
  if (const auto scalar = findScalar(type)) return *scalar;
  if (type->isAtomicType()) refuse(place, "atomic accesses cannot be reordered");
  refuse(place, fmt::format("values of type '{}' are not supported", type.getAsString()),
         "use C's standard arithmetic types in the loops");
}

ir::Op operatorOf(const clang::BinaryOperator& expr) {
  const std::string_view token = expr.getOpcodeStr().drop_back(expr.isAssignmentOp() ? 1 : 0);
  for (ir::Op op = ir::Op::Add; ir::syntaxOf(op); op = ir::Op(llvm::to_underlying(op) + 1)) {
    if (ir::syntaxOf(op)->token == token) return op;
  }
  throw InternalError("not an arithmetic operator");
}

std::vector<const clang::Expr*> writtenExtentsOf(const clang::DeclaratorDecl& decl) {
  return writtenExtentsOf(decl.getTypeSourceInfo());
}

std::vector<const clang::Expr*> writtenExtentsOf(const clang::TypeSourceInfo* written) {
  std::vector<const clang::Expr*> extents;
  for (clang::TypeLoc part = written ? written->getTypeLoc() : clang::TypeLoc(); !part.isNull();) {
    if (const auto array = part.getAs<clang::ArrayTypeLoc>())
      extents.push_back(array.getSizeExpr());
    const auto alias = part.getAs<clang::TypedefTypeLoc>();
    part = alias ? alias.getTypedefNameDecl()->getTypeSourceInfo()->getTypeLoc()
                 : part.getNextTypeLoc();
  }
  return extents;
}

std::string isPointerInC(const std::string& expression) {
  return fmt::format("__builtin_types_compatible_p(__typeof__({0}), __typeof__(&{0}[0]))",
                     expression);
}

int64_t lowestOf(Scalar type) {
  return type == Scalar::Char || type == Scalar::Bool || ir::isUnsigned(type)
             ? 0
             : -highestOf(type) - 1;
}

int64_t highestOf(Scalar type) {
  if (type == Scalar::Bool) return 1;
  if (ir::sizeOf(type) == 8) return INT64_MAX;
  const bool hasSign = type == Scalar::Char || !ir::isUnsigned(type);
  return (int64_t{1} << (8 * ir::sizeOf(type) - (hasSign ? 1 : 0))) - 1;
}

}  // namespace tunectl::frontend
