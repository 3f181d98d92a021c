#include "server/proposer.h"

#include "proto/refusal.h"

namespace tunectl::server {

Proposer::Proposer(v1::KernelSpec spec, v1::Machine machine, uint64_t seed)
    : spec_(std::move(spec)), machine_(std::move(machine)), seed_(seed) {}

Proposal Proposer::propose(const std::vector<v1::Observation>& observations) {
  try {
    if (!std::exchange(opened_, true)) engine_.open(spec_, machine_, seed_);
    return {.candidate = engine_.propose(observations)};
  } catch (const std::runtime_error& error) {
    return {.failure = failureOf(error)};
  }
}

}  // namespace tunectl::server
