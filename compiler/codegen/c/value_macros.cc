#include <fmt/format.h>

#include "compiler/codegen/c/instructions.h"

namespace tunectl::codegen {
namespace {

constexpr int kMostLanes = 64;

/// Arithmetic would not do to spread a value: under some rounding mode it changes a zero's sign.
void addRepeats(std::vector<Macro>& macros) {
  macros.push_back({"#define TUNECTL_2_OF(x) x, x\n"});
  for (int count = 4; count <= kMostLanes; count *= 2) {
    macros.push_back({fmt::format(
        "#define TUNECTL_{0}_OF(x) TUNECTL_{1}_OF(x), TUNECTL_{1}_OF(x)\n", count, count / 2)});
  }
}

/// gcc makes one instruction of a list of lanes, where its builtin takes several, or one a lane.
void addWidening(std::vector<Macro>& macros) {
  macros.push_back({"#define TUNECTL_2_FROM(v, i) v[i], v[i + 1]\n"});
  for (int count = 4; count <= kMostLanes; count *= 2) {
    macros.push_back({fmt::format(
        "#define TUNECTL_{0}_FROM(v, i) TUNECTL_{1}_FROM(v, i), TUNECTL_{1}_FROM(v, i + {1})\n",
        count, count / 2)});
  }
  macros.push_back({R"(#ifdef __clang__
#define TUNECTL_WIDEN(type, lanes, v) __builtin_convertvector(v, type)
#elif defined(__cplusplus)
#define TUNECTL_WIDEN(type, lanes, v) \
  __extension__({ const auto tunectl_narrow = (v); (type){lanes(tunectl_narrow, 0)}; })
#else
#define TUNECTL_WIDEN(type, lanes, v) \
  __extension__({ const __auto_type tunectl_narrow = (v); (type){lanes(tunectl_narrow, 0)}; })
#endif
)"});
}

void addFusedMultiplyAdds(std::vector<Macro>& macros) {
  macros.push_back({R"(#if TUNECTL_BUILTIN(__builtin_elementwise_fma)
#define TUNECTL_VECTOR_FMA(type, scalar, a, b, c) __builtin_elementwise_fma(a, b, c)
#else
#define TUNECTL_VECTOR_FMA(type, scalar, a, b, c) __extension__({ \
  type tunectl_a = (a), tunectl_b = (b), tunectl_c = (c); \
  for (unsigned tunectl_i = 0; tunectl_i < sizeof(type) / sizeof tunectl_c[0]; tunectl_i++) \
    tunectl_c[tunectl_i] = scalar(tunectl_a[tunectl_i], tunectl_b[tunectl_i], tunectl_c[tunectl_i]); \
  tunectl_c; })
#endif
)"});
  for (const auto& [upper, lower] : {std::pair("PS", "ps"), std::pair("PD", "pd")}) {
    for (const auto& [bits, call] : {std::pair(128, "(a, b, c)"), std::pair(256, "256(a, b, c)"),
                                     std::pair(512, "512_mask(a, b, c, -1, 4)")}) {
      const std::string name = fmt::format("TUNECTL_FMA_{}{}", upper, bits);
      macros.push_back({fmt::format(R"(#if TUNECTL_BUILTIN(__builtin_elementwise_fma)
#define {0}(a, b, c) __builtin_elementwise_fma(a, b, c)
#else
#define {0}(a, b, c) __builtin_ia32_vfmadd{1}{2}
#endif
)",
                                    name, lower, call)});
    }
  }
}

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

void addLaneTests(std::vector<Macro>& macros) {
  macros.push_back({R"(#if TUNECTL_BUILTIN(__builtin_reduce_or)
#define TUNECTL_ANY_LANE(v) (__builtin_reduce_or(v) != 0)
#else
#define TUNECTL_ANY_LANE(v) __extension__({ const __typeof__(v) tunectl_v = (v); int tunectl_any = 0; \
  for (unsigned tunectl_i = 0; tunectl_i < sizeof tunectl_v / sizeof tunectl_v[0]; tunectl_i++) \
    tunectl_any |= tunectl_v[tunectl_i] != 0; \
  tunectl_any; })
#endif
)"});
  constexpr const char* kByTest = R"(#if defined(__clang__) || {0} > 256
#define TUNECTL_ANY_SI{0}(v) TUNECTL_ANY_LANE(v)
#else
#define TUNECTL_ANY_SI{0}(v) __extension__({{ typedef long long tunectl_t __attribute__((__vector_size__({0} / 8))); \
  !__builtin_ia32_ptestz{0}((tunectl_t)(v), (tunectl_t)(v)); }})
#endif
)";
  for (const int bits : {128, 256, 512}) macros.push_back({fmt::format(kByTest, bits)});
}

