#pragma once

#include <string_view>

namespace tunectl::jit {

/// C, for the compiler that builds the candidates. Needs VECTOR, in bytes, and REGISTERS.
/// Each loop runs on every thread, and returns the elements or bytes that one thread got through.
inline constexpr std::string_view kRoofLoops = R"c(
int omp_get_thread_num(void);
#define UNROLLED _Pragma("clang loop unroll(full)")
#define WIDE __attribute__((noinline, min_vector_width(8 * VECTOR)))
#define VECTOR_OF(T) typedef T V __attribute__((vector_size(VECTOR)))
/* As many independent chains as fit the registers, beside two constants. */
#define MULTIPLYING (REGISTERS < 32 ? 8 : 12)
#define ADDING (REGISTERS < 32 ? 6 : 12)
#define STEPS 24

static volatile double seed = 1.2345;
static __thread volatile char sink;

#define ARITHMETIC(name, T, FIRST, FIRST_CHAINS, SECOND, SECOND_CHAINS, per_step) \
  WIDE static double name(long turns, const char *data, long bytes) { \
    VECTOR_OF(T); \
    const V c = (V){0} + (T)(seed * 7), m = (V){0} + (T)(seed / 2); \
    V a[12], b[12]; \
    UNROLLED for (int k = 0; k < 12; k++) a[k] = c + (T)k, b[k] = c - (T)k; \
    for (long turn = 0; turn < turns; turn++) { \
      UNROLLED for (int k = 0; k < STEPS; k++) { \
        V *x = &a[k % (FIRST_CHAINS)], *y = &b[k % (SECOND_CHAINS)]; \
        *x = FIRST, *y = SECOND; \
      } \
    } \
    UNROLLED for (int k = 0; k < 12; k++) a[0] += a[k] + b[k]; \
    UNROLLED for (int k = 0; k < VECTOR / sizeof(T); k++) sink = a[0][k] > 0; \
    return (double)turns * STEPS * per_step * (VECTOR / sizeof(T)); \
  }

#define LATENCY(name, T, NEXT, per_step) \
  WIDE static double name(long turns, const char *data, long bytes) { \
    const T c = seed * 7, m = seed * 11; \
    T x = c; \
    for (long turn = 0; turn < turns; turn++) { \
      UNROLLED for (int k = 0; k < STEPS; k++) x = NEXT; \
    } \
    sink = x > 0; \
    return (double)turns * STEPS * per_step; \
  }

#define FLOATING(T) \
  ARITHMETIC(T##_multiplies, T, *x * m + c, 12, *y, 1, 1) \
  ARITHMETIC(T##_mix, T, *x * m + c, MULTIPLYING, *y + c, ADDING, 2) \
  ARITHMETIC(T##_divisions, T, c / *x, 12, *y, 1, 1) \
  LATENCY(T##_latency, T, x + c, 1)

FLOATING(double)
FLOATING(float)
ARITHMETIC(integer_mix, unsigned, (*x + c) ^ c >> 1, 12, *y, 1, 2)
LATENCY(integer_latency, unsigned, (x + c) ^ m, 2)

/* Prefetchers differ in how many streams they like, and whether all of a line should be read. */
#define READING(name, WIDTH, STRIDE, STREAMS) \
  WIDE static double name(long turns, const char *data, long bytes) { \
    typedef long V __attribute__((vector_size(WIDTH))); \
    const long stream = (bytes / STREAMS - 4096) / 4096 * 4096 + 512; \
    V all[4] = {{0}}; \
    for (long turn = 0; turn < turns; turn++) { \
      for (const char *at = data; at < data + stream; at += 4 * STRIDE) { \
        UNROLLED for (int k = 0; k < 4 * STREAMS; k++) \
          all[k % 4] |= *(const volatile V *)(at + k / 4 * stream + k % 4 * STRIDE); \
      } \
    } \
    sink = (all[0] | all[1] | all[2] | all[3])[0] > 0; \
    return (double)turns * stream * STREAMS; \
  }

READING(read_0, VECTOR, VECTOR, 1)
READING(read_1, VECTOR, VECTOR, 4)
READING(read_2, 8, 64, 2)
READING(read_3, 8, 64, 8)

static const struct {
  const char *name;
  double (*run)(long, const char *, long);
} loops[] = {
#define LOOP(name) {#name, name}
    LOOP(double_multiplies), LOOP(double_mix), LOOP(double_divisions), LOOP(double_latency),
    LOOP(float_multiplies), LOOP(float_mix), LOOP(float_divisions), LOOP(float_latency),
    LOOP(integer_mix), LOOP(integer_latency), LOOP(read_0), LOOP(read_1), LOOP(read_2), LOOP(read_3)};

struct request {
  const char *name;
  long turns;
  char *data;
  long pitch; /* From one thread's data to the next's. */
  long bytes;
  double done;
};

/* With no loop named, each thread touches its data, which puts them in the memory nearest to it. */
void tunectl_roof(void *const *arguments) {
  struct request *request = arguments[0];
  unsigned chosen = 0;
  while (request->name && __builtin_strcmp(loops[chosen].name, request->name)) chosen++;
  double done = 0;
#pragma omp parallel reduction(+ : done)
  {
    char *own = request->data + omp_get_thread_num() * request->pitch;
    if (request->name) done += loops[chosen].run(request->turns, own, request->bytes);
    for (long at = 0; !request->name && at < request->pitch; at += 4096) own[at] = 1;
  }
  request->done = done;
}
)c";

/// The loops' `struct request`.
struct RoofRequest {
  const char* name;
  long turns;
  char* data;
  long pitch;
  long bytes;
  double done;
};

}  // namespace tunectl::jit
