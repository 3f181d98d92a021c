#include "compiler/codegen/c/instructions.h"

#include <fmt/format.h>

#include <algorithm>

namespace tunectl::codegen {
namespace {

struct Description {
  std::string_view title;
  std::string_view tag;
  int vectorBytes;
  /// As `target` and `__builtin_cpu_supports` spell them, and in capitals the predefined macros.
  std::vector<std::string> features;
};

const Description& describe(InstructionSet set) {
  static const std::array<Description, 4> sets = {
      {{"", "", 0, {}},
       {"AVX", "AVX1", 32, {"avx"}},
       {"AVX2", "AVX2", 32, {"avx2", "fma"}},
       {"AVX-512", "AVX512", 64, {"avx2", "fma", "avx512f", "avx512vl", "avx512dq", "avx512bw"}}}};
  return sets.at(static_cast<size_t>(set));
}

}  // namespace

std::optional<InstructionSet> instructionSetNamed(std::string_view name) {
  const int place = indexOf(model::kInstructionSetNames, name);
  if (place == std::ssize(model::kInstructionSetNames)) return std::nullopt;
  return static_cast<InstructionSet>(place);
}

std::string_view titleOf(InstructionSet set) { return describe(set).title; }

std::string attributeOf(InstructionSet set) {
  if (set == InstructionSet::OfTheBuild) return "";
  return fmt::format("__attribute__((__target__(\"{}\")))", fmt::join(describe(set).features, ","));
}

std::string presenceOf(InstructionSet set) {
  if (set == InstructionSet::OfTheBuild) return "1";
  return fmt::format("TUNECTL_HAS_{}", describe(set).tag);
}

bool hasFusedMultiplyAdd(InstructionSet set) { return set >= InstructionSet::Avx2; }

std::string registersFor(InstructionSet set, Scalar type, int lanes) {
  const int bytes = lanes * sizeOf(type);
  if (bytes < 16 || bytes > describe(set).vectorBytes) return "";
  const char* kind = isInteger(type) ? "SI" : type == Scalar::Float ? "PS" : "PD";
  return fmt::format("{}{}", kind, 8 * bytes);
}

std::string maskedFormFor(InstructionSet set, Scalar type, int lanes) {
  const int size = sizeOf(type);
  if (registersFor(set, type, lanes).empty()) return "";
  if (set == InstructionSet::Avx512) return fmt::format("BYTES{}", size * lanes);
  if (set != InstructionSet::Avx2 || size < 4) return "";
  return fmt::format("{}{}", size == 4 ? "WORDS" : "LONGS", size * lanes);
}

std::vector<Macro> instructionSetMacros() {
  std::vector<Macro> macros;
  for (const auto set : {InstructionSet::Avx, InstructionSet::Avx2, InstructionSet::Avx512}) {
    const std::vector<std::string>& features = describe(set).features;
    std::vector<std::string> capitals = features;
    for (std::string& word : capitals) std::ranges::transform(word, word.begin(), toupper);
    macros.push_back(
        {fmt::format("#if defined(__{1}__)\n#define {0} 1\n#else\n"
                     "#define {0} (__builtin_cpu_supports(\"{2}\"))\n#endif\n",
                     presenceOf(set), fmt::join(capitals, "__) && defined(__"),
                     fmt::join(features, "\") && \\\n  __builtin_cpu_supports(\""))});
  }
  return macros;
}

}  // namespace tunectl::codegen
