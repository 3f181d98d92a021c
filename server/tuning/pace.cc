#include "server/tuning/pace.h"

#include <algorithm>

namespace tunectl::server {
namespace {

constexpr double kNarrowLead = 0.98;

}  // namespace

double Pace::driftOf(const v1::RunReply& ran, std::optional<double> rival,
                     std::optional<double> record) {
  const double seconds = ran.measurement().seconds();
  if (const double beside = ran.rival().seconds(); rival && beside > 0) {
    drift_ = *rival / beside;
    fastestSeen_ = std::min(fastestSeen_, beside);
  }
  const double earlier = fastestSeen_;
  fastestSeen_ = std::min(fastestSeen_, seconds);
  if (!record || std::isinf(earlier) || seconds <= 0) return drift_;
  // A rival that was merely interrupted makes a candidate look far better, and such gains would
  // multiply from leader to leader. So a wide lead must show in the uncorrected times too.
  return std::max(drift_, *record * std::min(kNarrowLead, seconds / earlier) / seconds);
}

}  // namespace tunectl::server
