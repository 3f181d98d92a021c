#pragma once

#include <map>
#include <set>

#include "compiler/frontend/values/lessons.h"
#include "compiler/frontend/values/nest.h"
#include "compiler/host/binding.h"

namespace tunectl::frontend {

/// Whether the expression has one value throughout the region, which can be computed before it.
bool isInvariant(const Expr& expr);
/// Whether an Index expression is quasi-affine, once its invariant parts count as symbols.
bool isAffine(const Expr& expr);

/// What is evaluated just before a region: its symbols, and the checks that make them valid.
class Symbols {
 public:
  explicit Symbols(Lessons& lessons) : lessons_(lessons) {}

  /// A Variable of the given type. One argument always gives one symbol.
  Expr add(const std::string& argument, const std::string& shown, Scalar type, Expr estimate);
  /// The same, for a `long` that serves as an Index.
  Expr addIndex(const std::string& argument, const std::string& shown, Expr estimate) {
    return ir::variable(add(argument, shown, Scalar::Long, std::move(estimate))->name);
  }
  /// For a macro or an enumerator: a symbol, or its present value once it has been pinned.
  Expr addConstant(const std::string& name, Scalar type, int64_t value);
  bool has(const std::string& name) const { return symbols_.contains(name); }
  const ir::Symbol& at(const std::string& name) const { return symbols_.at(name); }
  const std::string& argumentOf(const std::string& name) const { return arguments_.at(name); }

  /// The value of an Index expression that names only macros and enumerators.
  std::optional<int64_t> presentValue(const Expr& expr) const;
  /// Asks for every macro and enumerator in the expression to become a number.
  void pin(const Expr& expr);
  /// The same for those that are small: they number components, ghost cells or taps, and are no
  /// size that another build would change.
  void pinSmall(const Expr& expr);
  static constexpr int64_t kLargestSmall = 27;
  /// Over the names that `--size` takes; null where unknown.
  Expr estimateOf(const Expr& invariant) const;
  /// One symbol for the whole of an invariant Index expression.
  Expr named(const Expr& invariant);
  /// Replaces each invariant part that is not quasi-affine by a symbol of its own.
  Expr withNamedInvariants(const Expr& expr);

  /// C text, in parentheses unless it is a primary expression. Adds the checks that it needs.
  std::string textOf(const Expr& invariant);
  void require(const std::string& condition, const std::string& reason);
  void require(const Expr& invariant, const std::string& reason);
  void requireValue(const std::string& constant, int64_t value);
  void requireSize(const std::string& object, int64_t bytes);
  const std::vector<host::Check>& checks() const { return checks_; }

 private:
  std::string textOfIndex(const Expr& expr);
  std::string textOfOperator(const Expr& expr);

  Lessons& lessons_;
  std::map<std::string, ir::Symbol> symbols_;
  std::map<std::string, std::string> arguments_;  ///< C text, by name.
  std::map<std::string, std::string> namesByArgument_;
  std::map<std::string, int64_t> constants_;
  std::vector<host::Check> checks_;
  std::set<std::string> checked_;
};

/// The expression as a user would write it, for messages.
std::string describe(const Expr& expr);

}  // namespace tunectl::frontend
