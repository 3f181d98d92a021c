#pragma once

#include <functional>

#include "jit/run/trial.h"
#include "jit/verify/baseline.h"

namespace tunectl::jit {

/// What one build of the original leaves on some inputs, to hold other builds against. All run on
/// as many threads as give the same bits twice. Its calls throw RunFailure where a run fails.
class Expectation {
 public:
  /// Runs the original. The workload must outlive it. A cut-off of 0 is none.
  Expectation(const Workload& workload, Object original, double cutOffSeconds = 0);

  const Workload& workload() const { return workload_; }
  const Reference& reference() const { return reference_; }

  /// Runs another build. A difference is a result.
  Trial check(const Object& other) const;

  /// Why a difference on these inputs is the original's own fault; empty if it is not. Slow.
  std::string faultOfOriginal() const;

  /// Throws InputError where there is such a fault.
  void requireSoundOriginal() const;

 private:
  const Workload& workload_;
  Object original_;
  Reference reference_;
};

/// Without thresholds, so that small sizes test the rewritten loops; and with them, if it has any.
std::vector<Object> formsOf(const Object& candidate);

struct AwkwardChecks {
  int checked = 0;
  int rewritten = 0;  ///< At so many of those sizes, the rewritten loops ran.
  double largestError = 0;
  bool seededInFull = false;  ///< It was also checked at a captured call's sizes.

  /// For the report. `build` says how both were built, as in ", with contraction off".
  std::string describe(const Baseline& tuned, const std::string& build) const;
};

/// Hears of results that differ, and may throw a failure that says more.
using Objection = std::function<void(const Workload&, const RunFailure& difference)>;

/// Holds a candidate against the original at each of the awkward sizes that the original takes and
/// defines its results at. A captured call's sizes are tried too, since real data are often so even
/// that they hide a fault. All data here are seeded. Throws RunFailure.
AwkwardChecks checkAwkwardSizes(const Baseline& tuned, const Object& original,
                                const Object& candidate, const Objection& objection = {});

}  // namespace tunectl::jit
