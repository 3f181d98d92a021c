#pragma once

// From a plan to loops: the last stage that is the same for every back end.

#include "compiler/codegen/loops/outline.h"

namespace tunectl::codegen {

struct Loops {
  std::vector<Outlined> functions;  ///< Those that the body calls, callees first.
  ir::Block body;
  /// They are for people to read and change. Their compiler chooses instructions and rounding.
  bool isPlain = false;
};

/// The outermost nests that are timed apart, by their place in the plan's schedule.
std::vector<size_t> timedNests(const model::Plan& plan);

/// Numbers those nests from `firstNest`, and adds the arrays that it names to `storage`.
Loops loopsOf(const model::Plan& plan, int firstNest, Storage& storage);

/// The buffers that are not declared in the code, and then the code.
std::string toString(const Loops& loops, const Storage& storage);

}  // namespace tunectl::codegen
