#pragma once

// Where a region's original would end the program, as a failed assertion does. Tuned code never
// fails itself: its guard finds out beforehand, and lets the original loops run into the failure.

#include <algorithm>
#include <span>
#include <string_view>

#include "compiler/ir/kernel.h"

namespace tunectl::ir {

/// The name of a Branch that may end a region's body, and that is no part of its work. It repeats
/// as much of the body as decides whether a failure is reached. It stores only to temporary scalars
/// of its own, and reads no array that the rest of the body writes.
inline constexpr std::string_view kFailures = "failures";

inline Stmt failure() { return textLine("fail"); }
inline bool isFailure(const Stmt& stmt) {
  return stmt.kind == Stmt::Kind::Line && stmt.text == "fail";
}

/// Whether the sizes alone tell if this failure is reached.
inline bool isRegularFailure(const Control& control) {
  return control.code.size() == 1 && isFailure(control.code[0]);
}

/// Whether it does nothing but test for failures, if anything.
inline bool isOnlyFailure(const Stmt& stmt) {
  if (stmt.kind != Stmt::Kind::If) return isFailure(stmt);
  return std::ranges::all_of(stmt.body, isOnlyFailure) &&
         std::ranges::all_of(stmt.otherwise, isOnlyFailure);
}
inline bool onlyFails(std::span<const Control> body) {
  return std::ranges::all_of(body, [](const Control& control) {
    return control.kind != Control::Kind::Loop &&
           std::ranges::all_of(control.code, isOnlyFailure) && onlyFails(control.body) &&
           onlyFails(control.otherwise);
  });
}

/// Null where the region cannot fail.
inline const Control* failuresOf(const Region& region) {
  const bool has = !region.body.empty() && region.body.back().kind == Control::Kind::Branch &&
                   region.body.back().name == kFailures;
  return has ? &region.body.back() : nullptr;
}

}  // namespace tunectl::ir
