#pragma once

// Between Index expressions and isl. `names` are the variables of a set's dimensions.

#include <set>

#include "compiler/ir/kernel.h"
#include "compiler/ir/passes.h"
#include "compiler/model/poly.h"

namespace tunectl::model {

using ir::Array, ir::Block, ir::Expr, ir::integer, ir::Op, ir::Scalar, ir::Sizes, ir::Stmt;
using ExprSet = std::set<Expr, ir::ExprLess>;
using Names = std::vector<std::string>;
using NameSet = std::set<std::string>;

/// Rounds down where the aff has a denominator.
Expr toExpr(const isl::aff& aff, const Names& names);
/// Has some value, or `otherwise` if that is given, where the function has none.
Expr toExpr(const isl::pw_aff& function, const Names& names, Expr otherwise = nullptr);
Expr toCondition(const isl::set& set, const Names& names);

/// The points at which one dimension takes `count` values from `first` on.
isl::set runFrom(const isl::aff& first, int64_t count, int dimension);

/// Reads Index expressions as isl objects. The given names are set dimensions, and any other Index
/// variable is a parameter. Results are empty for what is not quasi-affine.
class AffineReader {
 public:
  explicit AffineReader(Names names) : names_(std::move(names)) {}

  std::optional<isl::pw_aff> value(const Expr& expr) const;
  /// Where the expression is not zero.
  std::optional<isl::set> truth(const Expr& expr) const;
  /// Whether every subscript is quasi-affine.
  bool isRegular(const Expr& element) const {
    return std::ranges::all_of(element->operands,
                               [&](const Expr& at) { return value(at).has_value(); });
  }

  /// { domain -> element }. A subscript that is not quasi-affine may have any value that its type
  /// allows.
  isl::map relation(const Expr& element, const isl::set& domain) const;

  /// The points of `where` at which evaluating the expression breaks one of its assumptions.
  isl::set violations(const Expr& expr, const isl::set& where) const;
  isl::set violations(const Block& code, const isl::set& where) const;

 private:
  int rank() const { return static_cast<int>(names_.size()); }
  std::optional<isl::pw_aff> arithmetic(const Expr& expr) const;
  /// The points of `where` at which a test, which may be of data in part, may come out that way.
  isl::set narrowed(const isl::set& where, const Expr& test, bool holds) const;
  isl::map irregular(const Expr& subscript) const;

  Names names_;
};

}  // namespace tunectl::model
