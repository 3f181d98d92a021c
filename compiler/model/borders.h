#pragma once

#include "compiler/model/scop.h"

namespace tunectl::model {

/// Whether a subscript is clamped, or otherwise chosen by a test.
inline bool choosesElements(const Statement& statement) {
  const auto chooses = [](const Expr& node) {
    return node->op == Op::Select || node->op == Op::Min || node->op == Op::Max;
  };
  return std::ranges::any_of(statement.accesses,
                             [&](const Access& access) { return anyOf(access.element, chooses); });
}

/// Its lanes would all be gathered, so it runs in scalars.
inline bool isClampedBorder(const Statement& statement) {
  return statement.origin.kind == Origin::Kind::Border && choosesElements(statement);
}

}  // namespace tunectl::model
