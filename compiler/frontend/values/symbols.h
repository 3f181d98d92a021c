#pragma once

#include <map>
#include <set>

#include "compiler/frontend/values/lessons.h"
#include "compiler/frontend/values/nest.h"
#include "compiler/host/binding.h"

namespace tunectl::frontend {

/// Whether the expression has one value throughout the region, which can be computed before it.
bool isInvariant(const ir::Expr& expr);
/// Whether an Index expression is quasi-affine, once its invariant parts count as symbols.
bool isAffine(const ir::Expr& expr);

/// What is evaluated just before a region: its symbols, and the checks that make them valid.
class Symbols {
 public:
  explicit Symbols(Lessons& lessons) : lessons_(lessons) {}

  /// A Variable of the given type. One argument always gives one symbol.
  ir::Expr add(const std::string& argument, const std::string& shown, ir::Scalar type,
               ir::Expr estimate);
  /// For a macro or an enumerator: a symbol, or its present value once it has been pinned.
  ir::Expr addConstant(const std::string& name, ir::Scalar type, int64_t value);
  bool has(const std::string& name) const { return symbols_.contains(name); }
  const ir::Symbol& at(const std::string& name) const { return symbols_.at(name); }
  const std::string& argumentOf(const std::string& name) const { return arguments_.at(name); }

  /// The value of an Index expression that names only macros and enumerators.
  std::optional<int64_t> presentValue(const ir::Expr& expr) const;
  /// Asks for every macro and enumerator in the expression to become a number.
  void pin(const ir::Expr& expr);
  /// Over the names that `--size` takes; null where unknown.
  ir::Expr estimateOf(const ir::Expr& invariant) const;
  /// One symbol for the whole of an invariant Index expression.
  ir::Expr named(const ir::Expr& invariant);
  /// Replaces each invariant part that is not quasi-affine by a symbol of its own.
  ir::Expr withNamedInvariants(const ir::Expr& expr);

  /// C text, in parentheses unless it is a primary expression. Adds the checks that it needs.
  std::string textOf(const ir::Expr& invariant);
  void require(const std::string& condition, const std::string& reason);
  void require(const ir::Expr& invariant, const std::string& reason);
  const std::vector<host::Check>& checks() const { return checks_; }

 private:
  std::string textOfIndex(const ir::Expr& expr);
  std::string textOfOperator(const ir::Expr& expr);

  Lessons& lessons_;
  std::map<std::string, ir::Symbol> symbols_;
  std::map<std::string, std::string> arguments_;  ///< C text, by name.
  std::map<std::string, std::string> namesByArgument_;
  std::map<std::string, int64_t> constants_;
  std::vector<host::Check> checks_;
  std::set<std::string> checked_;
};

/// The expression as a user would write it, for messages.
std::string describe(const ir::Expr& expr);

}  // namespace tunectl::frontend