/// Each stores the lanes whose bits differ from memory's, and touches no other.
void addUpdates(std::vector<Macro>& macros) {
  macros.push_back({R"(#define TUNECTL_UPDATE_LANES(type, size, place, value) do { \
  const type tunectl_new = (value); \
  char *tunectl_old = (char *)&(place); \
  for (unsigned tunectl_i = 0; tunectl_i < sizeof(type); tunectl_i += size) \
    if (__builtin_memcmp(tunectl_old + tunectl_i, (const char *)&tunectl_new + tunectl_i, size) != 0) \
      __builtin_memcpy(tunectl_old + tunectl_i, (const char *)&tunectl_new + tunectl_i, size); \
} while (0)
)"});
  // Each is a function, since in an OpenMP construct Clang drops assembly on wide vectors without a
  // word, unless the whole build has their instruction set.
  constexpr const char* kMasked = R"(#define {name}(type, place, value) do {{ \
  const type tunectl_value = (value); tunectl_update_{tag}(&(place), &tunectl_value); }} while (0)
#if TUNECTL_X86
{target} __attribute__((__always_inline__, __unused__))
#ifndef __cplusplus
static
#endif
__inline void tunectl_update_{tag}(void *tunectl_place, const void *tunectl_value) {{
  typedef int tunectl_words __attribute__((__vector_size__({bytes}), __aligned__(1), __may_alias__));
  tunectl_words *tunectl_old = (tunectl_words *)tunectl_place;
  tunectl_words tunectl_new = *(const tunectl_words *)tunectl_value;
{store}
}}
#endif
)";
  constexpr const char* kOfWords =
      R"(  __asm__("vpmaskmovd {%2, %1, %0|%0, %1, %2}" : "+m"(*tunectl_old)
          : "x"(tunectl_new != *tunectl_old), "x"(tunectl_new));)";
  constexpr const char* kOfBytes = R"(  unsigned long tunectl_changed;
  __asm__("vpcmpneqb {%0, %2, %1|%1, %2, %0}\n\tvmovdqu8 {%2, %0%{%1%}|%0%{%1%}, %2}"
          : "+m"(*tunectl_old), "=&Yk"(tunectl_changed) : "v"(tunectl_new));)";
  for (const int bytes : {16, 32, 64}) {
    for (const auto& [set, unit, store] : {std::tuple(InstructionSet::Avx2, "WORDS", kOfWords),
                                           {InstructionSet::Avx512, "BYTES", kOfBytes}}) {
      const std::string tag = fmt::format("{}{}", unit, bytes);
      const std::string name = "TUNECTL_UPDATE_" + tag;
      macros.push_back({fmt::format(kMasked, fmt::arg("name", name), fmt::arg("tag", tag),
                                    fmt::arg("target", attributeOf(set)), fmt::arg("bytes", bytes),
                                    fmt::arg("store", store))});
    }
  }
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

}  // namespace

std::vector<Macro> valueMacros() {
  std::vector<Macro> macros = {
      {R"(#ifdef __has_builtin
#define TUNECTL_BUILTIN(name) __has_builtin(name)
#else
#define TUNECTL_BUILTIN(name) 0
#endif
)"},
      {R"(#if defined(__clang__) || __GNUC__ >= 12
#define TUNECTL_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define TUNECTL_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (__typeof__((a) < (b))){__VA_ARGS__})
#endif
)"},
      {R"(#define TUNECTL_BITS(to, from, value) __extension__({ \
  union { from tunectl_from; to tunectl_to; } tunectl_both = {value}; tunectl_both.tunectl_to; })
)"},
      // Through memory, since gcc takes seconds over many vectors made of single bytes.
      {R"(#ifdef __clang__
#define TUNECTL_GATHER(type, lane, ...) ((type){__VA_ARGS__})
#else
#define TUNECTL_GATHER(type, lane, ...) __extension__({ lane tunectl_lanes[] = {__VA_ARGS__}; \
  __asm__("" : "+m"(tunectl_lanes)); *(type *)tunectl_lanes; })
#endif
)"},
      // Of a survey: the sum of two products, of which the choice fuses the first, the second or
      // none.
      {R"(#define TUNECTL_SURVEYED_SUM(type, fma, choice, a, b, c, d) __extension__({ \
  const type tunectl_a = (a), tunectl_b = (b), tunectl_c = (c), tunectl_d = (d); \
  const int tunectl_choice = TUNECTL_CHOICE(choice); \
  tunectl_choice == 1 ? fma(tunectl_a, tunectl_b, tunectl_c * tunectl_d) : \
  tunectl_choice == 2 ? fma(tunectl_c, tunectl_d, tunectl_a * tunectl_b) : \
  tunectl_a * tunectl_b + tunectl_c * tunectl_d; })
)"}};
  addRepeats(macros);
  addWidening(macros);
  addFusedMultiplyAdds(macros);
  addRoots(macros);
  addLaneTests(macros);
  addUpdates(macros);
  addExtremes(macros);
  return macros;
}

}  // namespace tunectl::codegen
