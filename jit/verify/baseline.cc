#include "jit/verify/baseline.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/deadline.h"
#include "jit/data/other_sizes.h"
#include "jit/run/trial.h"

namespace tunectl::jit {
namespace {

constexpr double kScreeningRunSeconds = 0.5;
constexpr double kRecountSeconds = 2;
/// After this long, flawed data are kept rather than run a slow original again.
constexpr double kRetrySeconds = 5;

/// Lower is better.
auto rankOf(const Screening& screening) {
  const auto& [fill, failed, flaws, coverage] = screening;
  return std::tuple(failed, !coverage.finished, flaws, coverage.finished ? coverage.neverRan() : 0,
                    fill);
}

bool isPerfect(const Screening& screening) {
  return screening.coverage.finished && screening.flaws == 0 && screening.coverage.neverRan() == 0;
}

Screening count(const Workload& workload, Fill fill, const CountingCode& counting, double seconds) {
  const Reference results(workload);
  try {
    runForReference(workload, counting.object, results, {.cutOffSeconds = seconds});
  } catch (const RunFailure& failure) {
    // It used next to no processor time, so it is blocked, and would be on other data too.
    if (failure.outcome() == v1::OUTCOME_TIMEOUT) throw;
    if (failure.outcome() != v1::OUTCOME_CUT_OFF) return {fill, /*failed=*/true};
    return {.fill = fill, .coverage = Coverage::fromTrace(counting.lines, workload.sizes(), false)};
  }
  Coverage coverage = Coverage::fromTrace(counting.lines, workload.sizes(), true);
  return {fill, false, flawsOf(results.health(), coverage).size(), std::move(coverage)};
}

Screening screen(const Subject& subject, const ir::Sizes& sizes, Fill fill,
                 const CountingCode& counting, bool trim) {
  try {
    const Workload workload(subject, sizes, fill, {trim, kScreeningRunSeconds});
    return count(workload, fill, counting, kScreeningRunSeconds);
  } catch (const RunFailure& failure) {
    if (failure.outcome() == v1::OUTCOME_TIMEOUT) throw;
    return {fill, failure.outcome() != v1::OUTCOME_CUT_OFF};
  }
}

/// Every fill, the most promising first.
std::vector<Screening> screenFills(const Subject& subject, const ir::Sizes& sizes,
                                   const CountingCode& counting) {
  const ir::Sizes small = smallSizes(sizes);
  std::vector<Screening> screenings;
  // At sizes that could be made small, one long run may be a loop that never ends on those data.
  int longRunsLeft = small == sizes ? 1 : 2;
  bool goesOn = true;
  for (const Fill fill : kFills) {
    const Screening& last = screenings.emplace_back(
        goesOn ? screen(subject, small, fill, counting, small != sizes) : Screening{fill});
    if (!last.failed && !last.coverage.finished) --longRunsLeft;
    goesOn = goesOn && !isPerfect(last) && longRunsLeft > 0;
  }
  std::ranges::sort(screenings, {}, rankOf);
  return screenings;
}

}  // namespace

Baseline::Baseline(const Subject& subject, const ir::Sizes& sizes, Fill fill, double cutOffSeconds,
                   const OriginalFor& other, const CapturedCall* captured)
    : fill(fill),
      workload(subject, sizes, fill, {.cutOffSeconds = cutOffSeconds}, captured),
      reference(workload),
      measurement(runForReference(workload, other ? other(workload) : subject.original, reference,
                                  {subject.threads, cutOffSeconds, /*repeats=*/true})),
      health(reference.health()) {}

std::vector<std::string> flawsOf(const Health& health, const Coverage& coverage) {
  std::vector<std::string> flaws;
  const auto percent = [&](int64_t part) {
    return 100 * static_cast<double>(part) /
           static_cast<double>(std::max<int64_t>(health.floats, 1));
  };
  if (percent(health.nonFinite) > 5) {
    flaws.push_back(fmt::format(
        "leaves {:.0f}% of its results NaN or infinite, where a comparison proves little",
        percent(health.nonFinite)));
  }
  if (percent(health.subnormal) > 0.1) {
    flaws.push_back(
        fmt::format("leaves {:.1f}% of its results denormal, which can distort its time",
                    percent(health.subnormal)));
  }
  if (!health.changedAnything) flaws.emplace_back("changes nothing, so a comparison proves little");
  if (!health.outOfBounds.empty()) flaws.push_back("writes " + health.outOfBounds);
  if (coverage.overflowed) flaws.emplace_back("overflows a signed integer");
  return flaws;
}

BaselineMaker::BaselineMaker(const Subject& subject, const ir::Sizes& tuned, CountingCode counting)
    : subject_(subject),
      counting_(std::move(counting)),
      screenings_(screenFills(subject, tuned, counting_)) {}

double BaselineMaker::timeOnce(const ir::Sizes& sizes, double cutOffSeconds) const {
  const Workload workload(subject_, sizes, screenings_.front().fill,
                          {.cutOffSeconds = cutOffSeconds}, captured_);
  return runForReference(workload, subject_.original, Reference(workload),
                         {subject_.threads, cutOffSeconds})
      .seconds();
}

std::unique_ptr<Baseline> BaselineMaker::establish(const ir::Sizes& sizes, double cutOffSeconds,
                                                   const OriginalFor& other) {
  if (captured_ != nullptr) {
    const Fill fill = screenings_.front().fill;
    auto only = std::make_unique<Baseline>(subject_, sizes, fill, cutOffSeconds, other, captured_);
    only->coverage = count(only->workload, fill, counting_, kRecountSeconds).coverage;
    return only;
  }
  const Clock::time_point start = Clock::now();
  std::unique_ptr<Baseline> best;
  size_t fewestFlaws = SIZE_MAX;
  std::optional<RunFailure> firstFailure;
  for (const Screening& screening : screenings_) {
    try {
      auto baseline = std::make_unique<Baseline>(subject_, sizes, screening.fill, cutOffSeconds,
                                                 other, nullptr);
      baseline->coverage = screening.coverage;
      const size_t flaws = flawsOf(baseline->health, baseline->coverage).size();
      if (flaws < fewestFlaws) best = std::move(baseline);
      fewestFlaws = std::min(fewestFlaws, flaws);
    } catch (const RunFailure& failure) {
      if (!firstFailure || failure.outcome() == v1::OUTCOME_CUT_OFF) firstFailure = failure;
      if (failure.outcome() != v1::OUTCOME_CRASH) break;
    }
    if (best && (fewestFlaws == 0 || secondsSince(start) > kRetrySeconds)) break;
  }
  if (!best) throw RunFailure(*firstFailure);
  const auto kept = std::ranges::find(screenings_, best->fill, &Screening::fill);
  std::rotate(screenings_.begin(), kept, kept + 1);

  // What did not run at small sizes may well run at the real ones.
  Coverage& coverage = best->coverage;
  if (coverage.counts.empty() ||
      (coverage.neverRan() > 0 && !(coverage.finished && coverage.sizes == sizes))) {
    Screening again = count(best->workload, best->fill, counting_, kRecountSeconds);
    if (again.coverage.finished || !coverage.finished ||
        again.coverage.neverRan() < coverage.neverRan()) {
      coverage = std::move(again.coverage);
    }
  }
  return best;
}

}  // namespace tunectl::jit
