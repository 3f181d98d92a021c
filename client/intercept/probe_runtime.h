#pragma once

// The C that heads each probed file. Each thread notes which nests it is in, in a slot of a file
// that all the program's processes map. tunectl watches that from outside, so the program gets no
// thread, no signal and nothing to link with.

#include <array>
#include <climits>
#include <string_view>

namespace tunectl::client {

/// The file, as the C below has it: a `Head`, and then the slots.
namespace board {

inline constexpr int kSlots = 1024;
inline constexpr int kFrames = 32;
inline constexpr int kValues = 23;
inline constexpr long kUnknown = LONG_MIN;

struct alignas(128) Head {
  long bytes;
  long slotBytes;
  long phase;
  long slotsUsed;
};

struct Frame {
  long nest;
  std::array<long, kValues> values;
};

/// A count of entries follows for each nest.
struct Slot {
  long thread;  ///< 0 while it is free.
  long depth;
  long mask;  ///< Of a nest's number, for its count.
  long phase;
  std::array<Frame, kFrames> frames;  ///< A ring.
};

}  // namespace board

/// It includes nothing, so the file's feature macros keep their effect. It calls only `syscall`,
/// and that by another name, so it agrees with whatever the file declares.
inline constexpr std::string_view kProbeRuntime = R"c(
#if __SIZEOF_POINTER__ != 8 || __SIZEOF_LONG__ != 8
#error tunectl needs 64 bits
#endif
#define TUNECTL_QUOTE(...) #__VA_ARGS__
#define TUNECTL_TEXT(...) TUNECTL_QUOTE(__VA_ARGS__)
#define TUNECTL_UNKNOWN (-__LONG_MAX__ - 1)
#define TUNECTL_SHARED __attribute__((__weak__, __visibility__("hidden")))

struct __attribute__((__aligned__(128))) tunectl_head {
  long tunectl_bytes, tunectl_slot_bytes, tunectl_phase, tunectl_slots_used;
};
struct tunectl_frame { long tunectl_nest, tunectl_values[TUNECTL_VALUES]; };
struct tunectl_slot {
  long tunectl_thread;
  volatile unsigned long tunectl_depth;
  long tunectl_mask, tunectl_phase;
  volatile struct tunectl_frame tunectl_frames[TUNECTL_FRAMES];
  long tunectl_calls[0];
};
TUNECTL_SHARED struct tunectl_head *tunectl_board;
TUNECTL_SHARED __thread struct tunectl_slot *tunectl_own;
/* For a run that nobody watches, as of a generator during the build. */
TUNECTL_SHARED long tunectl_spare[sizeof(struct tunectl_slot) / sizeof(long) + 1];

long tunectl_system(long, ...) __asm__("syscall");
int *tunectl_errno(void) __asm__("__errno_location");
int tunectl_at_fork(void (*)(void), void (*)(void), void (*)(void)) __asm__("pthread_atfork");
static void tunectl_after_fork(void);

static struct tunectl_head *tunectl_map(void) {
  struct tunectl_head tunectl_h;
  long tunectl_address = -1;
  const long tunectl_file = tunectl_system(TUNECTL_OPENAT, 0L, TUNECTL_BOARD, TUNECTL_OPEN_FLAGS);
  if (tunectl_file < 0) return 0;
  if (tunectl_system(TUNECTL_READ, tunectl_file, &tunectl_h, sizeof tunectl_h) == sizeof tunectl_h)
    tunectl_address = tunectl_system(TUNECTL_MMAP, 0L, tunectl_h.tunectl_bytes, TUNECTL_MAP_FLAGS,
                                     tunectl_file, 0L);
  tunectl_system(TUNECTL_CLOSE, tunectl_file);
  if (tunectl_address == -1) return 0;
  tunectl_at_fork(0, 0, tunectl_after_fork);
  return (struct tunectl_head *)tunectl_address;
}

/* The thread may have one already, through another shared library. */
static struct tunectl_slot *tunectl_claim(struct tunectl_head *tunectl_b) {
  const long tunectl_me = tunectl_system(TUNECTL_GETTID);
  long tunectl_k, tunectl_wanted, tunectl_used;
  for (tunectl_wanted = tunectl_me;; tunectl_wanted = 0) {
    for (tunectl_k = 0; tunectl_k < TUNECTL_SLOTS; tunectl_k++) {
      struct tunectl_slot *tunectl_s = (struct tunectl_slot *)(
          (char *)(tunectl_b + 1) + tunectl_k * tunectl_b->tunectl_slot_bytes);
      if (tunectl_wanted && tunectl_k >= tunectl_b->tunectl_slots_used) break;
      if (!__sync_bool_compare_and_swap(&tunectl_s->tunectl_thread, tunectl_wanted, tunectl_me))
        continue;
      do tunectl_used = *(volatile long *)&tunectl_b->tunectl_slots_used;
      while (tunectl_used <= tunectl_k &&
             !__sync_bool_compare_and_swap(&tunectl_b->tunectl_slots_used, tunectl_used, tunectl_k + 1));
      tunectl_s->tunectl_mask = -1;
      tunectl_s->tunectl_phase = tunectl_b->tunectl_phase;
      return tunectl_s;
    }
    if (!tunectl_wanted) return 0;
  }
}

__attribute__((__cold__, __noinline__)) static struct tunectl_slot *tunectl_join(void) {
  const int tunectl_error = *tunectl_errno();
  struct tunectl_head *tunectl_b = tunectl_board;
  if (!tunectl_b) tunectl_board = tunectl_b = tunectl_map();
  tunectl_own = tunectl_b ? tunectl_claim(tunectl_b) : 0;
  if (!tunectl_own) tunectl_own = (struct tunectl_slot *)tunectl_spare;
  *tunectl_errno() = tunectl_error;
  return tunectl_own;
}

static void tunectl_after_fork(void) {
  struct tunectl_slot *tunectl_parent = tunectl_own;
  if (!tunectl_parent) return;
  tunectl_join();
  __builtin_memcpy((void *)tunectl_own->tunectl_frames, (void *)tunectl_parent->tunectl_frames,
                   sizeof tunectl_own->tunectl_frames);
  tunectl_own->tunectl_depth = tunectl_parent->tunectl_depth;
}

#define TUNECTL_OWN (__builtin_expect(!!tunectl_own, 1) ? tunectl_own : tunectl_join())
#define TUNECTL_CALLS(slot, nest) (slot)->tunectl_calls[(nest) & (slot)->tunectl_mask]

#define TUNECTL_PROBE(nest) TUNECTL_PROBE_IF(nest, 1)
/* Each instance of a template has probes of its own, in the text that all share. */
#define TUNECTL_PROBE_IF(nest, ...) \
  struct tunectl_slot *const tunectl_s = TUNECTL_OWN; \
  const unsigned long tunectl_outer __attribute__((__cleanup__(tunectl_leave))) = \
      tunectl_s->tunectl_depth; \
  volatile struct tunectl_frame *const tunectl_f = \
      &tunectl_s->tunectl_frames[tunectl_outer % TUNECTL_FRAMES]; \
  tunectl_f->tunectl_nest = TUNECTL_FIRST + (nest); \
  TUNECTL_CALLS(tunectl_s, TUNECTL_FIRST + (nest)) += (__VA_ARGS__); \
  tunectl_s->tunectl_depth = tunectl_outer + (__VA_ARGS__);
#define TUNECTL_SIZE(index, value) \
  if (index < TUNECTL_VALUES) tunectl_f->tunectl_values[index % TUNECTL_VALUES] = (value);

/* For Fortran, where a nest lies between two calls. */
#define TUNECTL_INNERMOST \
  volatile struct tunectl_frame *const tunectl_f = \
      &TUNECTL_OWN->tunectl_frames[(TUNECTL_OWN->tunectl_depth - 1) % TUNECTL_FRAMES];
#define TUNECTL_ENTER(nest) \
  TUNECTL_OWN->tunectl_frames[TUNECTL_OWN->tunectl_depth % TUNECTL_FRAMES].tunectl_nest = TUNECTL_FIRST + (nest); \
  TUNECTL_CALLS(TUNECTL_OWN, TUNECTL_FIRST + (nest))++; \
  TUNECTL_OWN->tunectl_depth++; \
  TUNECTL_INNERMOST
#define TUNECTL_LEAVE() TUNECTL_OWN->tunectl_depth--;
#define TUNECTL_IS_IN(nest) __extension__({ TUNECTL_INNERMOST tunectl_f->tunectl_nest == TUNECTL_FIRST + (nest); })

/* By the Thue-Morse sequence, which keeps step with no period of the program's. */
#define TUNECTL_TURN(nest) __extension__({ \
  struct tunectl_slot *const tunectl_t = TUNECTL_OWN; \
  (int)tunectl_t->tunectl_phase ^ __builtin_parityl(TUNECTL_CALLS(tunectl_t, TUNECTL_FIRST + (nest)) + \
                                                    TUNECTL_CALLS(tunectl_t, TUNECTL_FIRST + (nest) + 1)); })

static __inline__ void tunectl_leave(const unsigned long *tunectl_outer) {
  if (tunectl_own) tunectl_own->tunectl_depth = *tunectl_outer;
}
)c";

}  // namespace tunectl::client
