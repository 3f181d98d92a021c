#include <fmt/format.h>

#include <algorithm>

#include "compiler/codegen/c/instructions.h"

namespace tunectl::codegen {
namespace {

/// Those that every glibc with a libmvec has.
constexpr std::array<std::string_view, 5> kVectorFunctions = {"cos", "exp", "log", "pow", "sin"};

/// Compilers keep the scalar function out of vectors, for the sake of errno. So the lanes that are
/// out of its domain are noted, and one scalar call at the end sets errno.
void addRoots(std::vector<Macro>& macros) {
  macros.push_back({R"(#if TUNECTL_BUILTIN(__builtin_elementwise_sqrt)
#define TUNECTL_VECTOR_ROOT(type, scalar, v) __builtin_elementwise_sqrt(v)
#else
#define TUNECTL_VECTOR_ROOT(type, scalar, v) __extension__({ type tunectl_v = (v); \
  for (unsigned tunectl_i = 0; tunectl_i < sizeof(type) / sizeof tunectl_v[0]; tunectl_i++) \
    tunectl_v[tunectl_i] = scalar(tunectl_v[tunectl_i]); \
  tunectl_v; })
#endif
)"});
  macros.push_back({R"(#ifdef __clang__
#define TUNECTL_AVX_ROOT(type, scalar, name, v) TUNECTL_VECTOR_ROOT(type, scalar, v)
#else
#define TUNECTL_AVX_ROOT(type, scalar, name, v) __extension__({ type tunectl_v; \
  __asm__(name " {%1, %0|%0, %1}" : "=v"(tunectl_v) : "v"((type)(v))); tunectl_v; })
#endif
)"});
  macros.push_back({R"(#ifdef __NO_MATH_ERRNO__
#define TUNECTL_NOTE_DOMAIN(type, noted, v, root) (root)
#else
#define TUNECTL_NOTE_DOMAIN(type, noted, v, root) __extension__({ const type tunectl_r = (root); \
  noted |= (__typeof__(noted))((tunectl_r != tunectl_r) & ((v) == (v))); tunectl_r; })
#endif
#define TUNECTL_REPORT_DOMAIN(noted) \
  for (unsigned tunectl_i = 0; tunectl_i < sizeof(noted) / sizeof(noted)[0]; tunectl_i++) \
    if ((noted)[tunectl_i]) { volatile double tunectl_v = -1; tunectl_v = __builtin_sqrt(tunectl_v); }
)"});
}

/// On x86-64 gcc calls the library, and would put the operands in an order of its own. Only a tie
/// or a NaN needs the call, through a name that gcc does not know.
void addExtremes(std::vector<Macro>& macros) {
  for (const auto& [upper, lower, sign] : {std::tuple("MAX", "max", '>'), {"MIN", "min", '<'}}) {
    for (const auto& [tag, suffix, type] :
         {std::tuple("DOUBLE", "", "double"), {"FLOAT", "f", "float"}}) {
      const std::string name = fmt::format("TUNECTL_{}_{}", tag, upper);
      macros.push_back({fmt::format(
          R"(#if TUNECTL_X86 && defined(__ELF__) && !defined(__clang__) && !TUNECTL_REARRANGES
extern {type} tunectl_{function}({type}, {type}) __asm__("{function}") __attribute__((__const__));
#define {name}(a, b, swaps) __extension__({{ const {type} tunectl_a = (a), tunectl_b = (b); \
  __builtin_islessgreater(tunectl_a, tunectl_b) ? (tunectl_a {sign} tunectl_b ? tunectl_a : tunectl_b) : \
  (swaps) ? tunectl_{function}(tunectl_b, tunectl_a) : tunectl_{function}(tunectl_a, tunectl_b); }})
#else
#define {name}(a, b, swaps) __builtin_{function}(a, b)
#endif
)",
          fmt::arg("name", name), fmt::arg("type", type), fmt::arg("sign", sign),
          fmt::arg("function", fmt::format("f{}{}", lower, suffix)))});
    }
  }
}

/// Lanes that are zeros of two signs, or NaN, are odd, and send the vector to the scalar code. gcc
/// may compare them all the same, so they are cleared first. Clang needs none of that.
constexpr const char* kVectorExtreme = R"(#if TUNECTL_BUILTIN(__builtin_elementwise_max)
#define TUNECTL_VECTOR_EXTREME(type, mask, which, wins, a, b, any, scalars) __builtin_elementwise_##which(a, b)
#else
#define TUNECTL_VECTOR_EXTREME(type, mask, which, wins, a, b, any, scalars) __extension__({ \
  const type tunectl_x = (a), tunectl_y = (b); \
  const mask tunectl_odd = (mask)((tunectl_x != tunectl_x) | (tunectl_y != tunectl_y) | \
    ((tunectl_x == tunectl_y) & ((mask)tunectl_x != (mask)tunectl_y))); \
  __builtin_expect(any, 0) ? scalars : \
    TUNECTL_BLEND(type, (mask)((type)((mask)tunectl_x & ~tunectl_odd) wins \
                               (type)((mask)tunectl_y & ~tunectl_odd)), tunectl_x, tunectl_y); })
