#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compiler/frontend/facts/program.h"
#include "compiler/harness/usage.h"

namespace tunectl::harness {

/// Every value that a file gives to each variable, parameter and field, whatever the order.
/// It only suggests values to tune for: nothing is proved with it.
class Definitions {
 public:
  Definitions(const frontend::Program& program, const clang::FunctionDecl& kernel);

  /// The one constant that it is ever given, or for a pointer, that its target is.
  std::optional<long double> constantOf(const clang::ValueDecl& declaration) const;

  /// For what is read in: the first positive constant that it may be given instead.
  std::optional<long double> defaultOf(const clang::ValueDecl& declaration) const;

  /// The constant that a global starts with.
  std::optional<long double> initialValueOf(const clang::VarDecl& global) const;

  /// The variables and fields whose value it is always given, itself first.
  std::vector<const clang::ValueDecl*> originsOf(const clang::ValueDecl& declaration) const;

  /// The names, as `--size` takes them, of the kernel's inputs that its loops depend on.
  std::set<std::string> inputsBehindLoops(const Usage& usage) const;

 private:
  void note(const clang::Stmt& stmt);
  void noteCall(const clang::FunctionDecl* callee, llvm::ArrayRef<const clang::Expr*> arguments);
  /// A null value stands for any value.
  void define(const clang::Expr& target, const clang::Expr* value);
  std::optional<long double> evaluate(const clang::Expr& expr, int& steps) const;
  /// Nothing unless they agree.
  std::optional<long double> evaluate(const std::vector<const clang::Expr*>& values,
                                      int& steps) const;

  const clang::FunctionDecl& kernel_;
  const clang::ASTContext& context_;
  llvm::DenseMap<const clang::ValueDecl*, std::vector<const clang::Expr*>> values_;
  std::set<const clang::Stmt*> kernelArguments_;
};

}  // namespace tunectl::harness
