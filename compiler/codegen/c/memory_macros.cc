#include <fmt/format.h>

#include "compiler/codegen/c/instructions.h"

namespace tunectl::codegen {
namespace {

/// A macro, and the function that holds its assembly. In an OpenMP construct Clang drops assembly
/// on wide vectors without a word, unless the whole build has their instruction set.
Macro withFunction(const std::string& macro, InstructionSet set, int bytes,
                   const std::string& signature, const std::string& body) {
  return {fmt::format(R"({}
#if TUNECTL_X86
{} __attribute__((__always_inline__, __unused__))
#ifndef __cplusplus
static
#endif
__inline void {} {{
  typedef int tunectl_words __attribute__((__vector_size__({}), __aligned__(1), __may_alias__));
{}
}}
#endif
)",
                      macro, attributeOf(set), signature, bytes, body)};
}

/// Each stores the lanes whose bits differ from memory's, and touches no other.
void addUpdates(std::vector<Macro>& macros) {
  macros.push_back({R"(#define TUNECTL_UPDATE_LANES(type, size, place, value) do { \
  const type tunectl_new = (value); \
  char *tunectl_old = (char *)&(place); \
  if (__builtin_memcmp(tunectl_old, &tunectl_new, sizeof(type)) == 0) break; \
  for (unsigned tunectl_i = 0; tunectl_i < sizeof(type); tunectl_i += size) \
    if (__builtin_memcmp(tunectl_old + tunectl_i, (const char *)&tunectl_new + tunectl_i, size) != 0) \
      __builtin_memcpy(tunectl_old + tunectl_i, (const char *)&tunectl_new + tunectl_i, size); \
} while (0)
)"});
  constexpr const char* kMacro = R"(#define TUNECTL_UPDATE_{0}(type, place, value) do {{ \
  const type tunectl_value = (value); tunectl_update_{0}(&(place), &tunectl_value); }} while (0))";
  constexpr const char* kBody = R"(  tunectl_words *tunectl_old = (tunectl_words *)tunectl_place;
  tunectl_words tunectl_new = *(const tunectl_words *)tunectl_value;
{})";
  constexpr const char* kOfWords =
      R"(  __asm__("vpmaskmovd {%2, %1, %0|%0, %1, %2}" : "+m"(*tunectl_old)
          : "x"(tunectl_new != *tunectl_old), "x"(tunectl_new));)";
  // AMD's processors take as long for each lane of a mask, whatever its size.
  constexpr const char* kOfLongs =
      R"(  typedef long long tunectl_longs __attribute__((__vector_size__(sizeof tunectl_new)));
  __asm__("vpmaskmovq {%2, %1, %0|%0, %1, %2}" : "+m"(*tunectl_old)
          : "x"((tunectl_longs)tunectl_new != (tunectl_longs)*tunectl_old), "x"(tunectl_new));)";
  constexpr const char* kOfBytes = R"(  unsigned long tunectl_changed;
  __asm__("vpcmpneqb {%0, %2, %1|%1, %2, %0}\n\tvmovdqu8 {%2, %0%{%1%}|%0%{%1%}, %2}"
          : "+m"(*tunectl_old), "=&Yk"(tunectl_changed) : "v"(tunectl_new));)";
  for (const int bytes : {16, 32, 64}) {
    for (const auto& [set, unit, store] : {std::tuple(InstructionSet::Avx2, "WORDS", kOfWords),
                                           {InstructionSet::Avx2, "LONGS", kOfLongs},
                                           {InstructionSet::Avx512, "BYTES", kOfBytes}}) {
      const std::string tag = fmt::format("{}{}", unit, bytes);
      macros.push_back(withFunction(
          fmt::format(kMacro, tag), set, bytes,
          fmt::format("tunectl_update_{}(void *tunectl_place, const void *tunectl_value)", tag),
          fmt::format(kBody, store)));
    }
  }
}

