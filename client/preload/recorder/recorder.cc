// The library that captures calls inside the user's program. At the entry of a call, it forks. The
// fork makes that call alone, cut off from the world, while its memory is watched. The program
// waits, and then makes the call itself, so nothing that happens in the fork can change its output.

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdio_ext.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstddef>
#include <cstdlib>

#include "client/preload/recorder/watch.h"

// NOLINTBEGIN(readability-identifier-naming): OpenMP's, if the program has it.
extern "C" [[gnu::weak]] void omp_set_max_active_levels(int levels);
extern "C" [[gnu::weak]] void omp_set_num_threads(int threads);
extern "C" [[gnu::weak]] void GOMP_parallel(void (*body)(void*), void*, unsigned, unsigned);
// NOLINTEND(readability-identifier-naming)

namespace tunectl::capture {
namespace {

constexpr unsigned kLeastPatienceSeconds = 10;
constexpr double kNegligibleSeconds = 0.5;

/// Calls the function with the arguments at `roots`. Then gives the root of each static local, and
/// its end. engine/probing/capture_hooks.cc writes it.
using Call = void(void** roots, void** ends);

/// For the fork.
struct {
  Record* record;
  Call* call;
  int threads;
  std::atomic<int> hasEarlierThread;
} job;

void onForbiddenCall(int /*signal*/, siginfo_t* info, void* /*context*/) {
  finish(info->si_syscall == SYS_futex ? State::Waits : State::DoesInputOrOutput);
}

/// The call can manage its memory and read the clock. It ends where it reads, writes, or waits for
/// a thread that is not there, and all else fails.
void cutOff() {
  struct sigaction action = {};
  action.sa_sigaction = onForbiddenCall;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSYS, &action, nullptr);
  __fpurge(stdout);
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  syscall(SYS_close_range, 0, UINT_MAX, 0);

  std::array<sock_filter, 96> filter{};
  uint16_t size = 0;
  const auto answer = [&](std::initializer_list<uint32_t> values, uint32_t verdict) {
    for (const uint32_t value : values) {
      filter[size++] = BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1);
      filter[size++] = BPF_STMT(BPF_RET | BPF_K, verdict);
    }
  };
  filter[size++] = BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr));
  answer({SYS_mprotect, SYS_rt_sigreturn, SYS_mmap, SYS_munmap, SYS_mremap, SYS_brk, SYS_exit_group,
          SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_clock_gettime, SYS_gettimeofday, SYS_getrusage,
          SYS_times, SYS_sched_getaffinity, SYS_sched_yield, SYS_getpid, SYS_gettid},
         SECCOMP_RET_ALLOW);
  answer({SYS_read, SYS_readv, SYS_pread64, SYS_write, SYS_writev, SYS_pwrite64, SYS_sendto,
          SYS_sendmsg, SYS_recvfrom, SYS_recvmsg},
         SECCOMP_RET_TRAP);
  filter[size++] = BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_futex, 1, 0);
  filter[size++] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM);
  filter[size++] = BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[1]));
  filter[size++] = BPF_STMT(BPF_ALU | BPF_AND | BPF_K, static_cast<uint32_t>(FUTEX_CMD_MASK));
  answer({FUTEX_WAIT, FUTEX_WAIT_BITSET}, SECCOMP_RET_TRAP);
  filter[size++] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | 0);
  const sock_fprog program = {size, filter.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
    finish(State::NoProcess);
  }
}

/// The other threads did not come along.
void keepToOneThread() {
  if (omp_set_max_active_levels == nullptr) return;
  omp_set_max_active_levels(0);
  omp_set_num_threads(1);
  GOMP_parallel([](void* /*data*/) {}, nullptr, 0, 0);  // The library reads files as it starts.
  // LLVM's has now made this, and removes it only at an exit of the usual kind.
  std::array<char, 80> path{};
  std::snprintf(path.data(), path.size(), "/dev/shm/__KMP_REGISTERED_LIB_%d_%u", getpid(),
                getuid());
  unlink(path.data());
}

[[noreturn]] void recordCall() {
  Record& record = *job.record;
  std::array<void*, Record::kMostRoots> ends{};
  keepToOneThread();
  cutOff();
  startWatching();
  job.call(reinterpret_cast<void**>(record.roots.data()), ends.data());

  for (size_t i = 0; i < record.rootCount; ++i) {
    if (ends[i] == nullptr) continue;
    record.unhashed[record.unhashedCount++] = {record.roots[i],
                                               reinterpret_cast<uint64_t>(ends[i])};
  }
  for (const Page& page : record.pages()) {
    const auto* after = reinterpret_cast<const uint64_t*>(page.address);
    for (size_t i = 0; i < page.words.size(); ++i) {
      if (after[i] == page.words[i]) continue;
      record.hash += record.hashOfChange(page.address + i * sizeof *after, after[i]);
    }
  }
  finish(State::Recorded);
}

