#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SetVector.h>

#include <optional>
#include <string>
#include <vector>

#include <map>
#include <set>
#include "compiler/frontend/facts/read_in.h"
#include "compiler/frontend/facts/syntax.h"
#include "compiler/harness/inputs.h"

namespace tunectl::harness {

using frontend::calleeOf;
using frontend::declarationOf;
using frontend::declaredBy;
using frontend::namedBy;
using frontend::valuesGivenBy;
using frontend::walk;
using llvm::dyn_cast;
using llvm::isa;

/// What the braces that initialise a struct give its fields; nothing for any other statement.
frontend::GivenValues fieldValuesOf(const clang::Stmt& stmt);

/// What `--size` calls the integer that `expr` reads: `n` for `n`, `*n` and `p->n`; `dims[1]`.
std::optional<std::string> sizeNameOf(const clang::Expr& expr, const clang::ASTContext& context);

/// Null for anything but arithmetic on constants and sizes.
ir::Expr extentOf(const clang::Expr& expr, const clang::ASTContext& context);

/// A reference to the object that a method is called on; null for any other function.
clang::QualType objectTypeOf(const clang::FunctionDecl& function);

/// What some functions use, themselves or through the functions and variables that they name.
struct Usage {
  explicit Usage(const std::vector<const clang::FunctionDecl*>& roots);

  llvm::SetVector<const clang::FunctionDecl*> functions;  ///< Definitions, but for the library's.
  llvm::SetVector<const clang::VarDecl*> globals;         ///< Static locals too.
  llvm::SetVector<const clang::FieldDecl*> fields;
  std::vector<const clang::Expr*> loopConditions;
  std::vector<frontend::Reading> readings;
  llvm::SetVector<const clang::ValueDecl*> iterators;  ///< Those that a `for` starts by assigning.
  /// Arrays of which an `if` tests an element with a constant subscript, such as `debug[2]`.
  llvm::SetVector<const clang::ValueDecl*> testedArrays;
  /// What a `void *` variable or field is first converted to a pointer to.
  llvm::DenseMap<const clang::ValueDecl*, clang::QualType> pointeeTypes;

  /// By the name of a vector's length, what a test or an assignment takes it to equal.
  std::map<std::string, ir::Expr> lengths;

 private:
  void note(const clang::Stmt& stmt, std::vector<const clang::Stmt*>& pending);
  void noteLengths(const clang::Stmt& stmt);
  void enter(const clang::FunctionDecl* function, std::vector<const clang::Stmt*>& pending);

  const clang::ASTContext& context_;
  llvm::DenseSet<const clang::FunctionDecl*> entered_;
};

/// The global through which the harness gives a value to variables of that name that are read in.
std::string givenSymbol(const std::string& name);
clang::QualType givenType(const clang::ValueDecl& target);

/// The kernel's parameters and result, the globals in `usage`, and all that their pointers lead to.
/// A field that `usage` does not have is left null, unless `followEveryField` is set. `sizes` are
/// the names that have values.
Inputs describeInputs(const clang::FunctionDecl& kernel, const Usage& usage, bool followEveryField,
                      const std::set<std::string>& sizes);

}  // namespace tunectl::harness
