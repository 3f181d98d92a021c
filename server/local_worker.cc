#include "server/local_worker.h"

#include <fmt/core.h>

#include <csignal>

namespace tunectl::server {

void LocalWorker::keepRunning() {
  constexpr int kMaxDeaths = 5;
  if (process_) {
    const std::optional<ExitStatus> status = process_->wait(Clock::now());
    if (!status) return;
    process_.reset();
    if (++deaths_ >= kMaxDeaths) {
      throw SystemError(fmt::format("tune-worker ended {} times, and the last time it {}", deaths_,
                                    status->describe()));
    }
  }
  process_.emplace(ProcessOptions{
      .arguments = {siblingProgram("tune-worker"), "--server", serverAddress_, "--private"},
      .inheritErrors = true});
}

void LocalWorker::stop() {
  if (process_) {
    process_->signal(SIGTERM);  // So that it reaps its own children.
    process_->wait(secondsFromNow(2));
  }
  process_.reset();
  deaths_ = 0;
}

}  // namespace tunectl::server
