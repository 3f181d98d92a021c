#pragma once

// The C that is built into a profiled program. Each thread notes which nest it is in, and a thread
// of ours looks at those notes a thousand times a second.

#include <array>
#include <string_view>

namespace tunectl::client {

inline constexpr int kMostProbedSizes = 14;

/// The C's `struct tunectl_tally`. A file holds one for each nest, and then one for all the rest.
struct Tally {
  double seconds;
  long calls;
  long votes;
  long known;  ///< A bit for each size that was seen.
  std::array<long, kMostProbedSizes> sizes;
};

/// Comes before each file. It includes nothing, so the file's feature macros keep their effect.
inline constexpr std::string_view kProbeHeader = R"c(
#pragma GCC system_header
struct tunectl_tally { double seconds; long calls, votes, known, sizes[TUNECTL_SIZES]; };
struct tunectl_note { volatile long nest, known, sizes[TUNECTL_SIZES]; };
extern struct tunectl_tally *tunectl_tallies;
extern __thread struct tunectl_note *tunectl_own;
struct tunectl_note *tunectl_join(void);

/* A note's nest is 0 for none, and else twice its number from 1, plus 1 if it can be tuned. The
   helpers of such a nest are tuned with it, so their time is its own. */
static __inline__ long tunectl_enter(long nest, int tunable) {
  struct tunectl_note *note = tunectl_own ? tunectl_own : tunectl_join();
  long outer = note->nest;
  if (outer & 1) return outer;
  tunectl_tallies[nest].calls++;
  note->known = 0;
  note->nest = 2 * (nest + 1) + tunable;
  __asm__ __volatile__("" ::: "memory");
  return outer;
}
static __inline__ void tunectl_leave(const long *outer) {
  __asm__ __volatile__("" ::: "memory");
  tunectl_own->nest = *outer;
}

#define TUNECTL_PROBE(nest, tunable) \
  const long tunectl_outer __attribute__((cleanup(tunectl_leave))) = tunectl_enter(nest, tunable);
#define TUNECTL_SIZE(index, value) \
  if (index < TUNECTL_SIZES && !(tunectl_outer & 1)) \
    tunectl_own->sizes[index % TUNECTL_SIZES] = (value), tunectl_own->known |= 1L << index % TUNECTL_SIZES;
#define TUNECTL_QUOTE(...) #__VA_ARGS__
#define TUNECTL_TEXT(...) TUNECTL_QUOTE(__VA_ARGS__)
)c";

/// Needs TUNECTL_NESTS. The tallies are in a shared mapping, so they outlive a crash.
inline constexpr std::string_view kProbeRuntime = R"c(
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { MOST_THREADS = 4096 };
struct tunectl_tally *tunectl_tallies;
__thread struct tunectl_note *tunectl_own;
static struct tunectl_note notes[MOST_THREADS] __attribute__((aligned(128)));
static unsigned long joined;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

/* Boyer and Moore's vote: the sizes at which most of the time is spent, if there are such. */
static void vote(struct tunectl_tally *tally, const struct tunectl_note *note) {
  int i, agrees = 1;
  for (i = 0; i < TUNECTL_SIZES; i++) {
    if (tally->votes == 0) tally->sizes[i] = note->sizes[i], tally->known = note->known;
    if (note->known >> i & 1 && tally->sizes[i] != note->sizes[i]) agrees = 0;
  }
  tally->votes += agrees && tally->known == note->known ? 1 : -1;
}

/* Threads that are in some nest share the time that has passed. */
static void *sample(void *unused) {
  static long seen[MOST_THREADS];
  const struct timespec pause = {0, 1000000};
  double before = now();
  for (;;) {
    unsigned long i, busy = 0, threads;
    double passed;
    nanosleep(&pause, 0);
    passed = now() - before;
    before += passed;
    threads = __atomic_load_n(&joined, __ATOMIC_RELAXED);
    for (i = 0; i < threads && i < MOST_THREADS; i++) {
      const struct tunectl_note note = notes[i];
      if (note.nest == 0) continue;
      seen[busy++] = note.nest / 2 - 1;
      if (note.known && note.nest == notes[i].nest) vote(&tunectl_tallies[note.nest / 2 - 1], &note);
    }
    for (i = 0; i < busy; i++) tunectl_tallies[seen[i]].seconds += passed / busy;
    if (busy == 0) tunectl_tallies[TUNECTL_NESTS].seconds += passed;
  }
  return unused;
}

__attribute__((constructor(101))) static void start(void) {
  const size_t bytes = (TUNECTL_NESTS + 1) * sizeof *tunectl_tallies;
  const int file = open(TUNECTL_TALLIES, O_RDWR | O_CLOEXEC);
  pthread_t sampler;
  sigset_t all, earlier;
  tunectl_tallies = mmap(0, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (tunectl_tallies == MAP_FAILED) perror("tunectl: cannot record the profile"), _exit(1);
  close(file);
  sigfillset(&all); /* The program's signals are for its own threads. */
  pthread_sigmask(SIG_SETMASK, &all, &earlier);
  if (pthread_create(&sampler, 0, sample, 0)) fputs("tunectl: cannot start a thread\n", stderr), _exit(1);
  pthread_sigmask(SIG_SETMASK, &earlier, 0);
}

struct tunectl_note *tunectl_join(void) {
  return tunectl_own = &notes[__atomic_fetch_add(&joined, 1, __ATOMIC_RELAXED) % MOST_THREADS];
}
)c";

}  // namespace tunectl::client
