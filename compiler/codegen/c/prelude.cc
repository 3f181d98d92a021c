#include "compiler/codegen/c/prelude.h"

#include <fmt/format.h>

#include <ranges>

#include "compiler/ir/lists.h"

#include "compiler/host/cpp_support.h"

namespace tunectl::codegen {
namespace {

// Unoptimised, the rewritten loops would lose to the user's. The compilers of Intel and NVIDIA
// claim to be gcc. A message is no warning, and so stops no build.
constexpr std::string_view kAvailability = R"(#ifndef TUNECTL_AVAILABLE
#if !(defined(__clang__) || (defined(__GNUC__) && __GNUC__ >= 9)) || defined(__INTEL_COMPILER) || \
    defined(__NVCOMPILER) || defined(__PGI)
#pragma message("tunectl: the original loops will run, since the tuned ones need gcc 9 or clang")
#define TUNECTL_AVAILABLE 0
#elif defined(__LP64__) && defined(__OPTIMIZE__) && \
    (defined(__STDC_VERSION__) && __STDC_VERSION__ >= 199901L || \
     defined(__cplusplus) && __cplusplus >= 201103L)
#define TUNECTL_AVAILABLE 1
#else
#define TUNECTL_AVAILABLE 0
#endif
#endif
)";

/// gcc has no word for all its warnings. These are the ones that generated code can draw: gcc
/// reasons about edges for sizes at which they cannot run, and the user's expressions come with
/// macros expanded. The first hides the names that an older gcc lacks.
constexpr std::string_view kWarningsOfGcc =
    "pragmas address address-of-packed-member aggregate-return aggressive-loop-optimizations "
    "alloc-size-larger-than= "
    "alloc-zero analyzer-malloc-leak analyzer-null-dereference analyzer-too-complex "
    "analyzer-use-of-uninitialized-value arith-conversion array-bounds attributes "
    "bad-function-cast bool-compare bool-operation c++-compat c90-c99-compat c99-c11-compat "
    "cast-align cast-qual conversion declaration-after-statement disabled-optimization "
    "div-by-zero double-promotion duplicated-branches duplicated-cond float-conversion "
    "float-equal frame-larger-than= inline int-in-bool-context jump-misses-init larger-than= "
    "logical-not-parentheses logical-op long-long maybe-uninitialized missing-field-initializers "
    "nested-externs nonnull-compare null-dereference overflow overlength-strings parentheses "
    "pedantic psabi redundant-decls restrict shadow shadow=compatible-local shadow=local "
    "sign-compare sign-conversion stack-protector stack-usage= strict-aliasing strict-overflow "
    "stringop-overflow stringop-overread suggest-attribute=cold suggest-attribute=const "
    "suggest-attribute=noreturn suggest-attribute=pure tautological-compare traditional "
    "traditional-conversion type-limits uninitialized unsuffixed-float-constants "
    "unused-but-set-variable unused-function unused-macros unused-parameter unused-value "
    "unused-variable "
    "variadic-macros vector-operation-performance";
constexpr std::string_view kWarningsOfCpp =
    " class-memaccess conditionally-supported effc++ extra-semi ignored-attributes "
    "ignored-qualifiers invalid-offsetof missing-declarations narrowing old-style-cast padded "
    "templates unused-local-typedefs useless-cast volatile zero-as-null-pointer-constant";

/// TUNECTL_QUIET silences warnings up to the next TUNECTL_LOUD.
std::string quietMacros(const std::string& warnings) {
  std::string ignored;
  int count = 0;
  for (const auto word : std::views::split(warnings, ' ')) {
    ignored += fmt::format("{}TUNECTL_HUSH(\"-W{}\")", count++ % 3 == 0 ? " \\\n  " : " ",
                           std::string_view(word.begin(), word.end()));
  }
  return fmt::format(R"(#ifndef TUNECTL_QUIET
#if defined(__clang__)
#define TUNECTL_QUIET _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Weverything\"")
#define TUNECTL_LOUD _Pragma("clang diagnostic pop")
#elif defined(__GNUC__) && __GNUC__ >= 5 && !defined(__INTEL_COMPILER) && \
    !defined(__NVCOMPILER) && !defined(__PGI)
#define TUNECTL_TELL(words) _Pragma(#words)
#define TUNECTL_HUSH(warning) TUNECTL_TELL(GCC diagnostic ignored warning)
#define TUNECTL_QUIET _Pragma("GCC diagnostic push"){}
#define TUNECTL_LOUD _Pragma("GCC diagnostic pop")
#else
#define TUNECTL_QUIET
#define TUNECTL_LOUD
#endif
#endif
)",
                     ignored);
}

std::vector<Macro> allMacros() {
  std::vector<Macro> all;
  for (const auto& part : {hookMacros(), loopMacros(), buildMacros(), teamMacros(), valueMacros(),
                           memoryMacros(), callMacros(), driverMacros()})
    extend(all, part);
  return all;
}

}  // namespace

std::string Macro::firstDefinedBy(std::string_view text) {
  text.remove_prefix(text.find(' ', text.find("#define ")) + 1);
  return std::string(text.substr(0, text.find_first_of(" (")));
}

std::string withPrelude(const std::string& functions,
                        const std::vector<host::TunedCode::Wrapper>& wrappers,
                        host::Language language) {
  static const std::vector<Macro> macros = allMacros();
  const bool isCpp = language == host::Language::Cpp;
  const std::string quiet =
      quietMacros(std::string(kWarningsOfGcc).append(isCpp ? kWarningsOfCpp : ""));
  std::string users = functions;
  for (const host::TunedCode::Wrapper& wrapper : wrappers) users += wrapper.before;
  std::string definitions;
  std::string forFallbacks;
  for (const auto& [definition, name] : std::views::reverse(macros)) {
    if (users.find(name) == std::string::npos && definitions.find(name) == std::string::npos)
      continue;
    (name == "TUNECTL_FELL_BACK" ? forFallbacks : definitions)
        .insert(0, fmt::format("#ifndef {}\n{}#endif\n", name, definition));
  }
  return fmt::format("{}TUNECTL_QUIET\n{}{}#if TUNECTL_AVAILABLE\n{}{}{}#endif\nTUNECTL_LOUD\n",
                     quiet, kAvailability, forFallbacks, isCpp ? host::kCppSupport : "",
                     definitions, functions);
}

std::string overlapFunction(const std::string& name, const char* linkage) {
  return fmt::format(R"({1} int {0}(long *tunectl_spans, long tunectl_count) {{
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
                     name, linkage);
}

}  // namespace tunectl::codegen
