#pragma once

// The runs that the runner makes, each in a child of its own. All throw RunFailure.

#include <optional>
#include <string>

#include "jit/run/reference.h"
#include "proto/runner.pb.h"

namespace tunectl::jit {

struct RunOptions {
  int threads = 1;
  double cutOffSeconds = 0;       ///< For the first call; 0 for none.
  bool repeats = false;           ///< Takes more samples after the first call.
  double bestSeconds = 0;         ///< The leader's time, which decides how many.
  int nests = 0;                  ///< How many the object times.
  const Object* rival = nullptr;  ///< The leader, with which further samples are taken in turns.
};

/// Runs an object and keeps its results as the reference.
v1::Measurement runForReference(const Workload& workload, const Object& object,
                                const Reference& reference, const RunOptions& options);

struct Trial {
  v1::Measurement measurement;
  v1::Measurement rival;  ///< No samples where it was not raced.
  std::optional<RunFailure> difference;
  uint64_t fingerprint = 0;  ///< Of results that differ.
  double error = 0;          ///< The largest that relaxed floating point let pass.
};

/// Runs an object and compares its results with the reference. That call is also the first sample.
Trial runTrial(const Workload& workload, const Object& object, const Reference& reference,
               const RunOptions& options);

/// Runs `work` in a child, and returns the reply as it left it.
v1::RunReply replyFromChild(const Workload& workload,
                            const std::function<void(v1::RunReply&)>& work);

}  // namespace tunectl::jit
