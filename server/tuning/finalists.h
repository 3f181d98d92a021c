#pragma once

// Which trials go into a final race.

#include <set>
#include <vector>

#include "server/tuning/trial_log.h"

namespace tunectl::server {

/// The few best that are close to the leader, best first.
std::vector<int> closestTo(v1::Objective objective, const TrialLog& trials, const v1::Job& job,
                           size_t most);

/// For another compiler than that of the trials, which may well build one shape of loops badly. So
/// the best of each shape goes before the second best of any. Those in `raced` are left out.
std::vector<int> unlikeFinalists(const TrialLog& trials, const v1::Job& job, size_t most,
                                 const std::set<int>& raced = {});

/// Nothing where no trial ran on a GPU.
std::optional<v1::Sides> sidesOf(const TrialLog& trials, const v1::Job& job);

}  // namespace tunectl::server
