#pragma once

#include <stop_token>
#include <string>

#include "base/deadline.h"
#include "proto/address.h"
#include "worker/bench.h"

namespace tunectl::worker {

/// When a worker that has no job should leave.
struct Patience {
  double seconds;
  Clock::time_point lastBusy = Clock::now();

  bool hasRunOut() const { return secondsSince(lastBusy) >= seconds; }
};

/// Serves one connection, and returns why it ended. What is under way then is dropped, since its
/// lease has ended too. Throws Refusal where the server turns the worker away.
std::string workShift(const Endpoint& server, const BenchSettings& settings, Patience& patience,
                      const std::stop_token& stop);

}  // namespace tunectl::worker
