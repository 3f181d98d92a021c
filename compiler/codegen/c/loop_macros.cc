#include "compiler/codegen/c/prelude.h"

namespace tunectl::codegen {

std::vector<Macro> hookMacros() {
  return {
      Macro{R"(#ifdef TUNECTL_TRACE
#include <stdio.h>
#define TUNECTL_RAN(region) fputs("tunectl: tuned\n", stderr)
#else
#define TUNECTL_RAN(region) ((void)0)
#endif
)"},
      // Through a function, since an OpenMP construct may not let the call site name stderr.
      Macro{R"(#ifdef TUNECTL_TRACE
#include <stdio.h>
#ifdef __cplusplus
inline
#else
static
#endif
void tunectl_fell_back(const char *tunectl_reason) {
  fprintf(stderr, "tunectl: original: %s\n", tunectl_reason);
}
#define TUNECTL_FELL_BACK(region, reason) tunectl_fell_back(reason)
#else
#define TUNECTL_FELL_BACK(region, reason) ((void)0)
#endif
)"},
      Macro{"#define TUNECTL_ENTRY(region, function) function\n"},
      Macro{"#define TUNECTL_EXPORT(region, function)\n"},
      Macro{"#define TUNECTL_THRESHOLDS 1\n"},
      Macro{"#define TUNECTL_NEST_BEGIN(nest) ((void)0)\n"},
      Macro{"#define TUNECTL_NEST_END(nest) ((void)0)\n"},
      Macro{"#define TUNECTL_COUNT(assignment) ((void)0)\n"},
      Macro{"#define TUNECTL_CHOICE(index) 0\n"},
      Macro{"#define TUNECTL_CHOOSER ((int (*)(long, int, double, double, double, double))0)\n"},
      Macro{"#define TUNECTL_LOCAL_ALLOC(bytes) __builtin_malloc(bytes)\n"},
      Macro{"#define TUNECTL_LOCAL_FREE(memory) __builtin_free(memory)\n"},
      Macro{"#define TUNECTL_LOCAL_MOVE(to, from, bytes) __builtin_memmove(to, from, bytes)\n"},
      Macro{R"(#define TUNECTL_COPY(to, from, bytes, rows, to_pitch, from_pitch) do { \
  for (long tunectl_row = 0, tunectl_rows = (rows); tunectl_row < tunectl_rows; tunectl_row++) \
    __builtin_memcpy((char *)(to) + tunectl_row * (to_pitch), \
                     (const char *)(from) + tunectl_row * (from_pitch), bytes); \
} while (0)
)"},
      Macro{"#define TUNECTL_COPY_IN(tag, ...) TUNECTL_COPY(__VA_ARGS__)\n"},
      // A tile may hold elements that a branch did not store to, so only changes are written.
      Macro{R"(#define TUNECTL_COPY_OUT(tag, to, from, bytes, rows, to_pitch, from_pitch) do { \
  for (long tunectl_row = 0, tunectl_rows = (rows); tunectl_row < tunectl_rows; tunectl_row++) { \
    char *tunectl_to = (char *)(to) + tunectl_row * (to_pitch); \
    const char *tunectl_from = (const char *)(from) + tunectl_row * (from_pitch); \
    for (long tunectl_i = 0, tunectl_bytes = (bytes); tunectl_i < tunectl_bytes; tunectl_i++) \
      if (tunectl_to[tunectl_i] != tunectl_from[tunectl_i]) tunectl_to[tunectl_i] = tunectl_from[tunectl_i]; \
  } \
} while (0)
)"},
      Macro{R"(#define TUNECTL_STORE_CHANGE(place, now, before) \
  (__builtin_memcmp(&(now), &(before), sizeof(now)) ? (void)((place) = (now)) : (void)0)
)"},
      Macro{"#define TUNECTL_WAIT(tag) ((void)(tag))\n"},
      Macro{"#define TUNECTL_LAUNCH(tile, ...) tile(__VA_ARGS__)\n"},
  };
}

std::vector<Macro> loopMacros() {
  return {
      Macro{R"(#define TUNECTL_QUOTE(...) #__VA_ARGS__
#define TUNECTL_TEXT(...) TUNECTL_QUOTE(__VA_ARGS__)
)",
            "TUNECTL_TEXT"},
      Macro{R"(#define TUNECTL_MIN(a, b) \
  __extension__({ long tunectl_a = (a), tunectl_b = (b); tunectl_a < tunectl_b ? tunectl_a : tunectl_b; })
)"},
      Macro{R"(#define TUNECTL_MAX(a, b) \
  __extension__({ long tunectl_a = (a), tunectl_b = (b); tunectl_a > tunectl_b ? tunectl_a : tunectl_b; })
)"},
      Macro{R"(#define TUNECTL_FLOOR(a, b) \
  __extension__({ long tunectl_a = (a); (tunectl_a < 0 ? tunectl_a - ((b) - 1) : tunectl_a) / (b); })
)"},
      Macro{"#define TUNECTL_MOD(a, b) (((a) % (b) + (b)) % (b))\n"},
      // Rows too close for another allocation between them become one span, so few are sorted.
      Macro{
          R"(#define TUNECTL_JOINS(spans, n) __extension__({ long *tunectl_s = (spans) + 4 * (n); \
  const int tunectl_joins = (n) > 0 && tunectl_s[-2] == tunectl_s[2] && \
    tunectl_s[-4] < tunectl_s[-3] && tunectl_s[-3] <= tunectl_s[0] && \
    tunectl_s[0] - tunectl_s[-3] <= TUNECTL_MIN(32, (tunectl_s[1] - tunectl_s[0]) / 4); \
  if (tunectl_joins) tunectl_s[-3] = tunectl_s[1]; \
  tunectl_joins; })
)"},
      // In integers, since a pointer must not leave its array.
      Macro{R"(#define TUNECTL_PREFETCH(a, i) \
  __builtin_prefetch((const void *)((unsigned long)(a) + (unsigned long)(i) * sizeof *(a)))
)"},
      Macro{R"-(#ifdef __clang__
#define TUNECTL_COMPACT _Pragma("clang loop unroll(disable) vectorize(disable) interleave(disable)")
#else
#define TUNECTL_COMPACT _Pragma("GCC unroll 1")
#endif
)-"},
      Macro{R"(#define TUNECTL_HINT(...) _Pragma(#__VA_ARGS__)
#define TUNECTL_UNROLL(copies) TUNECTL_HINT(GCC unroll copies)
)",
            "TUNECTL_UNROLL"},
      Macro{R"(#ifdef __clang__
#define TUNECTL_WIDE(bits) __attribute__((__min_vector_width__(bits)))
#else
#define TUNECTL_WIDE(bits)
#endif
)"},
      Macro{R"(#ifdef _OPENMP
#ifdef __cplusplus
extern int tunectl_thread(void) __asm__("omp_get_thread_num");
extern int tunectl_threads(void) __asm__("omp_get_max_threads");
#define TUNECTL_THREAD tunectl_thread()
#define TUNECTL_THREADS tunectl_threads()
#else
extern int omp_get_thread_num(void);
extern int omp_get_max_threads(void);
#define TUNECTL_THREAD omp_get_thread_num()
#define TUNECTL_THREADS omp_get_max_threads()
#endif
#define TUNECTL_PRAGMA(...) _Pragma(#__VA_ARGS__)
#define TUNECTL_OPENMP(...) TUNECTL_PRAGMA(omp __VA_ARGS__)
#else
#define TUNECTL_OPENMP(...)
#define TUNECTL_THREAD 0
#define TUNECTL_THREADS 1
#endif
)",
            "TUNECTL_OPENMP"},
  };
}

}  // namespace tunectl::codegen