/// The lanes that a mask leaves out need not exist.
void addMaskedAccesses(std::vector<Macro>& macros) {
  macros.push_back(
      {R"(#define TUNECTL_LOAD_WHERE_LANES(type, element, place, mask) __extension__({ \
  type tunectl_new = {0}; \
  const element *tunectl_old = (const element *)&(place); \
  for (unsigned tunectl_i = 0; tunectl_i < sizeof(type) / sizeof(element); tunectl_i++) \
    if ((mask)[tunectl_i]) tunectl_new[tunectl_i] = tunectl_old[tunectl_i]; \
  tunectl_new; })
)"});
  macros.push_back({R"(#define TUNECTL_STORE_WHERE_LANES(type, element, place, value, mask) do { \
  element *tunectl_old = (element *)&(place); \
  for (unsigned tunectl_i = 0; tunectl_i < sizeof(type) / sizeof(element); tunectl_i++) \
    if ((mask)[tunectl_i]) tunectl_old[tunectl_i] = (value)[tunectl_i]; \
} while (0)
)"});
  constexpr const char* kLoad =
      R"(#define TUNECTL_LOAD_WHERE_{0}(type, element, place, mask) __extension__({{ \
  const type tunectl_mask = (type)(mask); type tunectl_new; \
  tunectl_load_{0}(&tunectl_new, &(place), &tunectl_mask); tunectl_new; }}))";
  constexpr const char* kStore =
      R"(#define TUNECTL_STORE_WHERE_{0}(type, element, place, value, mask) do {{ \
  const type tunectl_mask = (type)(mask), tunectl_value = (value); \
  tunectl_store_{0}(&(place), &tunectl_value, &tunectl_mask); }} while (0))";
  constexpr const char* kByWords =
      R"(  __asm__("vpmaskmov{} {{%1, %2, %0|%0, %2, %1}}" : "{}"(*(tunectl_words *)tunectl_to)
          : "{}"(*(const tunectl_words *)tunectl_from), "x"(*(const tunectl_words *)tunectl_mask));)";
  constexpr const char* kByBytes = R"(  unsigned long tunectl_bits;
  __asm__("vpmovb2m {{%1, %0|%0, %1}}" : "=Yk"(tunectl_bits) : "v"(*(const tunectl_words *)tunectl_mask));
  __asm__("vmovdqu8 {{%1, %0%{{%2%}}{2}|%0%{{%2%}}{2}, %1}}" : "{0}"(*(tunectl_words *)tunectl_to)
          : "{1}"(*(const tunectl_words *)tunectl_from), "Yk"(tunectl_bits));)";
  for (const int bytes : {16, 32, 64}) {
    const auto add = [&](const char* form, const char* verb, std::string_view unit,
                         const std::string& body) {
      const auto set = unit == "BYTES" ? InstructionSet::Avx512 : InstructionSet::Avx2;
      const std::string tag = fmt::format("{}{}", unit, bytes);
      macros.push_back(withFunction(
          fmt::format(fmt::runtime(form), tag), set, bytes,
          fmt::format(
              "tunectl_{}_{}(void *tunectl_to, const void *tunectl_from, const void *tunectl_mask)",
              verb, tag),
          body));
    };
    add(kLoad, "load", "BYTES", fmt::format(kByBytes, "=v", "m", "%{z%}"));
    add(kStore, "store", "BYTES", fmt::format(kByBytes, "+m", "v", ""));
    for (const auto& [unit, suffix] : {std::pair("WORDS", 'd'), {"LONGS", 'q'}}) {
      add(kLoad, "load", unit, fmt::format(kByWords, suffix, "=x", "m"));
      add(kStore, "store", unit, fmt::format(kByWords, suffix, "+m", "x"));
    }
  }
}

/// The instruction needs an address that is a multiple of its size. Arrays seldom start at a whole
/// vector, and pieces of 16 bytes fill a line as well. Other threads see them after the fence.
void addStreams(std::vector<Macro>& macros) {
  macros.push_back({R"(#if !TUNECTL_X86
#define TUNECTL_STORE_PAST(place, value) (*(place) = (value))
#elif defined(__clang__)
#define TUNECTL_STORE_PAST(place, value) __builtin_nontemporal_store(value, place)
#else
#define TUNECTL_STORE_PAST(place, value) __builtin_ia32_movntdq(place, value)
#endif
)"});
  macros.push_back({R"(#define TUNECTL_STREAM(place, value) do { \
  typedef long long tunectl_piece __attribute__((__vector_size__(16), __may_alias__)); \
  union { __typeof__(place) tunectl_whole; tunectl_piece tunectl_pieces[sizeof(place) / 16]; } tunectl_new = {value}; \
  char *tunectl_to = (char *)&(place); \
  if ((unsigned long)tunectl_to & 15) (place) = tunectl_new.tunectl_whole; \
  else for (unsigned tunectl_i = 0; tunectl_i < sizeof(place) / 16; tunectl_i++) \
    TUNECTL_STORE_PAST((tunectl_piece *)tunectl_to + tunectl_i, tunectl_new.tunectl_pieces[tunectl_i]); \
} while (0)
)"});
  macros.push_back({R"(#if TUNECTL_X86
#define TUNECTL_FENCE() __asm__ __volatile__("sfence" : : : "memory")
#else
#define TUNECTL_FENCE() ((void)0)
#endif
)"});
}

// A block of 32 MiB is mapped afresh for each call, and in small pages its faults take four times
// as long. This is madvise(MADV_HUGEPAGE), but leaves errno alone.
constexpr const char* kHugePages =
    R"(#if defined(__x86_64__) && defined(__linux__) && !defined(__ILP32__)
#define TUNECTL_IN_HUGE_PAGES(block, bytes) do { \
  long tunectl_call = 28; \
  if ((bytes) >= 32ul << 20) __asm__ __volatile__("syscall" : "+a"(tunectl_call) \
    : "D"(((unsigned long)(block) + 4095) & ~4095ul), "S"((bytes) - 8192), "d"(14l) : "rcx", "r11"); \
} while (0)
#else
#define TUNECTL_IN_HUGE_PAGES(block, bytes) ((void)0)
#endif
)";

}  // namespace

std::vector<Macro> memoryMacros() {
  std::vector<Macro> macros = {
      {kHugePages}, {"#define TUNECTL_IN_MEMORY(array) __asm__(\"\" : \"+m\"(array))\n"}};
  addUpdates(macros);
  addMaskedAccesses(macros);
  addStreams(macros);
  return macros;
}

}  // namespace tunectl::codegen
