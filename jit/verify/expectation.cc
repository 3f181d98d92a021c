#include "jit/verify/expectation.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/deadline.h"
#include "jit/data/other_sizes.h"
#include "jit/runtime/hooks.h"

namespace tunectl::jit {
namespace {

constexpr double kAwkwardRunSeconds = 0.25;
constexpr double kAwkwardSeconds = 3;
/// How much longer than a captured call the same may take on seeded data, whose pages are new.
constexpr double kSeededSlowdown = 10;

RunFailure placed(const RunFailure& failure, const ir::Sizes& sizes) {
  return {failure.outcome(), fmt::format("{}, at {}", failure.what(), toString(sizes))};
}

}  // namespace

Expectation::Expectation(const Workload& workload, Object original, double cutOffSeconds)
    : workload_(workload), original_(std::move(original)), reference_(workload) {
  runForReference(workload, original_, reference_,
                  {workload.subject().strictThreads(), cutOffSeconds});
}

Trial Expectation::check(const Object& other) const {
  return runTrial(workload_, other, reference_, {workload_.subject().strictThreads()});
}

std::string Expectation::faultOfOriginal() const {
  if (const auto own = check(original_).difference) {
    return fmt::format(
        "two runs of the original disagree, so nothing can be verified: the second {}",
        own->what());
  }
  // What an unset variable happens to hold is often the same in every run of one build.
  const auto& [zeroed, patterned] = workload_.subject().originalsWithLocalsSet();
  try {
    if (!Expectation(workload_, zeroed).check(patterned).difference) return "";
  } catch (const RunFailure& failure) {
    if (failure.outcome() != v1::OUTCOME_CRASH) return "";
  }
  return "the original's results depend on a variable that nothing has set, so they cannot be "
         "verified";
}

void Expectation::requireSoundOriginal() const {
  if (const std::string fault = faultOfOriginal(); !fault.empty()) {
    throw InputError({workload_.subject().inputs.location, fault,
                      "look for a race, a clock, or memory that is read before it is written"});
  }
}

std::vector<Object> formsOf(const Object& candidate) {
  std::vector<Object> forms = {candidate};
  forms[0].keepsThresholds = false;
  if (candidate.keepsThresholds) forms.push_back(candidate);
  return forms;
}

std::string AwkwardChecks::describe(const Baseline& tuned, const std::string& build) const {
  const char* agreement =
      tuned.workload.subject().tolerance > 0 ? "within the tolerance" : "same bits";
  const std::string inFull =
      seededInFull ? fmt::format("{} on seeded data of the call's sizes; ", agreement) : "";
  if (awkwardSizes(tuned.workload.sizes()).empty()) {
    return inFull + "no other sizes to try: none is set at run time";
  }
  return fmt::format("{}{} at {} awkward small sizes{}; the rewritten loops ran at {} of them",
                     inFull, agreement, checked, build, rewritten);
}

AwkwardChecks checkAwkwardSizes(const Baseline& tuned, const Object& original,
                                const Object& candidate, const Objection& objection) {
  const std::vector<Object> forms = formsOf(candidate);
  AwkwardChecks checks;
  double spentSeconds = 0;
  std::vector<ir::Sizes> all = awkwardSizes(tuned.workload.sizes());
  if (tuned.workload.captured()) all.push_back(tuned.workload.sizes());
  for (const ir::Sizes& sizes : all) {
    const bool isInFull = sizes == tuned.workload.sizes();
    if (spentSeconds > kAwkwardSeconds && !isInFull) continue;
    const double cutOffSeconds =
        kAwkwardRunSeconds + (isInFull ? kSeededSlowdown * tuned.measurement.seconds() : 0);
    const Clock::time_point start = Clock::now();
    std::optional<Workload> workload;
    std::optional<Expectation> expected;
    try {
      workload.emplace(tuned.workload.subject(), sizes, tuned.fill,
                       ExtentOptions{!isInFull, cutOffSeconds});
      expected.emplace(*workload, original, cutOffSeconds);
    } catch (const RunFailure&) {
      workload.reset();  // The original does not take these sizes, or not quickly.
    }
    spentSeconds += secondsSince(start);
    if (!expected || !expected->reference().health().outOfBounds.empty()) continue;

    Trial trial;
    bool wasRewritten = false;
    try {
      for (size_t i = 0; i < forms.size() && !trial.difference; ++i) {
        trial = expected->check(forms[i]);
        wasRewritten |= std::ranges::any_of(trace().regions, &Trace::Region::ran);
      }
    } catch (const RunFailure& failure) {
      throw placed(failure, sizes);
    }
    if (trial.difference) {
      if (!expected->faultOfOriginal().empty()) continue;
      if (objection) objection(*workload, placed(*trial.difference, sizes));
      throw placed(*trial.difference, sizes);
    }
    checks.largestError = std::max(checks.largestError, trial.error);
    if (isInFull) {
      checks.seededInFull = wasRewritten;
    } else {
      ++checks.checked;
      checks.rewritten += wasRewritten ? 1 : 0;
    }
  }
  return checks;
}

}  // namespace tunectl::jit
