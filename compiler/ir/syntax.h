#pragma once

#include <optional>
#include <string_view>

#include "compiler/ir/expr.h"

namespace tunectl::ir {

/// How C writes an operator. A higher precedence binds tighter.
struct OperatorSyntax {
  std::string_view token;
  int precedence;
};

inline constexpr int kSelectPrecedence = 1;
inline constexpr int kUnaryPrecedence = 12;
inline constexpr int kPrimaryPrecedence = 13;

/// Nothing for an Op that is not one of C's unary or binary operators.
std::optional<OperatorSyntax> syntaxOf(Op op);

/// A C string literal with that content.
std::string stringLiteral(const std::string& text);

}  // namespace tunectl::ir
