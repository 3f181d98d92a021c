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
  // gcc would follow each lane back through a shuffle, and then move them one by one.
  macros.push_back({R"(#ifdef __clang__
#define TUNECTL_AVX_WIDEN(type, lanes, narrow, v) __builtin_convertvector(v, type)
#else
#define TUNECTL_AVX_WIDEN(type, lanes, narrow, v) __extension__({ narrow tunectl_narrow = (v); \
  __asm__("" : "+v"(tunectl_narrow)); (type){lanes(tunectl_narrow, 0)}; })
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
  constexpr const char* kByTest = R"(#ifdef __clang__
#define TUNECTL_ANY_SI{0}(v) TUNECTL_ANY_LANE(v)
#else
#define TUNECTL_ANY_SI{0}(v) __extension__({{ typedef long long tunectl_t __attribute__((__vector_size__({0} / 8))); \
  !__builtin_ia32_ptestz{0}((tunectl_t)(v), (tunectl_t)(v)); }})
#endif
)";
  for (const int bits : {128, 256}) macros.push_back({fmt::format(kByTest, bits)});
  macros.push_back({R"(#ifdef __clang__
#define TUNECTL_ANY_SI512(v) TUNECTL_ANY_LANE(v)
#else
#define TUNECTL_ANY_SI512(v) __extension__({ typedef int tunectl_t __attribute__((__vector_size__(64))); \
  __builtin_ia32_ptestmd512((tunectl_t)(v), (tunectl_t)(v), -1) != 0; })
#endif
)"});
}

void addLaneSets(std::vector<Macro>& macros) {
  macros.push_back({"#define TUNECTL_IN_LANE(v, lane) ((v)[lane])\n"});
  macros.push_back(
      {R"(#define TUNECTL_SET_LANES_OF(v) __extension__({ const __typeof__(v) tunectl_v = (v); \
  unsigned long tunectl_set = 0; \
  for (unsigned tunectl_i = 0; tunectl_i < sizeof tunectl_v / sizeof tunectl_v[0]; tunectl_i++) \
    tunectl_set |= (unsigned long)(tunectl_v[tunectl_i] & 1) << tunectl_i; \
  tunectl_set; })
)"});
  constexpr const char* kBySigns = R"(#define TUNECTL_SET_LANES_SI{0}(v) __extension__({{ \
  typedef {1} tunectl_t __attribute__((__vector_size__({0} / 8))); \
  (unsigned long)__builtin_ia32_{2}((tunectl_t)(v)); }})
)";
  for (const auto& [bits, element, builtin] : {std::tuple(128, "float", "movmskps"),
                                               {256, "float", "movmskps256"},
                                               {512, "int", "cvtd2mask512"}})
    macros.push_back({fmt::format(kBySigns, bits, element, builtin)});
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
  const int tunectl_choice = !TUNECTL_CHOOSER ? TUNECTL_CHOICE(choice) : TUNECTL_CHOOSER( \
      choice, sizeof(type) == sizeof(float), tunectl_a, tunectl_b, tunectl_c, tunectl_d); \
  tunectl_choice == 1 ? fma(tunectl_a, tunectl_b, tunectl_c * tunectl_d) : \
  tunectl_choice == 2 ? fma(tunectl_c, tunectl_d, tunectl_a * tunectl_b) : \
  tunectl_a * tunectl_b + tunectl_c * tunectl_d; })
)"}};
  addRepeats(macros);
  addWidening(macros);
  addFusedMultiplyAdds(macros);
  addLaneTests(macros);
  addLaneSets(macros);
  return macros;
}

}  // namespace tunectl::codegen
