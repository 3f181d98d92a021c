#pragma once

// From a plan to loops: the last stage that is the same for every back end.

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

struct Outlined {
  std::string name;              ///< The Variable by which the code calls it.
  std::vector<Expr> parameters;  ///< Variables; those that name arrays stand for pointers.
  Block body;
};

struct Loops {
  std::vector<Outlined> functions;  ///< Those that the body calls, callees first.
  Block body;
  /// They are for people to read and change. Their compiler chooses instructions and rounding.
  bool isPlain = false;
};

/// The outermost nests that are timed apart, by their place in the plan's schedule.
std::vector<size_t> timedNests(const Plan& plan);

/// Numbers those nests from `firstNest`, and adds the arrays that it names to `storage`.
Loops loopsOf(const Plan& plan, int firstNest, Storage& storage);

/// The same, from the plan's nest.
Loops loopsOf(const Plan& plan, const Nest& root, int firstNest, Storage& storage);

/// The buffers that are not declared in the code, and then the code.
std::string toString(const Loops& loops, const Storage& storage);

}  // namespace tunectl::codegen
