#include "server/tuning/proposer.h"

#include "proto/refusal.h"

namespace tunectl::server {

Proposer::Proposer(v1::KernelSpec spec, v1::Machine machine, v1::Roof roof, uint64_t seed,
                   v1::Strategy strategy, bool isConfined)
    : engine_(isConfined),
      spec_(std::move(spec)),
      machine_(std::move(machine)),
      roof_(std::move(roof)),
      seed_(seed),
      strategy_(strategy) {}

Proposal Proposer::propose(const v1::ProposeRequest& request) {
  try {
    if (!std::exchange(opened_, true)) engine_.open(spec_, machine_, seed_, strategy_, roof_);
    return {.candidates = engine_.propose(request)};
  } catch (const std::runtime_error& error) {
    return {.failure = failureOf(error)};
  }
}

}  // namespace tunectl::server
