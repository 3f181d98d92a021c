#include "jit/verifier.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/deadline.h"
#include "jit/hooks.h"
#include "jit/other_sizes.h"

namespace tunectl::jit {
namespace {

/// An original that takes longer is not run again to confirm results that are already the same.
constexpr double kSlowSeconds = 1;
constexpr double kAwkwardRunSeconds = 0.25;
constexpr double kAwkwardSeconds = 3;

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

void Verifier::requireSame(const Workload& workload, const Reference& reference,
                           Version& candidate) {
  const RunOptions options = {subject_.strictThreads()};
  const Trial trial = runTrial(workload, candidate.strict(), reference, options);
  largestError_ = std::max(largestError_, trial.error);
  if (!trial.difference) return;
  if (const auto own = runTrial(workload, original_.strict(), reference, options).difference) {
    throw InputError({subject_.inputs.location,
                      "two runs of the original disagree, so nothing can be verified: the second " +
                          std::string(own->what()),
                      "look for a race, a clock, or memory that is read before it is written"});
  }
  throw RunFailure(*trial.difference);
}

void Verifier::checkStrictly(Version& candidate) {
  const Traits& traits = subject_.original.traits;
  if (!traits.contracts && !traits.unordered) {
    return requireSame(baseline_.workload, baseline_.reference, candidate);
  }
  if (!strictReference_) {
    Reference reference(baseline_.workload);
    runForReference(baseline_.workload, original_.strict(), reference, {subject_.strictThreads()});
    strictReference_.emplace(std::move(reference));
  }
  requireSame(baseline_.workload, *strictReference_, candidate);
}

Trial Verifier::check(Version& candidate, const RunOptions& options) {
  Trial trial = runAtTunedSizes(candidate, options);
  if (trial.difference && !acceptedFingerprints_.contains(trial.fingerprint)) {
    checkStrictly(candidate);
    acceptedFingerprints_.insert(trial.fingerprint);
  }
  return trial;
}

std::string Verifier::checkAwkwardSizes(Version& candidate) {
  const std::vector<ir::Sizes> all = awkwardSizes(baseline_.workload.sizes());
  if (all.empty()) return "no other sizes to try: none is set at run time";
  const Clock::time_point start = Clock::now();
  int checked = 0;
  int rewritten = 0;
  for (const ir::Sizes& sizes : all) {
    if (secondsSince(start) > kAwkwardSeconds) break;
    const Object& original = original_.strict();
    std::optional<Workload> workload;
    std::optional<Reference> reference;
    try {
      workload.emplace(subject_, sizes, baseline_.fill, ExtentOptions{true, kAwkwardRunSeconds});
      runForReference(*workload, original, reference.emplace(*workload),
                      {subject_.strictThreads(), kAwkwardRunSeconds});
    } catch (const RunFailure&) {
      continue;  // The original does not take these sizes, or not quickly.
    }
    if (!reference->health().outOfBounds.empty()) continue;
    try {
      requireSame(*workload, *reference, candidate);
    } catch (const RunFailure& failure) {
      throw RunFailure(failure.outcome(),
                       fmt::format("{}, at {}", failure.what(), toString(sizes)));
    } catch (const InputError&) {
      continue;  // With its loops empty, the original returns what it never set.
    }
    ++checked;
    rewritten += tunedPathRan() ? 1 : 0;
  }
  return fmt::format("{} at {} awkward small sizes{}; the rewritten loops ran at {} of them",
                     subject_.tolerance > 0 ? "within the tolerance" : "same bits", checked,
                     candidate.usual().traits.contracts ? ", with contraction off" : "", rewritten);
}

std::vector<std::string> Verifier::checkThoroughly(Version& candidate) {
  const bool differs = runAtTunedSizes(candidate, {subject_.threads}).difference.has_value();
  const bool contracts = subject_.original.traits.contracts || candidate.usual().traits.contracts;
  const bool hasSmallSizes = !baseline_.workload.sizes().empty();
  const bool isDear = baseline_.measurement.seconds() > kSlowSeconds && !strictReference_;
  const bool goesStrict = differs || (contracts && !(isDear && hasSmallSizes));
  if (goesStrict) checkStrictly(candidate);

  const char* build = differs      ? ", with contraction off"
                      : goesStrict ? ", with contraction on and off"
                      : contracts  ? ", with contraction on"
                                   : "";
  const std::string awkward = checkAwkwardSizes(candidate);
  const std::string agreement =
      subject_.tolerance == 0 ? "same bits as the original"
                              : fmt::format("largest relative error {:.1e}, of {:.0e} allowed,",
                                            largestError_, subject_.tolerance);
  return {fmt::format("{} in all that it writes and returns, on {} data{}", agreement,
                      subject_.initialiser ? "the initialiser's" : nameOf(baseline_.fill), build),
          "the rewritten loops ran, and wrote nothing out of bounds", awkward};
}

}  // namespace tunectl::jit
