#include "jit/verify/verifier.h"

#include <fmt/format.h>

#include <algorithm>

#include "jit/runtime/hooks.h"

namespace tunectl::jit {
namespace {

/// An original that takes longer is not run again to confirm results that are already the same.
constexpr double kSlowSeconds = 1;

bool tunedPathRan() { return std::ranges::any_of(trace().regions, &Trace::Region::ran); }

}  // namespace

const Object& Version::strict() {
  if (!usual_.traits.contracts) return usual_;
  if (!strict_) strict_ = compileStrictly_();
  return *strict_;
}

Verifier::Verifier(const Baseline& baseline, Version original)
    : baseline_(baseline), subject_(baseline.workload.subject()), original_(std::move(original)) {}

void requireTunedPath(const Coverage& original) {
  for (int i = 0; i < std::ssize(trace().regions); ++i) {
    const Trace::Region& region = trace().regions[i];
    // A region that falls back even in the original order is not this candidate's fault.
    const bool isExcused = original.fallbacks.contains(i) && tunedPathRan();
    if (region.fellBack && !region.ran && !isExcused) {
      throw RunFailure(v1::OUTCOME_FELL_BACK,
                       fmt::format("falls back to the original loops: {}", region.reason.data()));
    }
  }
  if (!tunedPathRan()) throw RunFailure(v1::OUTCOME_FELL_BACK, "never reaches its rewritten loops");
}

Trial Verifier::runAtTunedSizes(const Version& candidate, const RunOptions& options) {
  Trial trial = runTrial(baseline_.workload, candidate.usual(), baseline_.reference, options);
  requireTunedPath(baseline_.coverage);
  largestError_ = trial.difference ? 0 : trial.error;
  return trial;
}

void Verifier::checkStrictly(Version& candidate) {
  if (!strictResults_) strictResults_.emplace(baseline_.workload, original_.strict());
  const Trial trial = strictResults_->check(candidate.strict());
  largestError_ = std::max(largestError_, trial.error);
  if (!trial.difference) return;
  strictResults_->requireSoundOriginal();
  throw RunFailure(*trial.difference);
}

Trial Verifier::check(Version& candidate, const RunOptions& options) {
  Trial trial = runAtTunedSizes(candidate, options);
  if (trial.difference && !acceptedFingerprints_.contains(trial.fingerprint)) {
    checkStrictly(candidate);
    acceptedFingerprints_.insert(trial.fingerprint);
  }
  return trial;
}

std::vector<std::string> describeAgreement(const Baseline& baseline, double largestError,
                                           const std::string& build) {
  const Subject& subject = baseline.workload.subject();
  const std::string agreement =
      subject.tolerance == 0 ? "same bits as the original"
                             : fmt::format("largest relative error {:.1e}, of {:.0e} allowed,",
                                           largestError, subject.tolerance);
  const std::string_view data = baseline.workload.captured() ? "the program's own"
                                : subject.initialiser        ? "the initialiser's"
                                                             : nameOf(baseline.fill);
  return {fmt::format("{} in all that it writes and returns, on {} data{}", agreement, data, build),
          "the rewritten loops ran, and wrote nothing out of bounds"};
}

std::vector<std::string> Verifier::checkThoroughly(Version& candidate) {
  const bool differs = runAtTunedSizes(candidate, {subject_.threads}).difference.has_value();
  const bool contracts = subject_.original.traits.contracts || candidate.usual().traits.contracts;
  const bool hasOtherInputs = !baseline_.workload.sizes().empty() || baseline_.workload.captured();
  const bool isDear = baseline_.measurement.seconds() > kSlowSeconds && !strictResults_;
  const bool goesStrict = differs || (contracts && !(isDear && hasOtherInputs));
  if (goesStrict) checkStrictly(candidate);

  const char* build = differs      ? ", with contraction off"
                      : goesStrict ? ", with contraction on and off"
                      : contracts  ? ", with contraction on"
                                   : "";
  const AwkwardChecks awkward =
      hasOtherInputs ? checkAwkwardSizes(baseline_, original_.strict(), candidate.strict())
                     : AwkwardChecks();
  std::vector<std::string> checks =
      describeAgreement(baseline_, std::max(largestError_, awkward.largestError), build);
  checks.push_back(awkward.describe(
      baseline_, candidate.usual().traits.contracts ? ", with contraction off" : ""));
  return checks;
}

}  // namespace tunectl::jit
