#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "jit/run/reference.h"
#include "jit/verify/coverage.h"

namespace tunectl::jit {

/// The original with a counter before each assignment.
struct CountingCode {
  Object object;
  std::vector<int> lines;
};

/// Another build of the original than the subject's own.
using OriginalFor = std::function<Object(const Workload&)>;

/// The original's run on data that suit it.
struct Baseline {
  Baseline(const Subject& subject, const ir::Sizes& sizes, Fill fill, double cutOffSeconds,
           const OriginalFor& other, const CapturedCall* captured);
  Baseline(const Baseline&) = delete;
  Baseline& operator=(const Baseline&) = delete;

  Fill fill;  ///< Also where the workload is captured: for checks on seeded data.
  Workload workload;
  Reference reference;
  v1::Measurement measurement;
  Health health;
  Coverage coverage;
};

/// What makes results a poor basis for checks or times; each completes "the original ...".
std::vector<std::string> flawsOf(const Health& health, const Coverage& coverage);

/// How the counting code did on one kind of data.
struct Screening {
  Fill fill;
  bool failed = false;
  size_t flaws = 0;
  Coverage coverage;
};

/// Finds data that suit a kernel. A cut-off is for each run, and 0 is none. Throws RunFailure.
class BaselineMaker {
 public:
  /// Tries each kind of data at small sizes. The subject must outlive it, and its baselines.
  BaselineMaker(const Subject& subject, const ir::Sizes& tuned, CountingCode counting);

  /// From now on, baselines have this call's data, or seeded data if it is null.
  void use(const CapturedCall* captured) { captured_ = captured; }

  /// Tries the most promising data first, until the original has no flaws or no time is left.
  std::unique_ptr<Baseline> establish(const ir::Sizes& sizes, double cutOffSeconds = 0,
                                      const OriginalFor& other = {});

  /// One call of the original, on the most promising data.
  double timeOnce(const ir::Sizes& sizes, double cutOffSeconds) const;

 private:
  const Subject& subject_;
  CountingCode counting_;
  std::vector<Screening> screenings_;  ///< The most promising first.
  const CapturedCall* captured_ = nullptr;
};

}  // namespace tunectl::jit
