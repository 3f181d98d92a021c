#include "tests/compiler/outcome.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/process.h"
#include "compiler/codegen/compiler.h"
#include "compiler/ir/linear.h"
#include "compiler/splice/tuned_file.h"
#include "compiler/transform/replay.h"
#include "tests/random/campaign.h"
#include "tests/random/comparison.h"
#include "tests/support/scratch.h"

namespace tunectl::outcome {
namespace {

using model::Mark;
using model::Schedule;

/// The rewritten loops run even though they are not optimised.
const random::Build kQuickBuild = {"clang-19", "-O0", "-ffp-contract=off", "-DTUNECTL_AVAILABLE=1"};

std::string markOf(const Schedule& loop) {
  switch (loop.mark) {
    case Mark::Parallel: return "parallel";
    case Mark::Unrolled: return "unrolled";
    case Mark::Vector: return fmt::format("vector{}", loop.width);
    case Mark::Sequential: break;
  }
  return "for";
}

std::string headOf(const Schedule& loop, const model::Scop& scop) {
  std::vector<std::string> values;
  for (const auto& [index, row] : loop.rows) {
    const std::string value =
        ir::toString(model::toExpr(row.value, scop.statements[index].iterators));
    const std::string text = value == row.name ? value : row.name + " = " + value;
    if (std::ranges::count(values, text) == 0) values.push_back(text);
  }
  return fmt::format("{} {}", markOf(loop), fmt::join(values, " | "));
}

std::string linesOf(const Schedule& parent, const model::Scop& scop, int indent) {
  std::string text;
  for (const Schedule& child : parent.children) {
    text += std::string(indent, ' ');
    if (child.isLoop()) {
      text += headOf(child, scop) + '\n' + linesOf(child, scop, indent + 1);
      continue;
    }
    const model::Statement& statement = scop.statements[child.statement];
    text += statement.name + ": " + ir::toString(ir::mapExpressions(statement.code, ir::simplify));
  }
  return text;
}

std::string tunedFile(const random::Nest& nest, const std::string& recipe) {
  const Compiler compiler(random::kernelOf(nest));
  return splice::spliced(nest.text, compiler.kernel(), compiler.lower(recipe));
}

}  // namespace

std::string loopsAfter(const random::Nest& nest, const std::string& recipe) {
  const Compiler compiler(random::kernelOf(nest));
  std::string text = "\n";
  for (const auto& plan : transform::replay(compiler.program(), transform::parseRecipe(recipe))) {
    if (!plan) continue;
    text += linesOf(plan->schedule, *plan->scop, 0);
    for (const model::Pack& pack : plan->packs) {
      text += fmt::format("pack {} inside {} loops\n", ir::toString(ir::simplify(pack.element)),
                          pack.depth);
    }
    for (const model::Stage& stage : plan->stages)
      text += fmt::format("stage {} inside {} loops\n", stage.array, stage.depth);
    for (const auto& [statement, hints] : plan->hints) {
      text += fmt::format("{}: prefetch {}, unroll {}\n", plan->scop->statements[statement].name,
                          hints.prefetch, hints.unroll);
    }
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
  command.insert(command.end(), {"-DTUNECTL_TRACE", source, "-o", scratch.path("a")});
  ProgramResult result = runProgram({.arguments = command});
  if (result.status.succeeded()) result = runProgram({.arguments = {scratch.path("a")}});
  return result.errors + (result.status.succeeded() ? "" : result.status.describe());
}

}  // namespace tunectl::outcome
