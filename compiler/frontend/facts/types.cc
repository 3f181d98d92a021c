#include "compiler/frontend/facts/types.h"

#include <clang/AST/TypeLoc.h>
#include <fmt/core.h>

#include "compiler/frontend/facts/refusal.h"

namespace tunectl::frontend {

using ir::Scalar;

std::optional<Scalar> findScalar(clang::QualType type) {
  if (const auto* enumeration = type->getAs<clang::EnumType>()) {
    return findScalar(enumeration->getDecl()->getIntegerType());
  }
  if (const auto* complex = type->getAs<clang::ComplexType>()) {
    const auto part = findScalar(complex->getElementType());
    if (part == Scalar::Float) return Scalar::ComplexFloat;
    if (part == Scalar::Double) return Scalar::ComplexDouble;
    return part == Scalar::LongDouble ? std::optional(Scalar::ComplexLongDouble) : std::nullopt;
  }
  const auto* builtin = type->getAs<clang::BuiltinType>();
  if (!builtin) return std::nullopt;
  switch (builtin->getKind()) {
    case clang::BuiltinType::Bool: return Scalar::Bool;
    case clang::BuiltinType::Char_S:
    case clang::BuiltinType::Char_U: return Scalar::Char;
    case clang::BuiltinType::SChar: return Scalar::SignedChar;
    case clang::BuiltinType::UChar: return Scalar::UnsignedChar;
    case clang::BuiltinType::Short: return Scalar::Short;
    case clang::BuiltinType::UShort: return Scalar::UnsignedShort;
    case clang::BuiltinType::Int: return Scalar::Int;
    case clang::BuiltinType::UInt: return Scalar::UnsignedInt;
    case clang::BuiltinType::Long: return Scalar::Long;
    case clang::BuiltinType::ULong: return Scalar::UnsignedLong;
    case clang::BuiltinType::LongLong: return Scalar::LongLong;
    case clang::BuiltinType::ULongLong: return Scalar::UnsignedLongLong;
    case clang::BuiltinType::Float: return Scalar::Float;
    case clang::BuiltinType::Double: return Scalar::Double;
    case clang::BuiltinType::LongDouble: return Scalar::LongDouble;
    default: return std::nullopt;
  }
}

Scalar scalarOf(clang::QualType type, clang::SourceLocation place) {
  if (const auto scalar = findScalar(type)) return *scalar;
  if (type->isAtomicType()) refuse(place, "atomic accesses cannot be reordered");
  refuse(place, fmt::format("values of type '{}' are not supported", type.getAsString()),
         "use C's standard arithmetic types in the loops");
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

std::string hasType(const std::string& expression, std::string_view type) {
  return fmt::format("__builtin_types_compatible_p(__typeof__({}), {})", expression, type);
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

Scalar realPartOf(Scalar complex) {
  if (complex == Scalar::ComplexFloat) return Scalar::Float;
  return complex == Scalar::ComplexDouble ? Scalar::Double : Scalar::LongDouble;
}

}  // namespace tunectl::frontend
