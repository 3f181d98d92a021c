#include "proto/build_command.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/pattern.h"

namespace tunectl {

v1::UserCompiler defaultCompiler() {
  v1::UserCompiler compiler;
  for (const char* word : {"cc", "-O3", "-march=native"}) compiler.add_words(word);
  return compiler;
}

bool isDefault(const v1::UserCompiler& compiler) {
  return !compiler.required() && toString(compiler) == toString(defaultCompiler());
}

std::string toString(const v1::UserCompiler& compiler) {
  return fmt::to_string(fmt::join(compiler.words(), " "));
}

bool lacksOpenMp(const v1::UserCompiler& compiler, const v1::Source& source) {
  bool lacks = !compiler.words().empty() && !isDefault(compiler);
  for (const auto* words : {&compiler.words(), &source.flags()}) {
    for (const std::string& word : *words) {
      if (word == "-fopenmp" || word.starts_with("-fopenmp=")) lacks = false;
      if (word == "-fno-openmp") lacks = true;
    }
  }
  return lacks;
}

bool lacksOptimisation(const v1::UserCompiler& compiler, const v1::Source& source) {
  if (compiler.words().empty() || source.predefined().empty()) return false;
  // Any other program may add flags of its own.
  const std::string program = std::filesystem::path(compiler.words(0)).filename();
  const bool isPlain = program == "cc" || program == "c++" || program.starts_with("gcc") ||
                       program.starts_with("g++") || program.starts_with("gfortran") ||
                       program.starts_with("clang");
  return isPlain && std::ranges::count(source.predefined(), "__OPTIMIZE__ 1") == 0;
}

const google::protobuf::RepeatedPtrField<std::string>& flagsAsGiven(const v1::Source& source) {
  return source.has_fortran() ? source.fortran().flags() : source.flags();
}

const std::string& textAsWritten(const v1::Source& source) {
  if (source.has_fortran()) return source.fortran().text();
  return source.xfor_text().empty() ? source.main().text() : source.xfor_text();
}

bool isPlainFlag(const std::string& flag) {
  constexpr size_t kLongest = 100;  // Matching takes stack in proportion.
  static const Pattern plain(
      R"(-O([0-3sgz]|fast)?|-g[0-3]?|-w|-W[a-z][-\w=]*|-std=[\w+]+|-stdlib=libc\+\+|-ansi|-pedantic|-pipe|-pthread|)"
      R"(-m(arch|tune|cpu|fpmath|prefer-vector-width)=[-\w.+]+|)"
      R"(-m(no-)?(64|avx[-\w.]*|s?sse[\d.a]*|fma4?|f16c|bmi2?|popcnt|lzcnt|)"
      R"(omit-leaf-frame-pointer)|)"
      R"(-f(fp-contract|fp-model|excess-precision|vect-cost-model|cf-protection)=[-\w]+|)"
      R"(-f(default-(real|double|integer)-8|(fixed|free)-(form|line-length-\w+)|check=[-\w,]+|)"
      R"(max-stack-var-size=\d+|convert=[-\w]+|fpe-trap=[\w,]*)|-(no)?cpp|-mcmodel=\w+|)"
      R"(-f(no-)?(bounds-check|automatic|recursive|stack-arrays|protect-parens|realloc-lhs|)"
      R"(implicit-none|backtrace|range-check|allow-argument-mismatch|frontend-optimize|)"
      R"((second-)?underscor(e|ing)|preprocessed)|)"
      R"(-fopenmp=lib(g|i)?omp5?|-fpack-struct=\d+|)"
      R"(-f(no-)?(fast-math|unsafe-math-optimizations|associative-math|reciprocal-math|)"
      R"(finite-math-only|math-errno|trapping-math|signed-zeros|rounding-math|signaling-nans|)"
      R"(cx-limited-range|cx-fortran-rules|single-precision-constant|float-store|)"
      R"(unroll-loops|unroll-all-loops|peel-loops|inline|inline-functions|builtin(-\w+)?|)"
      R"((tree-)?(loop-|slp-)?vectorize|omit-frame-pointer|strict-aliasing|strict-overflow|wrapv|)"
      R"(trapv|(un)?signed-char|short-enums|pack-struct|ms-extensions|gnu89-inline|common|)"
      R"(pic|PIC|pie|PIE|plt|semantic-interposition|function-sections|data-sections|exceptions|rtti|access-control|)"
      R"((asynchronous-)?unwind-tables|stack-protector(-strong|-all)?|stack-clash-protection|)"
      R"(cf-protection|openmp|openmp-simd))");
  return flag.size() <= kLongest && plain.matches(flag);
}

}  // namespace tunectl
