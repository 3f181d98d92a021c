#include "compiler/codegen/c/prelude.h"

namespace tunectl::codegen {
namespace {

// Linux may wake a thread on a processor that its team has already, and takes a while to move it.
// Such a thread moves to one that it is allowed and the team lacks, and is free again at once. So
// threads that the user has bound stay put, and programs side by side do not all pick the same.
constexpr const char* kTakeCore =
    R"(#if defined(_OPENMP) && defined(__linux__) && !defined(__ANDROID__)
#define TUNECTL_TAKE_CORE(taken, may_move) tunectl_take_core(taken, may_move)
extern int tunectl_core(void) __asm__("sched_getcpu");
extern int tunectl_get_cores(int, unsigned long, unsigned long *) __asm__("sched_getaffinity");
extern int tunectl_set_cores(int, unsigned long, const unsigned long *) __asm__("sched_setaffinity");
#ifndef __cplusplus
static
#endif
__inline void tunectl_take_core(unsigned long *tunectl_taken, int tunectl_may_move) {
  const int tunectl_here = tunectl_core();
  unsigned long tunectl_allowed[16] = {0}, tunectl_free[16], tunectl_any = 0;
  const unsigned long tunectl_bit = 1ul << (tunectl_here & 63);
  if (tunectl_here < 0 || tunectl_here >= 1024 ||
      !(__atomic_fetch_or(&tunectl_taken[tunectl_here / 64], tunectl_bit, __ATOMIC_RELAXED) & tunectl_bit) ||
      !tunectl_may_move || tunectl_get_cores(0, sizeof tunectl_allowed, tunectl_allowed) != 0) return;
  for (int tunectl_i = 0; tunectl_i < 16; tunectl_i++) {
    tunectl_free[tunectl_i] = tunectl_allowed[tunectl_i] & ~__atomic_load_n(&tunectl_taken[tunectl_i], __ATOMIC_RELAXED);
    tunectl_any |= tunectl_free[tunectl_i];
  }
  if (!tunectl_any || tunectl_set_cores(0, sizeof tunectl_free, tunectl_free) != 0) return;
  tunectl_take_core(tunectl_taken, 0);
  tunectl_set_cores(0, sizeof tunectl_allowed, tunectl_allowed);
}
#else
#define TUNECTL_TAKE_CORE(taken, may_move) ((void)(taken))
#endif
)";

// Each thread takes the caller's rounding mode, and hands back its exception flags and errno.
constexpr const char* kTeam = R"(#ifndef _OPENMP
#define TUNECTL_TEAM(threads, function, ...) function(__VA_ARGS__)
#else
#if defined(__linux__) && !defined(__ANDROID__)
extern int *tunectl_errno(void) __asm__("__errno_location");
#else
#include <errno.h>
#define tunectl_errno() (&errno)
#endif
#define TUNECTL_TEAM(threads, function, ...) do { \
  unsigned long tunectl_given = TUNECTL_FP_STATE(), tunectl_raised = 0; \
  int tunectl_error = *tunectl_errno(); \
  unsigned long tunectl_taken[16] = {0}; \
  TUNECTL_TAKE_CORE(tunectl_taken, 0); \
  TUNECTL_OPENMP(parallel num_threads(threads) reduction(|: tunectl_raised)) { \
    const unsigned long tunectl_own = TUNECTL_FP_STATE(); \
    if (TUNECTL_THREAD != 0) TUNECTL_TAKE_CORE(tunectl_taken, 1); \
    TUNECTL_SET_FP_STATE(tunectl_given); \
    *tunectl_errno() = 0; \
    function(__VA_ARGS__); \
    if (*tunectl_errno()) __atomic_store_n(&tunectl_error, *tunectl_errno(), __ATOMIC_RELAXED); \
    tunectl_raised = TUNECTL_FP_STATE(); \
    TUNECTL_SET_FP_STATE(tunectl_own); \
  } \
  TUNECTL_SET_FP_STATE(tunectl_raised); \
  *tunectl_errno() = tunectl_error; \
} while (0)
#endif
)";

}  // namespace

std::vector<Macro> teamMacros() { return {{kTakeCore}, {kTeam}}; }

}  // namespace tunectl::codegen
