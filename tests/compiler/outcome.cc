#include "tests/compiler/outcome.h"

#include <fmt/format.h>

#include "base/process.h"
#include "compiler/codegen/compiler.h"
#include "compiler/model/plan.h"
#include "compiler/splice/tuned_file.h"
#include "compiler/transform/replay.h"
#include "tests/random/campaign.h"
#include "tests/random/comparison.h"
#include "tests/support/scratch.h"

namespace tunectl::outcome {
namespace {

/// The rewritten loops run even though they are not optimised.
const random::Build kQuickBuild = {"clang-19", "-O0", "-ffp-contract=off", "-DTUNECTL_AVAILABLE=1"};

std::string tunedFile(const random::Nest& nest, const std::string& recipe) {
  const Compiler compiler(random::kernelOf(nest));
  return splice::spliced(nest.text, compiler.binding(), compiler.lower(recipe));
}

}  // namespace

std::string loopsAfter(const random::Nest& nest, const std::string& recipe) {
  const Compiler compiler(random::kernelOf(nest));
  std::string text = "\n";
  for (const auto& plan : transform::replay(compiler.program(), transform::parseRecipe(recipe))) {
    if (plan) text += model::treeOf(*plan);
  }
  return text;
}

std::string refusalOf(const random::Nest& nest, const std::string& recipe) {
  try {
    tunedFile(nest, recipe);
    return "";
  } catch (const InputError& error) {
    return error.diagnostic().cause;
  }
}

std::string faultsOf(const random::Nest& nest, const std::vector<std::string>& recipes,
                     const std::vector<std::string>& command) {
  std::vector<random::Variant> files;
  files.reserve(recipes.size());
  for (const std::string& recipe : recipes) files.push_back({tunedFile(nest, recipe)});
  random::Dice dice(1);
  const std::vector<random::Verdict> verdicts =
      random::compareAsCompiled(nest, files, command.empty() ? kQuickBuild : command, dice);
  std::string faults;
  for (size_t k = 0; k < verdicts.size(); ++k) {
    if (verdicts[k].kind == random::Verdict::Kind::Same) continue;
    faults += fmt::format("{}: {}\n", recipes[k], verdicts[k].detail);
  }
  return faults;
}

std::string traceOf(const std::string& file, const std::string& recipe, const std::string& calls) {
  const Scratch scratch;
  const std::string source = scratch.write(
      "a.c", fmt::format("{}\nint main(void) {{{}\n}}\n", tunedFile({file}, recipe), calls));
  random::Build command = kQuickBuild;
  command.insert(command.end(), {"-DTUNECTL_TRACE", source, "-lm", "-o", scratch.path("a")});
  ProgramResult result = runProgram({.arguments = command});
  if (result.status.succeeded()) result = runProgram({.arguments = {scratch.path("a")}});
  return result.errors + (result.status.succeeded() ? "" : result.status.describe());
}

}  // namespace tunectl::outcome
