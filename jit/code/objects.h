#pragma once

#include "base/recent.h"
#include "jit/code/builder.h"
#include "proto/runner.pb.h"

namespace tunectl::jit {

/// How many nests a program's object times apart.
int timedNests(const v1::Program& program);

/// Candidates' objects, kept for when they come back as rivals and finalists.
class Objects {
 public:
  /// The builder must outlive it.
  explicit Objects(const Builder& builder) : builder_(builder) {}

  /// Compiles those that are missing, side by side, and returns once all have ended. One that is
  /// not done after `spareSeconds`, unless that is 0, is cut off.
  void compileAhead(const std::vector<v1::Program>& programs, const Limits& limits,
                    double spareSeconds = 0);

  /// Throws RunFailure.
  Object of(const v1::Program& program, const Limits& limits);

 private:
  static constexpr size_t kMostKept = 200;

  const Builder& builder_;
  Recent<Compiled> kept_{kMostKept};
};

}  // namespace tunectl::jit
