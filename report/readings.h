#pragma once

#include <string>
#include <vector>

#include "proto/service.pb.h"

/// The parts of a job's report that go beyond time. Each adds rows of a label and a text.
namespace tunectl {

using Rows = std::vector<std::vector<std::string>>;

/// "4.21 mJ", "1.20 G stall cycles".
std::string formatScore(double score, v1::Objective objective);

/// Energy and counters before and after, what is missing, and the estimate that stands in for it.
void addReadings(Rows& rows, const v1::Job& job);

/// The answers for the other objectives, and the front of time against energy.
void addTradeOffs(Rows& rows, const v1::Job& job);

}  // namespace tunectl
