#include "compiler/codegen/prelude.h"

#include <fmt/core.h>

#include <array>

namespace tunectl::codegen {
namespace {

struct Macro {
  std::string_view name;
  std::string_view definition;
};

// Stored results from earlier releases share a file with new ones: a macro's meaning never changes.
constexpr std::array kMacros = {
    Macro{"TUNECTL_RAN", R"(#ifdef TUNECTL_TRACE
#include <stdio.h>
#define TUNECTL_RAN(region) fputs("tunectl: tuned\n", stderr)
#else
#define TUNECTL_RAN(region) ((void)0)
#endif
)"},
    Macro{"TUNECTL_FELL_BACK", R"(#ifdef TUNECTL_TRACE
#include <stdio.h>
#define TUNECTL_FELL_BACK(region, reason) fprintf(stderr, "tunectl: original: %s\n", reason)
#else
#define TUNECTL_FELL_BACK(region, reason) ((void)0)
#endif
)"},
    Macro{"TUNECTL_THRESHOLDS", "#define TUNECTL_THRESHOLDS 1\n"},
    Macro{"TUNECTL_NEST_BEGIN", "#define TUNECTL_NEST_BEGIN(nest) ((void)0)\n"},
    Macro{"TUNECTL_NEST_END", "#define TUNECTL_NEST_END(nest) ((void)0)\n"},
    Macro{"TUNECTL_COUNT", "#define TUNECTL_COUNT(assignment) ((void)0)\n"},
    Macro{"TUNECTL_TEXT", R"(#define TUNECTL_QUOTE(...) #__VA_ARGS__
#define TUNECTL_TEXT(...) TUNECTL_QUOTE(__VA_ARGS__)
)"},
    Macro{"TUNECTL_MIN", R"(#define TUNECTL_MIN(a, b) \
  __extension__({ long tunectl_a = (a), tunectl_b = (b); tunectl_a < tunectl_b ? tunectl_a : tunectl_b; })
)"},
    Macro{"TUNECTL_MAX", R"(#define TUNECTL_MAX(a, b) \
  __extension__({ long tunectl_a = (a), tunectl_b = (b); tunectl_a > tunectl_b ? tunectl_a : tunectl_b; })
)"},
    Macro{"TUNECTL_FLOOR", R"(#define TUNECTL_FLOOR(a, b) \
  __extension__({ long tunectl_a = (a); (tunectl_a < 0 ? tunectl_a - ((b) - 1) : tunectl_a) / (b); })
)"},
    Macro{"TUNECTL_MOD", "#define TUNECTL_MOD(a, b) (((a) % (b) + (b)) % (b))\n"},
    // In integers, since a pointer must not leave its array.
    Macro{"TUNECTL_PREFETCH", R"(#define TUNECTL_PREFETCH(a, i) \
  __builtin_prefetch((const void *)((unsigned long)(a) + (unsigned long)(i) * sizeof *(a)))
)"},
    // Subtracting zero changes no value, not even a negative zero.
    Macro{"TUNECTL_SPLAT", "#define TUNECTL_SPLAT(type, value) ((value) - (type){0})\n"},
    Macro{"TUNECTL_SHUFFLE", R"(#if defined(__clang__) || __GNUC__ >= 12
#define TUNECTL_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define TUNECTL_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (__typeof__((a) < (b))){__VA_ARGS__})
#endif
)"},
    // Compilers keep the scalar function out of vectors, for the sake of errno.
    Macro{"TUNECTL_SQRT", R"-(#if defined(__clang__) && __clang_major__ >= 18
#define TUNECTL_SQRT(v) __builtin_elementwise_sqrt(v)
#else
#define TUNECTL_SQRT_BY_LANE(v) __extension__({ __typeof__(v) tunectl_r = v; \
  for (unsigned tunectl_i = 0; tunectl_i < sizeof(v) / sizeof((v)[0]); tunectl_i++) \
    tunectl_r[tunectl_i] = (__typeof__((v)[0]))__builtin_sqrt((v)[tunectl_i]); \
  tunectl_r; })
#if defined(__AVX__) && !defined(__clang__)
#define TUNECTL_SQRT_BY(name, v) __extension__({ __typeof__(v) tunectl_r; \
  __asm__(name " {%1, %0|%0, %1}" : "=x"(tunectl_r) : "x"(v)); tunectl_r; })