/// A new thread has a stack that is not watched, and is in no OpenMP team. So it does all the work
/// of a loop that the function would share with its caller's threads.
[[noreturn]] void goOnInNewThread() {
  constexpr size_t kStackBytes = 256 << 20;
  constexpr int kMostThreads = 256;
  const auto start = [](void* /*nothing*/) -> void* {
    while (job.hasEarlierThread != 0) sched_yield();
    // What an allocator notes for itself is no result of the call. Each thread that ends here takes
    // one of the program's arenas with it, until there is a new one.
    void* volatile block = std::malloc(1);
    if (isWatched(block) && ++job.threads < kMostThreads) goOnInNewThread();
    recordCall();
  };
  void* stack = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  pthread_attr_t attributes;
  pthread_t thread{};
  job.hasEarlierThread = 1;
  if (stack == MAP_FAILED || pthread_attr_init(&attributes) != 0 ||
      pthread_attr_setstack(&attributes, stack, kStackBytes) != 0 ||
      pthread_create(&thread, &attributes, start, nullptr) != 0) {
    finish(State::NoProcess);
  }
  // Joining it would let the C library free its stack, where the arguments lie.
  syscall(SYS_set_tid_address, &job.hasEarlierThread);
  syscall(SYS_exit, 0);
  __builtin_unreachable();
}

[[noreturn]] void becomeFork(Desk& desk, int slot, Call* call) {
  job.record = &desk.recordOf(slot);
  job.call = call;
  recordInto(desk, slot);
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  std::signal(SIGALRM, [](int /*signal*/) { finish(State::Slow); });
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  alarm(static_cast<unsigned>(2 * desk.runSeconds) + kLeastPatienceSeconds);
  findMemory(reinterpret_cast<const void*>(call));
  prctl(PR_SET_DUMPABLE, 0);  // A core file would be a copy of the data.
  goOnInNewThread();
}

void erase(Desk& desk, Record& record) {
  desk.bytesLeft += static_cast<int64_t>(record.pageCount * sizeof(Page));
  madvise(&record, kMostBytes, MADV_REMOVE);
}

/// The program may reap the fork itself, so its outcome does not come as an exit status.
State recordInFork(Desk& desk, int slot, std::span<void*> roots, Call* call) {
  Record& record = desk.recordOf(slot);
  erase(desk, record);
  record.rootCount = roots.size();
  std::ranges::copy(roots, reinterpret_cast<void**>(record.roots.data()));
  desk.outcomes[slot] = State::Ended;
  const pid_t child = fork();
  if (child < 0) return State::NoProcess;
  if (child == 0) becomeFork(desk, slot, call);
  waitpid(child, nullptr, 0);
  return desk.outcomes[slot];
}

Desk* openDesk() {
  const char* path = std::getenv(kDeskVariable);
  const int file = path == nullptr ? -1 : open(path, O_RDWR | O_CLOEXEC);
  if (file < 0) return nullptr;
  void* memory = mmap(nullptr, Desk::kBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (memory == MAP_FAILED) return nullptr;
  madvise(memory, Desk::kBytes, MADV_DONTDUMP);
  return static_cast<Desk*>(memory);
}

/// A first call often meets zeros, so one from the middle of the run takes its place, if that costs
/// little.
long offer(int slot, std::span<void*> roots, Call* call) {
  static pthread_once_t opened = PTHREAD_ONCE_INIT;
  static Desk* desk = nullptr;
  static std::array<std::atomic<long>, Desk::kSlots> passed;
  if (job.call != nullptr) return LONG_MAX;
  pthread_once(&opened, [] { desk = openDesk(); });
  if (desk == nullptr) return LONG_MAX;

  State state = desk->states[slot];
  if (state >= State::Recorded) return LONG_MAX;
  const double start = Desk::now();
  const bool isEarly = start < desk->halfway;
  const bool isDue = state == State::Wanted || (state == State::Early && !isEarly);
  if (!isDue || !desk->states[slot].compare_exchange_strong(state, State::Recording)) {
    const long pause = passed[slot] / 16;
    passed[slot] += pause + 1;
    return pause;
  }
  sigset_t all;
  sigset_t usual;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &usual);
  state = recordInFork(*desk, slot, roots, call);
  pthread_sigmask(SIG_SETMASK, &usual, nullptr);

  const double seconds = Desk::now() - start;
  desk->halfway += seconds;
  if (state != State::Recorded) erase(*desk, desk->recordOf(slot));
  const bool isCheap = seconds < std::max(desk->runSeconds / 4, kNegligibleSeconds);
  desk->states[slot] = state == State::Recorded && isEarly && isCheap ? State::Early : state;
  return 0;
}

}  // namespace
}  // namespace tunectl::capture

/// Offers a call whose sizes are those of a slot. Returns how many calls need not be offered next.
extern "C" [[gnu::visibility("default")]] long tunectlOfferCall(int slot, void** roots, int count,
                                                                tunectl::capture::Call* call) {
  const int error = errno;
  const long pause = tunectl::capture::offer(slot, {roots, static_cast<size_t>(count)}, call);
  errno = error;
  return pause;
}
