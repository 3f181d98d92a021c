#include "jit/verify/long_original.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

namespace tunectl::jit {
namespace {

/// An original that runs longer is stopped, to see whether a reduced problem can stand in.
constexpr double kLongSeconds = 0.8;
/// Two runs that differ by less may differ by chance.
constexpr double kLeastTellingSeconds = 0.01;

bool endsWithin(double seconds, const ir::Sizes& sizes, const BaselineMaker& baselines) {
  try {
    return baselines.timeOnce(sizes, seconds) <= seconds;
  } catch (const RunFailure&) {
    return false;
  }
}

/// From a run at a small share of the work; nothing where the original runs at none.
std::optional<double> estimateFullSeconds(Reduction& reduction, BaselineMaker& baselines) {
  constexpr double kStep = 1.0 / 32;
  ir::Sizes last;
  for (double share = kStep;; share *= kStep) {
    const ir::Sizes sizes = reduction.probe(share);
    if (std::exchange(last, sizes) == sizes) return std::nullopt;
    try {
      const double seconds = baselines.timeOnce(sizes, kLongSeconds);
      const auto takesNoLonger = [&](const ir::Sizes& other) {
        return endsWithin(3 * seconds + kLeastTellingSeconds, other, baselines);
      };
      if (reduction.keepIdleSizes(sizes, takesNoLonger))
        return estimateFullSeconds(reduction, baselines);
      return seconds / reduction.shareOf(sizes);
    } catch (const RunFailure& failure) {
      if (failure.outcome() != v1::OUTCOME_CUT_OFF) return std::nullopt;
    }
  }
}

}  // namespace

std::unique_ptr<Baseline> establishQuickly(BaselineMaker& baselines, Reduction& reduction,
                                           double limitSeconds) {
  const ir::Sizes& full = reduction.fullSizes();
  try {
    return baselines.establish(full, reduction.standIn(INFINITY) != full ? kLongSeconds : 0);
  } catch (const RunFailure& failure) {
    if (failure.outcome() != v1::OUTCOME_CUT_OFF) throw;
  }
  const double fullSeconds = estimateFullSeconds(reduction, baselines).value_or(0);
  if (const double limit = kFullRunAllowance * limitSeconds; fullSeconds > limit) {
    throw RunFailure(v1::OUTCOME_TIMEOUT,
                     fmt::format("would take an estimated {:.0f} s, and the limit is {:.0f} s",
                                 fullSeconds, limit));
  }
  const ir::Sizes sizes = fullSeconds > 0 ? reduction.standIn(fullSeconds) : full;
  if (sizes == full) return baselines.establish(full);
  try {
    std::unique_ptr<Baseline> baseline = baselines.establish(sizes);
    return baseline->coverage.isEmpty() ? baselines.establish(full) : std::move(baseline);
  } catch (const RunFailure&) {
    return baselines.establish(full);  // The original may take no other sizes.
  }
}

}  // namespace tunectl::jit
