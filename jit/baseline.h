#pragma once

#include <memory>
#include <string>
#include <vector>

#include "jit/coverage.h"
#include "jit/reference.h"

namespace tunectl::jit {

/// The original with a counter before each assignment.
struct CountingCode {
  Object object;
  std::vector<int> lines;
};

/// The original's run on data that suit it.
struct Baseline {
  Baseline(const Subject& subject, const ir::Sizes& sizes, Fill fill);
  Baseline(const Baseline&) = delete;
  Baseline& operator=(const Baseline&) = delete;

  Fill fill;
  Workload workload;
  Reference reference;
  v1::Measurement measurement;
  Health health;
  Coverage coverage;
};

/// What makes results a poor basis for checks or times; each completes "the original ...".
std::vector<std::string> flawsOf(const Health& health, const Coverage& coverage);

/// Tries each kind of data at small sizes, then the most promising at the real ones, until the
/// original runs without flaws or no time is left. Throws RunFailure if it runs on none.
std::unique_ptr<Baseline> establishBaseline(const Subject& subject, const ir::Sizes& sizes,
                                            const CountingCode& counting);

}  // namespace tunectl::jit
