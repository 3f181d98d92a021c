#include "jit/run/single_steps.h"

#include <sys/time.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <csignal>
#include <cstring>

namespace tunectl::jit {
namespace {

/// An XSAVE area, up to the end of the last AVX-512 register.
using Registers = std::array<uint64_t, 2688 / sizeof(uint64_t)>;

/// What the signal handler works on.
struct Watch {
  Entry entry = nullptr;
  int stepsLeft = 0;
  int stepsOfBurst = 0;
  itimerval pause = {};
  volatile bool isCalling = false;
  Registers before = {};
  std::vector<uint64_t> words;  ///< Never grows past its capacity.
} watch;

#ifdef __x86_64__

void noteChangedWords(const _libc_fpstate& saved) {
  // The kernel describes the area in the last bytes of its legacy part.
  _fpx_sw_bytes layout = {};
  std::memcpy(&layout, reinterpret_cast<const char*>(&saved + 1) - sizeof layout, sizeof layout);
  Registers now = {};
  const size_t bytes = layout.magic1 == FP_XSTATE_MAGIC1 ? layout.xstate_size : sizeof saved;
  std::memcpy(now.data(), &saved, std::min(bytes, sizeof now));
  for (size_t k = 0; k < now.size() && watch.words.size() < watch.words.capacity(); ++k) {
    if (now[k] != watch.before[k]) watch.words.push_back(now[k]);
  }
  watch.before = now;
}

/// SIGTRAP follows each instruction of a burst, and SIGALRM starts the next burst.
void onStep(int /*signal*/, siginfo_t* /*info*/, void* context) {
  constexpr greg_t kTrapFlag = 0x100;
  mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
  machine.gregs[REG_EFL] &= ~kTrapFlag;
  if (!watch.isCalling || watch.stepsLeft == 0) return;
  noteChangedWords(*machine.fpregs);
  if (--watch.stepsLeft % watch.stepsOfBurst == 0) {
    setitimer(ITIMER_REAL, &watch.pause, nullptr);
  } else {
    machine.gregs[REG_EFL] |= kTrapFlag;
  }
}

void callInSteps(void* const* buffers) {
  struct sigaction action = {};
  action.sa_sigaction = onStep;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigfillset(&action.sa_mask);  // A step inside the handler would be fatal.
  sigaction(SIGTRAP, &action, nullptr);
  sigaction(SIGALRM, &action, nullptr);
  watch.isCalling = true;
  asm volatile("int3" ::: "memory");
  watch.entry(buffers);
  watch.isCalling = false;
  const itimerval never = {};
  setitimer(ITIMER_REAL, &never, nullptr);
}

#else

void callInSteps(void* const* buffers) { watch.entry(buffers); }

#endif

}  // namespace

SeenNumbers::SeenNumbers(Rig& rig, Callable kernel, double seconds, int mostSteps) {
  constexpr int kStepsOfBurst = 1500;
  constexpr int kMostWordsOfStep = 8;
  constexpr double kShortestPauseSeconds = 10e-6;
  const int bursts =
      static_cast<int>(std::clamp(seconds / kShortestPauseSeconds, 1.0,
                                  std::max(1.0, static_cast<double>(mostSteps) / kStepsOfBurst)));
  const auto microseconds = static_cast<int64_t>(seconds / bursts * 1e6);
  const int stepsOfBurst = mostSteps / bursts;
  watch = {.entry = std::exchange(kernel.entry, callInSteps),
           .stepsLeft = stepsOfBurst * bursts,
           .stepsOfBurst = stepsOfBurst,
           .pause = {.it_value = {microseconds / 1000000, microseconds % 1000000}}};
  watch.words.reserve(kMostWordsOfStep * mostSteps + bursts * watch.before.size());
  rig.callOnce(kernel, 0, 0);
  steps_ = stepsOfBurst * bursts - watch.stepsLeft;

  for (const uint64_t word : watch.words) {
    const auto [low, high] = std::bit_cast<std::array<float, 2>>(word);
    for (const double number : {std::bit_cast<double>(word), double{low}, double{high}}) {
      if (!std::isnan(number)) sorted_.push_back(std::abs(number));
    }
  }
  std::ranges::sort(sorted_);
}

bool SeenNumbers::has(double number) const {
  return !std::isnan(number) && std::ranges::binary_search(sorted_, std::abs(number));
}

}  // namespace tunectl::jit
