#pragma once

#include "compiler/codegen/compiler.h"
#include "tests/compiler/outcome.h"
#include "tests/random/campaign.h"

namespace tunectl::outcome {

using random::Nest;
using random::nestOf;

inline std::string faultsInEachBuild(const Nest& nest, const std::vector<std::string>& recipes) {
  std::vector<std::string> all = recipes;
#ifdef __x86_64__
  for (const std::string& recipe : recipes) {
    if (__builtin_cpu_supports("avx2")) all.push_back(withTarget(recipe, "avx2"));
    if (__builtin_cpu_supports("avx512vl")) all.push_back(withTarget(recipe, "avx512"));
  }
#endif
  return faultsOf(nest, all, {"gcc", "-O1", "-DLIGHTLY_OPTIMISED"}) +
         faultsOf(nest, all, {"clang-19", "-O1"});
}

inline std::string forThisProcessor(const std::string& recipe) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return withTarget(recipe, "avx2");
#endif
  return recipe;
}

inline std::string loopsOf(const Nest& nest, const std::string& recipe) {
  return Compiler(random::kernelOf(nest)).print(Compiler::Stage::Loops, recipe);
}

}  // namespace tunectl::outcome
