/* Runs a random nest and its tuned variants on equal data, and prints a line for each variant.
 *
 * "same": the arrays hold the original's bytes, and the rewritten loops ran at a size that would
 * have shown a fault. "unproven": they hold those bytes, but the rewritten loops never ran at such
 * a size. A line that starts "fails" says how it died, and any other where it differs. */
#include "driver.h"

#include <errno.h>
#include <fenv.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fences.h"

enum { kMostVariants = 256, kNoteBytes = 160, kOriginal = -1 };
/* Only to end a loop that is endless: interpreted kernels take up to a minute on a slow machine. */
enum { kLimitSeconds = 240 };

int rewrittenLoopsRan, gaveUp;

/* Outlives the child that runs the variants. */
static struct Board {
  const struct Call* call;
  int variant;
  char stray[kNoteBytes];
  char faults[kMostVariants][kNoteBytes];
  char proven[kMostVariants];
}* board;

struct Environment {
  int error;
  int exceptions;
};

static void clearEnvironment(void) {
  errno = 0;
  feclearexcept(FE_ALL_EXCEPT);
}

static struct Environment environment(void) {
  return (struct Environment){errno, fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW)};
}

static void noteFault(const char* start, const char* what) {
  static const char* const kData[] = {"mixed", "positive", "constant", "extreme", "non-finite"};
  const struct Call* call = board->call;
  snprintf(board->faults[board->variant], kNoteBytes, "%sat n=%d m=%d steps=%d on %s data%s, %.90s",
           start, call->n, call->m, call->steps, kData[call->data],
           call->alias != call->aliased ? " with overlap" : "", what);
}

/* The process ends here, so no call is unsafe. */
static void onStrayAccess(int number, siginfo_t* info, void* context) {
  (void)context;
  const struct Place place = placeOf(info->si_addr);
  if (place.array >= 0) {
    snprintf(board->stray, kNoteBytes,
             isReadable(place) ? "it stores to element %ld of a%d, and the original does not"
                               : "it touches element %ld of a%d, beyond those of the original",
             place.element, place.array);
  }
  signal(number, SIG_DFL);
}

static void judge(struct Environment allowed, struct Environment actual) {
  char what[kNoteBytes] = "";
  const struct Place place = firstDifference();
  const int more = actual.exceptions & ~allowed.exceptions;
  if (place.array >= 0) {
    snprintf(what, sizeof what, "a%d differs at element %ld", place.array, place.element);
  } else if (comparesEnvironment && actual.error != allowed.error) {
    snprintf(what, sizeof what, "errno is %d and not %d", actual.error, allowed.error);
  } else if (comparesEnvironment && more != 0) {
    snprintf(what, sizeof what, "it raises %s",
             more & FE_INVALID    ? "invalid"
             : more & FE_OVERFLOW ? "overflow"
                                  : "divide-by-zero");
  }
  if (what[0]) noteFault("", what);
}

static void compareOn(const struct Call* call) {
  board->call = call;
  board->variant = kOriginal;
  allocate(call);
  clearEnvironment();
  runTraced(call);
  /* An optimiser drops what nothing uses, and with it exceptions that the source has. */
  const int inSource = environment().exceptions;
  const int telling = isTelling();
  for (int isAtEnd = 0; isAtEnd < 2; ++isAtEnd) {
    board->variant = kOriginal;
    fence(isAtEnd);
    clearEnvironment();
    runFenced(original, call);
    struct Environment allowed = environment();
    allowed.exceptions |= inSource;
    /* Where the compiler does not agree with itself, there is nothing to hold a variant to. */
    if (firstDifference().array >= 0) return;
    for (int v = 0; v < variantCount; ++v) {
      if (board->faults[v][0]) continue;
      board->variant = v;
      rewrittenLoopsRan = gaveUp = 0;
      clearEnvironment();
      runFenced(variants[v], call);
      if (gaveUp) continue;
      judge(allowed, environment());
      if (telling && rewrittenLoopsRan) board->proven[v] = 1;
    }
  }
}

/* Returns how the child ended. */
static int compareInChild(const struct Call* first) {
  int status = 0;
  const pid_t child = fork();
  if (child == 0) {
    setrlimit(RLIMIT_CPU, &(struct rlimit){kLimitSeconds, kLimitSeconds});
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = onStrayAccess, .sa_flags = SA_SIGINFO},
              NULL);
    for (const struct Call* call = first; call < calls + callCount; ++call) compareOn(call);
    _exit(0);
  }
  if (child < 0 || waitpid(child, &status, 0) != child) abort();
  return status;
}

int main(void) {
  board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (board == MAP_FAILED || variantCount > kMostVariants) abort();
  board->call = calls;
  for (int status; (status = compareInChild(board->call)) != 0; board->stray[0] = 0) {
    const char* how = board->stray[0]       ? board->stray
                      : WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                            : "a sanitizer stops it";
    if (board->variant == kOriginal) {
      fprintf(stderr, "the original fails: %s\n", how);
      return 1;
    }
    noteFault("fails ", how);
  }
  for (int v = 0; v < variantCount; ++v)
    puts(board->faults[v][0] ? board->faults[v] : board->proven[v] ? "same" : "unproven");
  return 0;
}
