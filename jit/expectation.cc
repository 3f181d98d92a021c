#include "jit/expectation.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/deadline.h"
#include "jit/hooks.h"
#include "jit/other_sizes.h"

namespace tunectl::jit {
namespace {

constexpr double kAwkwardRunSeconds = 0.25;
constexpr double kAwkwardSeconds = 3;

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
  if (awkwardSizes(tuned.workload.sizes()).empty()) {
    return "no other sizes to try: none is set at run time";
  }
  return fmt::format("{} at {} awkward small sizes{}; the rewritten loops ran at {} of them",
                     tuned.workload.subject().tolerance > 0 ? "within the tolerance" : "same bits",
                     checked, build, rewritten);
}

AwkwardChecks checkAwkwardSizes(const Baseline& tuned, const Object& original,
                                const Object& candidate, const Objection& objection) {
  const std::vector<Object> forms = formsOf(candidate);
  AwkwardChecks checks;
  double spentSeconds = 0;
  for (const ir::Sizes& sizes : awkwardSizes(tuned.workload.sizes())) {
    if (spentSeconds > kAwkwardSeconds) break;
    const Clock::time_point start = Clock::now();
    std::optional<Workload> workload;
    std::optional<Expectation> expected;
    try {
      workload.emplace(tuned.workload.subject(), sizes, tuned.fill,
                       ExtentOptions{true, kAwkwardRunSeconds});
      expected.emplace(*workload, original, kAwkwardRunSeconds);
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
    ++checks.checked;
    checks.rewritten += wasRewritten ? 1 : 0;
    checks.largestError = std::max(checks.largestError, trial.error);
  }
  return checks;
}

}  // namespace tunectl::jit
