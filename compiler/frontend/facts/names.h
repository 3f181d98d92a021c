#pragma once

// How C++ names things: for people, and in text that goes into the user's file.

#include <clang/AST/TemplateBase.h>

#include "compiler/frontend/facts/syntax.h"

namespace tunectl::frontend {

/// Means the same in any scope that can see all that it names. `declared` is the declarator's name.
std::string spellingOf(QualType type, const clang::ASTContext& context,
                       const std::string& declared = "");
std::string spellingOf(const clang::TemplateArgument& argument, const clang::ASTContext& context);

/// As people write it: `gemm`, `la::multiply`, `Plate::advance`, `closest<float>`.
std::string writtenNameOf(const clang::NamedDecl& decl);
/// What tells an overload from the others: `(int, double *) const`.
std::string signatureOf(const FunctionDecl& function);
/// Whether `given` is the name, with or without its blanks, outer scopes, template arguments and
/// signature.
bool abbreviates(llvm::StringRef given, llvm::StringRef name);

/// A name of the library's or the compiler's without its underscores: `first` for `__first`.
std::string plainNameOf(const clang::NamedDecl& decl);
/// What `--size` calls the length of a container, or of those so many levels inside it: `a.size`.
std::string lengthNameOf(const std::string& container, int depth);
/// What holds a container, by the name of the variable or field that a reference leads to.
std::string containerNameOf(const clang::ValueDecl& decl);
/// The name of the length that a call such as `a.size()` or `a[0].size()` gives.
std::optional<std::string> lengthNameOf(const clang::Expr& expr);
/// What a call of a function without parameters, whose body is just `return value;`, gives.
const clang::Expr* resultOfGetter(const clang::Expr& expr);

/// The parameters of the templates around a function, as its definition names them, with their
/// arguments. None unless it is an instance.
std::vector<std::pair<const clang::NamedDecl*, clang::TemplateArgument>> templateArgumentsOf(
    const FunctionDecl& function);

}  // namespace tunectl::frontend