#ifdef __AVX512F__
#define TUNECTL_SQRT_FITS(v) (sizeof(v) >= 16 && sizeof(v) <= 64)
#else
#define TUNECTL_SQRT_FITS(v) (sizeof(v) >= 16 && sizeof(v) <= 32)
#endif
#define TUNECTL_SQRT(v) __builtin_choose_expr(!TUNECTL_SQRT_FITS(v), TUNECTL_SQRT_BY_LANE(v), \
  __builtin_choose_expr(sizeof((v)[0]) == 4, TUNECTL_SQRT_BY("vsqrtps", v), TUNECTL_SQRT_BY("vsqrtpd", v)))
#else
#define TUNECTL_SQRT(v) TUNECTL_SQRT_BY_LANE(v)
#endif
#endif
)-"},
    Macro{"TUNECTL_COMPACT", R"-(#ifdef __clang__
#define TUNECTL_COMPACT _Pragma("clang loop unroll(disable) vectorize(disable) interleave(disable)")
#else
#define TUNECTL_COMPACT _Pragma("GCC unroll 1")
#endif
)-"},
    Macro{"TUNECTL_UNROLL", R"(#define TUNECTL_HINT(...) _Pragma(#__VA_ARGS__)
#define TUNECTL_UNROLL(copies) TUNECTL_HINT(GCC unroll copies)
)"},
    Macro{"TUNECTL_WIDE", R"(#ifdef __clang__
#define TUNECTL_WIDE(bits) __attribute__((__min_vector_width__(bits)))
#else
#define TUNECTL_WIDE(bits)
#endif
)"},
    Macro{"TUNECTL_LOCAL_ALLOC", "#define TUNECTL_LOCAL_ALLOC(bytes) __builtin_malloc(bytes)\n"},
    Macro{"TUNECTL_LOCAL_FREE", "#define TUNECTL_LOCAL_FREE(memory) __builtin_free(memory)\n"},
    Macro{"TUNECTL_LOCAL_MOVE",
          "#define TUNECTL_LOCAL_MOVE(to, from, bytes) __builtin_memmove(to, from, bytes)\n"},
    Macro{"TUNECTL_COPY",
          R"(#define TUNECTL_COPY(to, from, bytes, rows, to_pitch, from_pitch) do { \
  for (long tunectl_row = 0, tunectl_rows = (rows); tunectl_row < tunectl_rows; tunectl_row++) \
    __builtin_memcpy((char *)(to) + tunectl_row * (to_pitch), \
                     (const char *)(from) + tunectl_row * (from_pitch), bytes); \
} while (0)
)"},
    Macro{"TUNECTL_COPY_IN", "#define TUNECTL_COPY_IN(tag, ...) TUNECTL_COPY(__VA_ARGS__)\n"},
    Macro{"TUNECTL_COPY_OUT", "#define TUNECTL_COPY_OUT(tag, ...) TUNECTL_COPY(__VA_ARGS__)\n"},
    Macro{"TUNECTL_WAIT", "#define TUNECTL_WAIT(tag) ((void)(tag))\n"},
    Macro{"TUNECTL_LAUNCH", "#define TUNECTL_LAUNCH(tile, ...) tile(__VA_ARGS__)\n"},
    Macro{"TUNECTL_OPENMP", R"(#ifdef _OPENMP
extern int omp_get_thread_num(void);
extern int omp_get_max_threads(void);
#define TUNECTL_PRAGMA(...) _Pragma(#__VA_ARGS__)
#define TUNECTL_OPENMP(...) TUNECTL_PRAGMA(omp __VA_ARGS__)
#define TUNECTL_THREAD omp_get_thread_num()
#define TUNECTL_THREADS omp_get_max_threads()
#else
#define TUNECTL_OPENMP(...)
#define TUNECTL_THREAD 0
#define TUNECTL_THREADS 1
#endif
)"},
};

