#pragma once

// The runs that the runner makes, each in a child of its own. All throw RunFailure.

#include <optional>
#include <string>

#include "jit/reference.h"

namespace tunectl::jit {

struct RunOptions {
  int threads = 1;
  double cutOffSeconds = 0;  ///< For the first call; 0 for none.
  bool repeats = false;      ///< Takes more samples after the first call.
  double bestSeconds = 0;    ///< The leader's time, which decides how many.
  int nests = 0;             ///< How many the object times.
};

/// Runs an object and keeps its results as the reference.
v1::Measurement runForReference(const Workload& workload, const Object& object,
                                const Reference& reference, const RunOptions& options);

struct Trial {
  v1::Measurement measurement;
  std::optional<RunFailure> difference;
  uint64_t fingerprint = 0;  ///< Of results that differ.
  double error = 0;          ///< The largest that relaxed floating point let pass.
};

/// Runs an object and compares its results with the reference. That call is also the first sample.
Trial runTrial(const Workload& workload, const Object& object, const Reference& reference,
               const RunOptions& options);

struct Race {
  v1::Measurement candidate;
  v1::Measurement original;
  bool won = false;
};

/// Times a candidate and the original by turns. `baseline` is the original's earlier measurement.
Race race(const Workload& workload, const Object& candidate, const Reference& reference,
          const v1::Measurement& baseline);

}  // namespace tunectl::jit
