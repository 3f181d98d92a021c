#pragma once

#include <clang/Basic/SourceLocation.h>

#include <vector>

namespace clang {
class ASTContext;
class NamedDecl;
class Stmt;
class TypeSourceInfo;
}  // namespace clang

namespace tunectl::frontend {

/// What one declaration is made of and refers to, in source order and with repeats.
struct Uses {
  /// Functions, variables, typedefs, structs, unions and enumerations, each by its definition
  /// where it has one. None is declared inside a function's body, unless it is extern.
  std::vector<const clang::NamedDecl*> declarations;
  /// The same, for those that are.
  std::vector<const clang::NamedDecl*> locals;
  /// Its parameters, local variables and fields.
  std::vector<const clang::NamedDecl*> members;
  /// The files that it includes in its middle.
  std::vector<clang::FileID> files;
  bool hasFloatingPoint = false;
  bool hasDoubleConstant = false;
  bool hasHalfPrecision = false;
};

Uses usesOf(const clang::NamedDecl& declaration);
Uses usesOf(const clang::TypeSourceInfo& type, const clang::ASTContext& context);
Uses usesOf(const clang::Stmt& stmt, const clang::ASTContext& context);

}  // namespace tunectl::frontend