constexpr std::string_view kAvailability = R"(#ifndef TUNECTL_AVAILABLE
#if (defined(__clang__) || (defined(__GNUC__) && __GNUC__ >= 9)) && defined(__LP64__) && \
    defined(__STDC_VERSION__) && __STDC_VERSION__ >= 199901L
#define TUNECTL_AVAILABLE 1
#else
#define TUNECTL_AVAILABLE 0
#endif
#endif
)";

// gcc reasons about edge code for sizes at which it cannot run, and warns of what it finds there.
// The user's expressions come with macros expanded and constants folded, which draws others.
constexpr std::string_view kQuiet = R"(#if TUNECTL_AVAILABLE
#pragma GCC diagnostic push
#ifdef __clang__
#pragma clang diagnostic ignored "-Weverything"
#else
#pragma GCC diagnostic ignored "-Warray-bounds"
#pragma GCC diagnostic ignored "-Wbool-compare"
#pragma GCC diagnostic ignored "-Wint-in-bool-context"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Waggressive-loop-optimizations"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#pragma GCC diagnostic ignored "-Wpsabi"
#endif
)";

}  // namespace

std::string withPrelude(const std::string& functions, const std::string& callSites) {
  std::string text(kAvailability);
  const std::string users = functions + callSites;
  for (const Macro& macro : kMacros) {
    if (users.find(macro.name) == std::string::npos) continue;
    text += fmt::format("#ifndef {}\n{}#endif\n", macro.name, macro.definition);
  }
  return fmt::format("{}{}{}#pragma GCC diagnostic pop\n#endif\n", text, kQuiet, functions);
}

std::string overlapFunction(const std::string& name) {
  return fmt::format(R"(static int {0}(long *tunectl_spans, long tunectl_count) {{
  long (*tunectl_s)[4] = (long (*)[4])tunectl_spans;
  for (long tunectl_gap = tunectl_count; tunectl_gap > 1;) {{
    tunectl_gap = tunectl_gap / 3 + 1 - (tunectl_gap == 3);
    for (long tunectl_i = tunectl_gap; tunectl_i < tunectl_count; tunectl_i++) {{
      long tunectl_moved[4], tunectl_j = tunectl_i;
      __builtin_memcpy(tunectl_moved, tunectl_s[tunectl_i], sizeof tunectl_moved);
      for (; tunectl_j >= tunectl_gap && tunectl_s[tunectl_j - tunectl_gap][0] > tunectl_moved[0];
           tunectl_j -= tunectl_gap)
        __builtin_memcpy(tunectl_s[tunectl_j], tunectl_s[tunectl_j - tunectl_gap], sizeof tunectl_moved);
      __builtin_memcpy(tunectl_s[tunectl_j], tunectl_moved, sizeof tunectl_moved);
    }}
  }}
  for (long tunectl_i = 0; tunectl_i < tunectl_count; tunectl_i++) {{
    const long *tunectl_a = tunectl_s[tunectl_i];
    for (long tunectl_j = tunectl_i + 1;
         tunectl_j < tunectl_count && tunectl_s[tunectl_j][0] < tunectl_a[1]; tunectl_j++) {{
      const long *tunectl_b = tunectl_s[tunectl_j];
      if (((tunectl_a[2] | tunectl_b[2]) & 1) && tunectl_b[0] < tunectl_b[1] &&
          (tunectl_a[2] / 2 != tunectl_b[2] / 2 || tunectl_a[3] != tunectl_b[3]))
        return 1;
    }}
  }}
  return 0;
}}

)",
                     name);
}

}  // namespace tunectl::codegen