#endif
)";

/// The same with no call, around which gcc would spill all its vectors. glibc gives a NaN only for
/// two, or for one that signals, as `vrange` does. Which of two zeros it takes is asked beforehand.
constexpr const char* kAvxExtreme =
    R"(#if defined(__GLIBC__) && !defined(__clang__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ > 24)
#define TUNECTL_TIES(ties, lane, minus_first, minus_second) \
  const lane ties[] __attribute__((__unused__)) = {-(__builtin_signbit(minus_first) != 0), -(__builtin_signbit(minus_second) != 0)};
#define TUNECTL_AVX_EXTREME(ties, usual, type, mask, which, wins, a, b, any, scalars) __extension__({ \
  const type tunectl_x = (a), tunectl_y = (b); \
  const mask tunectl_p = (mask)tunectl_x, tunectl_q = (mask)tunectl_y; \
  TUNECTL_BLEND(type, (mask)(tunectl_x == tunectl_y), \
    (tunectl_p & (tunectl_q | ties[0])) | (tunectl_q & ties[1]), usual); })
#else
#define TUNECTL_TIES(ties, lane, minus_first, minus_second)
#define TUNECTL_AVX_EXTREME(ties, usual, ...) TUNECTL_VECTOR_EXTREME(__VA_ARGS__)
#endif
)";
constexpr const char* kByRange =
    R"(#define TUNECTL_BY_RANGE(name, type, mode) __extension__({ type tunectl_v; \
  __asm__(name " {%3, %2, %1, %0|%0, %1, %2, %3}" : "=v"(tunectl_v) : "v"(tunectl_x), "v"(tunectl_y), "n"(mode)); \
  tunectl_v; })
)";
/// `vmax` and `vmin` would raise an exception for any NaN.
constexpr const char* kByPick =
    R"(#define TUNECTL_BY_PICK(name, type, mask, wins, quiet, any) __extension__({ \
  const mask tunectl_m = (mask)(tunectl_x != tunectl_x), tunectl_n = (mask)(tunectl_y != tunectl_y), \
    tunectl_odd = tunectl_m | tunectl_n; \
  type tunectl_first = tunectl_x, tunectl_second = tunectl_y; \
  mask tunectl_nan = {0}; \
  if (__builtin_expect(any, 0)) { \
    tunectl_nan = (tunectl_m & (tunectl_n | (mask)((tunectl_p & quiet) == 0))) | \
      (tunectl_n & (mask)((tunectl_q & quiet) == 0)); \
    tunectl_first = (type)(~tunectl_nan & TUNECTL_BLEND(mask, tunectl_m, tunectl_q, tunectl_p)); \
    tunectl_second = (type)(~tunectl_nan & TUNECTL_BLEND(mask, tunectl_n, tunectl_p, tunectl_q)); \
  } \
  (mask)TUNECTL_AVX_PICK(name, type, mask, wins, tunectl_first, tunectl_second) | tunectl_nan; })
)";

/// glibc's libm.so brings in libmvec where it is needed, so a build takes no further flag.
Macro vectorFunction(const std::string& function, bool isFloat, int bits) {
  const int lanes = bits / (isFloat ? 32 : 64);
  const bool isBinary = function == "pow";
  const std::string scalar = function + (isFloat ? "f" : "");
  return {fmt::format(
      R"(#if TUNECTL_HAS_LIBMVEC
typedef {element} tunectl_{scalar}{lanes}_t __attribute__((__vector_size__({bytes})));
{target} __attribute__((__const__))
extern tunectl_{scalar}{lanes}_t tunectl_{scalar}{lanes}(tunectl_{scalar}{lanes}_t{second}) __asm__("_ZGV{set}N{lanes}{operands}_{scalar}");
#define {name}(type, ...) ((type)tunectl_{scalar}{lanes}(__VA_ARGS__))
#else
#define {name}(type, {parameters}) TUNECTL_EACH_LANE(type, 1, __builtin_{scalar}({arguments}))
#endif
)",
      fmt::arg("name",
               vectorFunctionFor(function, fmt::format("P{}{}", isFloat ? 'S' : 'D', bits))),
      fmt::arg("element", isFloat ? "float" : "double"), fmt::arg("scalar", scalar),
      fmt::arg("lanes", lanes), fmt::arg("bytes", bits / 8),
      fmt::arg("target", attributeOf(bits == 512 ? InstructionSet::Avx512 : InstructionSet::Avx2)),
      fmt::arg("second", isBinary ? fmt::format(", tunectl_{}{}_t", scalar, lanes) : ""),
      fmt::arg("set", bits == 512   ? 'e'
                      : bits == 256 ? 'd'
                                    : 'b'),
      fmt::arg("operands", isBinary ? "vv" : "v"), fmt::arg("parameters", isBinary ? "a, b" : "a"),
      fmt::arg("arguments",
               isBinary ? "(a)[tunectl_lane], (b)[tunectl_lane]" : "(a)[tunectl_lane]"))};
}

