#pragma once

#include "compiler/model/to_expr.h"

namespace tunectl::model {

/// Reads Index expressions as isl objects. The given names are set dimensions, and any other Index
/// variable is a parameter. Results are empty for what is not quasi-affine.
class AffineReader {
 public:
  explicit AffineReader(Names names) : names_(std::move(names)) {}

  std::optional<isl::pw_aff> value(const ir::Expr& expr) const;
  /// Where the expression is not zero.
  std::optional<isl::set> truth(const ir::Expr& expr) const;

  /// { domain -> element }. A subscript that is not quasi-affine may have any value that its type
  /// allows.
  isl::map relation(const ir::Expr& element, const isl::set& domain) const;

  /// The points of `where` at which evaluating the expression breaks one of its assumptions.
  isl::set violations(const ir::Expr& expr, const isl::set& where) const;

 private:
  int rank() const { return static_cast<int>(names_.size()); }
  std::optional<isl::pw_aff> arithmetic(const ir::Expr& expr) const;
  isl::map irregular(const ir::Expr& subscript) const;

  Names names_;
};

}  // namespace tunectl::model
