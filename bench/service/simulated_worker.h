#pragma once

#include <atomic>
#include <stop_token>

#include "proto/address.h"

namespace tunectl::bench {

/// Joins over a connection of its own, and answers each task with a made-up measurement after
/// `trialSeconds`. Counts the trials that the server acknowledges as stored.
void simulateWorker(const Endpoint& server, int number, double trialSeconds,
                    std::atomic<int64_t>& stored, const std::stop_token& stop);

}  // namespace tunectl::bench
