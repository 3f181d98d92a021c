#include "jit/run/hot_loop.h"

#include <sys/time.h>
#include <ucontext.h>

#include <atomic>
#include <csignal>

#include "base/deadline.h"
#include "jit/code/machine_code.h"

namespace tunectl::jit {
namespace {

constexpr int kIntervalMicroseconds = 250;
constexpr size_t kEnoughPlaces = 200;
constexpr double kLongestSeconds = 0.2;

std::array<const uint8_t*, 1 << 14> places;
std::atomic<size_t> placeCount = 0;

void notePlace(int /*signal*/, siginfo_t* /*info*/, void* context) {
  if (!Rig::isCalling() || placeCount >= places.size()) return;
  const mcontext_t& registers = static_cast<ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
  const auto address = registers.gregs[REG_RIP];
#else
  const auto address = registers.pc;
#endif
  places[placeCount++ % places.size()] = reinterpret_cast<const uint8_t*>(address);
}

/// The instructions at which a timer finds the kernel.
std::span<const uint8_t*> samplePlaces(const Track& track, const Object& object) {
  Rig rig(track.workload, track.workload.subject().threads);
  const Callable kernel = rig.load(object);
  struct sigaction action = {};
  action.sa_sigaction = notePlace;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(SIGALRM, &action, nullptr);
  itimerval timer = {{0, kIntervalMicroseconds}, {0, kIntervalMicroseconds}};
  setitimer(ITIMER_REAL, &timer, nullptr);
  const Clock::time_point start = Clock::now();
  while (placeCount < kEnoughPlaces && secondsSince(start) < kLongestSeconds) {
    rig.sample(kernel, 0, track.reference.changed());
  }
  timer = {};
  setitimer(ITIMER_REAL, &timer, nullptr);
  return std::span(places).first(std::min(placeCount.load(), places.size()));
}

}  // namespace

std::optional<v1::LoopEstimate> explain(const Track& track, const Object& object) {
  try {
    const v1::RunReply ran = replyFromChild(track.workload, [&](v1::RunReply& reply) {
      if (const auto estimate = simulateHottestLoop(samplePlaces(track, object))) {
        *reply.mutable_estimate() = *estimate;
      }
    });
    return ran.has_estimate() ? std::optional(ran.estimate()) : std::nullopt;
  } catch (const RunFailure&) {
    return std::nullopt;  // Reading ahead in code can leave it, which is no fault of the candidate.
  }
}

}  // namespace tunectl::jit
