#include "server/tuning/proposer.h"

#include <thread>

#include "proto/refusal.h"

namespace tunectl::server {

Proposer::Proposer(v1::KernelSpec spec, v1::Machine machine, v1::Roof roof, uint64_t seed,
                   v1::Strategy strategy, bool isConfined)
    : spec_(std::move(spec)),
      machine_(std::move(machine)),
      roof_(std::move(roof)),
      seed_(seed),
      strategy_(strategy),
      isConfined_(isConfined) {}

Proposer::~Proposer() {
  if (engine_) std::thread([engine = std::move(engine_)] {}).detach();
}

void Proposer::start() {
  auto engine = std::make_unique<EngineChild>(isConfined_);
  const std::lock_guard lock(mutex_);
  engine_ = std::move(engine);
  if (isAborted_) engine_->kill();
}

void Proposer::abort() {
  const std::lock_guard lock(mutex_);
  isAborted_ = true;
  if (engine_) engine_->kill();
}

Proposal Proposer::propose(const v1::ProposeRequest& request) {
  try {
    if (!engine_) {
      start();
      engine_->open(spec_, machine_, seed_, strategy_, roof_);
    }
    return {.candidates = engine_->propose(request)};
  } catch (const std::runtime_error& error) {
    return {.failure = failureOf(error)};
  }
}

}  // namespace tunectl::server