/// By Clang's builtin where it has the one that is named, and under gcc by the instruction. Clang
/// would drop that in an OpenMP construct.
Macro rounding(const char* macro, const char* builtin) {
  return {fmt::format(R"(#if TUNECTL_BUILTIN(__builtin_elementwise_{1})
#define TUNECTL_AVX_{0}(type, function, name, mode, v) __builtin_elementwise_##function(v)
#elif defined(__clang__)
#define TUNECTL_AVX_{0}(type, function, name, mode, v) \
  TUNECTL_EACH_LANE(type, 1, __builtin_##function((v)[tunectl_lane]))
#else
#define TUNECTL_AVX_{0}(type, function, name, mode, v) TUNECTL_ROUND_BY(type, name, mode, v)
#endif
)",
                      macro, builtin)};
}

}  // namespace

std::string vectorFunctionFor(const std::string& function, const std::string& registers) {
  if (registers.empty() || !contains(kVectorFunctions, function)) return "";
  std::string name = fmt::format("TUNECTL_{}_{}", function, registers);
  std::ranges::transform(name, name.begin(), toupper);
  return name;
}

std::vector<Macro> callMacros() {
  std::vector<Macro> macros = {
      // The compiler is not told the count, so that it keeps the loop.
      {R"(#define TUNECTL_EACH_LANE(type, test, value) __extension__({ \
  type tunectl_results = {0}; \
  int tunectl_count = sizeof(type) / sizeof tunectl_results[0]; \
  __asm__("" : "+r"(tunectl_count)); \
  for (int tunectl_lane = 0; tunectl_lane < tunectl_count; tunectl_lane++) \
    if (test) tunectl_results[tunectl_lane] = value; \
  tunectl_results; })
)"},
      {R"(#define TUNECTL_BLEND(type, mask, a, b) \
  ((type)(((mask) & (__typeof__(mask))(a)) | (~(mask) & (__typeof__(mask))(b))))
)"},
      {"#define TUNECTL_PICK(type, mask, wins, a, b) TUNECTL_BLEND(type, (mask)(a wins b), a, "
       "b)\n"},
      // Clang finds the instruction by itself.
      {R"(#ifdef __clang__
#define TUNECTL_AVX_PICK(name, ...) TUNECTL_PICK(__VA_ARGS__)
#else
#define TUNECTL_AVX_PICK(name, type, mask, wins, a, b) __extension__({ type tunectl_v; \
  __asm__(name " {%2, %1, %0|%0, %1, %2}" : "=v"(tunectl_v) : "v"(a), "v"(b)); tunectl_v; })
#endif
)"},
      {R"(#define TUNECTL_ROUND_BY(type, name, mode, v) __extension__({ type tunectl_v; \
  __asm__(name " {%2, %1, %0|%0, %1, %2}" : "=x"(tunectl_v) : "x"((type)(v)), "n"(mode)); tunectl_v; })
)"},
      rounding("ROUND", "floor"),
      rounding("NEAREST", "rint"),  // Clang has had this and its kin for less long.
      {R"(#define TUNECTL_REAL_OF_PRODUCT(a, b, c, d) (__real__(__builtin_complex(a, b) * __builtin_complex(c, d)))
)"},
      {R"(#define TUNECTL_IMAGINARY_OF_PRODUCT(a, b, c, d) (__imag__(__builtin_complex(a, b) * __builtin_complex(c, d)))
)"},
      {R"(#if TUNECTL_X86 && defined(__has_include)
#if __has_include(<bits/libm-simd-decl-stubs.h>)
#define TUNECTL_HAS_LIBMVEC 1
#endif
#endif
#ifndef TUNECTL_HAS_LIBMVEC
#define TUNECTL_HAS_LIBMVEC 0
#endif
)"},
      {kVectorExtreme},
      {kAvxExtreme},
      {kByRange},
      {kByPick}};
  addRoots(macros);
  addExtremes(macros);
  for (const std::string_view function : kVectorFunctions) {
    for (const int bits : {128, 256, 512}) {
      for (const bool isFloat : {true, false})
        macros.push_back(vectorFunction(std::string(function), isFloat, bits));
    }
  }
  return macros;
}

}  // namespace tunectl::codegen
