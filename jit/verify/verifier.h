#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "jit/verify/expectation.h"

namespace tunectl::jit {

/// One version of the kernel, which is compiled without contraction only when that is asked for.
class Version {
 public:
  Version(Object usual, std::function<Object()> compileStrictly)
      : usual_(std::move(usual)), compileStrictly_(std::move(compileStrictly)) {}

  const Object& usual() const { return usual_; }
  const Object& strict();

 private:
  Object usual_;
  std::function<Object()> compileStrictly_;
  std::optional<Object> strict_;
};

/// Throws RunFailure unless the latest run took the rewritten loops wherever the original could.
void requireTunedPath(const Coverage& original);

/// What a check at the tuned sizes found, in words. `build` says how both were built.
std::vector<std::string> describeAgreement(const Baseline& baseline, double largestError,
                                           const std::string& build);

/// Decides whether candidates, as Clang builds them, compute what the original does. Its checks
/// throw RunFailure where one does not, and InputError where the original is itself at fault.
class Verifier {
 public:
  /// The baseline must outlive it.
  Verifier(const Baseline& baseline, Version original);

  /// Runs the candidate at the tuned sizes, and returns the times of that same code.
  Trial check(Version& candidate, const RunOptions& options);

  /// As `check`, then with contraction off and at awkward sizes. Returns what it did, in words.
  std::vector<std::string> checkThoroughly(Version& candidate);

 private:
  Trial runAtTunedSizes(const Version& candidate, const RunOptions& options);
  void checkStrictly(Version& candidate);

  const Baseline& baseline_;
  const Subject& subject_;
  Version original_;
  std::optional<Expectation> strictResults_;
  /// Results that differ from the original's, from candidates that agreed without contraction.
  std::set<uint64_t> acceptedFingerprints_;
  double largestError_ = 0;  ///< Of the latest candidate.
};

}  // namespace tunectl::jit
