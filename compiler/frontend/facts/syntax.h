#pragma once

// What a piece of Clang's tree is, by its form alone.

#include <clang/AST/Decl.h>
#include <clang/AST/Expr.h>
#include <clang/AST/ExprCXX.h>
#include <fmt/format.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <optional>
#include <vector>

namespace tunectl::frontend {

// Clang's Expr and Stmt keep their namespace, since the IR has its own.
using clang::FunctionDecl;
using clang::QualType;
using clang::SourceLocation;
using clang::VarDecl;
using llvm::dyn_cast;
using llvm::dyn_cast_or_null;
using llvm::isa;

using GivenValues = std::vector<std::pair<const clang::ValueDecl*, const clang::Expr*>>;

template <typename Kind>
std::vector<const Kind*> allOfKind(const auto& nodes) {
  std::vector<const Kind*> found;
  for (const auto* node : nodes) {
    if (const auto* one = dyn_cast<Kind>(node)) found.push_back(one);
  }
  return found;
}

/// Empty for an operator or a constructor, whose name is no identifier.
inline llvm::StringRef nameOf(const clang::NamedDecl& decl) {
  return decl.getIdentifier() ? decl.getName() : "";
}

/// What runs with it: its children, without the absent ones and a lambda's body.
llvm::SmallVector<const clang::Stmt*, 4> partsOf(const clang::Stmt& stmt);
/// What a call runs: a constructor's initialisers, and then the body. None without a definition.
llvm::SmallVector<const clang::Stmt*, 4> partsOf(const FunctionDecl& function);
/// Calls `visitor` on a statement, which may be null, and on all that is inside it, parents first.
/// It does not recurse, since expressions may be deep.
void walk(const clang::Stmt* root, llvm::function_ref<void(const clang::Stmt&)> visitor);
bool anyPart(const clang::Stmt* root, llvm::function_ref<bool(const clang::Stmt&)> predicate);

// These take any statement or null, and give null or nothing unless it has the form.

const clang::Expr* operandOf(const clang::Stmt* stmt, clang::UnaryOperatorKind kind);
const clang::Expr* operandOf(const clang::Stmt* stmt, clang::CastKind kind);
const clang::BinaryOperator* asBinary(const clang::Stmt* stmt, clang::BinaryOperatorKind kind);
const FunctionDecl* calleeOf(const clang::Stmt* stmt);  ///< A constructor too.
/// Whether it is `std::min`, `max` or `clamp` of references, and so one of them.
bool isStandardChoice(const clang::Stmt* stmt);
/// What a node of C++ that only marks or brackets an expression stands for.
const clang::Expr* wrappedBy(const clang::Stmt* stmt);
/// The lvalue whose address it gives.
const clang::Expr* addressedBy(const clang::Stmt* stmt);
std::vector<const VarDecl*> declaredBy(const clang::Stmt* stmt);
/// What a declaration or an `=` gives to variables and fields.
GivenValues valuesGivenBy(const clang::Stmt* stmt);

template <typename Decl>
const Decl* namedBy(const clang::Stmt* stmt) {
  const auto* reference = dyn_cast_or_null<clang::DeclRefExpr>(stmt);
  return reference ? dyn_cast<Decl>(reference->getDecl()) : nullptr;
}

/// Without parentheses, and all that `wrappedBy` sees through.
const clang::Expr& unwrapped(const clang::Expr& expr);

/// The object on which a method is called, or the pointer to it; otherwise null.
const clang::Expr* objectOf(const clang::CallExpr& call);

/// The statement without the attributes that Clang makes of loop pragmas.
const clang::Stmt& withoutAttributes(const clang::Stmt& stmt);

/// The variable or the field that the expression names, or null.
const clang::ValueDecl* declarationOf(const clang::Expr& expr);
/// The variable that the expression names, or null.
const VarDecl* variableOf(const clang::Expr* expr);
/// The variable that holds the whole of an lvalue; null where a pointer or a reference leads to it.
const VarDecl* holderOf(const clang::Expr* lvalue);
/// The variables that the statement itself gives a pointer or a reference to, or changes other than
/// by their names.
std::vector<const VarDecl*> lentBy(const clang::Stmt& stmt);

/// Whether it is a number that C++ knows as it compiles: `constexpr`, or a `const` integer.
bool isCompileTimeConstant(const VarDecl& variable);

/// Whether it is static, and yet C++ computes its first value only when the program gets there.
bool isSetAtRunTime(const VarDecl& variable);
/// Null for a parameter, whose default says nothing of its value.
const clang::Expr* initializerOf(const VarDecl& variable);
/// The object that a trivial copy or move constructor is given; otherwise null.
const clang::Expr* originalOf(const clang::Expr& copy);
/// What an assignment, `++` or `--` stores to; null for any other statement.
const clang::Expr* targetOf(const clang::Stmt& stmt);

/// Null for a variable at file scope.
const FunctionDecl* ownerOf(const VarDecl& variable);
/// Whether the file, as it was parsed, neither stores to the variable nor takes an address in it.
bool isOnlyRead(const VarDecl& variable);

/// What an array holds or a pointer points to; null for any other type.
QualType innerTypeOf(QualType type);
/// Through pointers too. The extents of a pointer to rows are no child of any statement.
std::vector<const clang::Expr*> variableExtentsOf(QualType type);

/// The parts of a `for`, `while` or `do`; any but the body may be null.
struct LoopParts {
  const clang::Stmt* loop;
  const clang::Stmt* init;
  const clang::Expr* condition;
  const clang::Expr* advance;
  const clang::Stmt* body;
};
std::optional<LoopParts> loopPartsOf(const clang::Stmt& stmt);
/// What C++ runs before the condition of a branch or a loop: as `x` in `if (int x = f(); x > 0)`.
llvm::SmallVector<const clang::Stmt*, 2> headOf(const clang::Stmt& stmt);

/// Whether it is `do ... while (0)`.
bool runsOnce(const clang::Stmt& stmt);

/// The library function that a call names, without `__builtin_`; empty if the file defines it.
llvm::StringRef libraryNameOf(const clang::CallExpr& call);

/// Whether the statement is just `__builtin_unreachable()`, which promises that it never runs.
bool isUnreachable(const clang::Stmt& stmt);

}  // namespace tunectl::frontend

/// A declaration prints as its name.
template <std::derived_from<clang::NamedDecl> Decl>
struct fmt::formatter<Decl> : formatter<std::string> {
  auto format(const Decl& decl, format_context& context) const {
    return formatter<std::string>::format(decl.getNameAsString(), context);
  }
};
