#include "compiler/codegen/compiler.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/codegen/prelude.h"
#include "compiler/codegen/region_function.h"
#include "compiler/transform/fusing_survey.h"
#include "compiler/transform/replay.h"
#include "compiler/transform/steps.h"

namespace tunectl {
namespace {

using Plans = std::vector<std::optional<model::Plan>>;

constexpr std::chrono::seconds kLongestLowering{20};

InputError tooMuchWork(const ir::Kernel& kernel) {
  return InputError(Diagnostic{kernel.location, "the recipe takes too much work to analyse",
                               "tile fewer loops, or fuse fewer statements"});
}

ir::TunedCode generate(const ir::Kernel& kernel, const Plans& plans) {
  ir::TunedCode code;
  std::string functions;
  std::string callSites;
  for (size_t region = 0; region < plans.size(); ++region) {
    auto& wrapper = code.wrappers.emplace_back();
    if (!plans[region]) continue;
    const codegen::RegionCode made =
        codegen::generateRegion(kernel, region, *plans[region], code.nests);
    code.nests += static_cast<int>(codegen::timedNests(*plans[region]).size());
    functions += made.functions;
    wrapper = made.wrapper;
    callSites += wrapper.before;
  }
  code.helpers = codegen::withPrelude(functions, callSites);
  return code;
}

template <typename Work>
ir::TunedCode withinLimits(const model::Program& program, const Work& work) {
  try {
    const poly::OperationLimit limit(model::kOperationLimit);
    const poly::TimeLimit time(kLongestLowering);
    return work();
  } catch (const isl::exception_quota&) {
    throw tooMuchWork(program.kernel());
  } catch (const isl::exception_abort&) {
    throw tooMuchWork(program.kernel());
  }
}

bool hasVectorsAcrossLoops(const model::Schedule& order) {
  return std::ranges::any_of(model::statementsOf(order), [&](int statement) {
    std::string innermost;
    for (const model::Schedule* loop : model::loopsAround(order, statement)) {
      const std::string& name = loop->rows.at(statement).name;
      if (loop->mark == model::Mark::Vector && name != innermost + ".v") return true;
      if (!loop->isPoint()) innermost = name;
    }
    return false;
  });
}

/// The steps that xfor loops are to express. Throws InputError where one is beyond them.
transform::Recipe stepsForXfors(const model::Program& program, const std::string& recipe) {
  static const std::set<std::string> beyond = {"offload", "pack", "stage", "prefetch", "pragma"};
  transform::Recipe steps = transform::parseRecipe(recipe);
  const auto isVector = [](const transform::Step& step) { return step.name == "vector"; };
  // Vectors along an innermost loop are what a compiler will make of it.
  const bool crosses = std::ranges::any_of(steps, isVector) &&
                       std::ranges::any_of(transform::replay(program, steps), [](const auto& plan) {
                         return plan && hasVectorsAcrossLoops(plan->schedule);
                       });
  for (const transform::Step& step : steps) {
    if (!beyond.contains(step.name) && !(crosses && isVector(step))) continue;
    throw InputError(
        {step.location,
         fmt::format("xfor loops cannot express {}",
                     isVector(step) ? "vectors of an outer loop" : "the step '" + step.name + "'"),
         "`tunectl submit --space xfor` keeps to the steps that they can"});
  }
  std::erase_if(steps, isVector);
  return steps;
}

ir::Block counted(const ir::Block& code, std::vector<int>& lines) {
  ir::Block result;
  for (ir::Stmt stmt : code) {
    if (stmt.kind == ir::Stmt::Kind::Assign && stmt.line > 0) {
      result.push_back(ir::textLine(fmt::format("TUNECTL_COUNT({});", lines.size())));
      lines.push_back(stmt.line);
    }
    stmt.body = counted(stmt.body, lines);
    if (stmt.kind == ir::Stmt::Kind::If) stmt.otherwise = counted(stmt.otherwise, lines);
    result.push_back(std::move(stmt));
  }
  return result;
}

}  // namespace

Compiler::Compiler(ir::Kernel kernel)
    : program_(std::make_unique<model::Program>(std::move(kernel))) {}
Compiler::~Compiler() = default;

const ir::Kernel& Compiler::kernel() const { return program_->kernel(); }
const model::Program& Compiler::program() const { return *program_; }

ir::TunedCode Compiler::lower(const std::string& recipe) const {
  return tunectl::lower(*program_, recipe);
}

ir::TunedCode lower(const model::Program& program, const std::string& recipe) {
  return withinLimits(program, [&] {
    return generate(program.kernel(), transform::replay(program, transform::parseRecipe(recipe)));
  });
}

ir::TunedCode Compiler::lowerToXfor(const std::string& recipe) const {
  return withinLimits(*program_, [&] {
    Plans plans = transform::replay(*program_, stepsForXfors(*program_, recipe));
    for (std::optional<model::Plan>& plan : plans) {
      if (plan) plan->isWrittenAsXfor = true;
    }
    return generate(kernel(), plans);
  });
}

ir::TunedCode Compiler::lowerCounting() const {
  Plans plans = transform::replay(*program_, {});
  std::vector<int> lines;
  for (std::optional<model::Plan>& plan : plans) {
    if (!plan) continue;
    model::Scop scop = *plan->scop;
    for (const int index : model::statementsOf(scop.original)) {
      scop.statements[index].code = counted(scop.statements[index].code, lines);
    }
    plan->scop = std::make_shared<const model::Scop>(std::move(scop));
  }
  ir::TunedCode code = generate(kernel(), plans);
  code.countedLines = std::move(lines);
  return code;
}

Compiler::Survey Compiler::lowerSurvey() const {
  const transform::FusingSurvey survey(*program_);
  if (survey.choiceCounts().empty()) return {};
  Plans plans(program_->scops().size());
  for (size_t region = 0; region < plans.size(); ++region) {
    if (!program_->scops()[region]) continue;
    plans[region] =
        model::originalPlan(std::make_shared<const model::Scop>(survey.instrumented(region)));
  }
  return {generate(kernel(), plans), survey.choiceCounts(), survey.guesses()};
}

std::string Compiler::withFusing(const std::string& recipe, const std::vector<int>& choices) const {
  transform::Recipe steps = transform::parseRecipe(recipe);
  std::erase_if(steps, [](const transform::Step& step) { return step.name == "contract"; });
  const auto target = std::ranges::find(steps, "target", &transform::Step::name);
  const transform::Recipe more = transform::FusingSurvey(*program_).stepsFor(choices);
  steps.insert(target, more.begin(), more.end());
  return transform::toString(steps);
}

double Compiler::estimateWork(const ir::Sizes& sizes) const {
  double work = 0;
  for (const auto& scop : program_->scops()) {
    if (!scop) continue;
    for (const int index : model::statementsOf(scop->original)) {
      int assignments = 0;
      ir::visitStatements(scop->statements[index].code, [&](const ir::Stmt& stmt) {
        assignments += stmt.kind == ir::Stmt::Kind::Assign ? 1 : 0;
      });
      work += assignments * model::estimateVolume(model::likelyDomain(*scop, index, sizes));
    }
  }
  return work;
}

std::string Compiler::outline() const {
  std::string text;
  for (const auto& scop : program_->scops()) {
    if (!scop) continue;
    for (const int index : model::statementsOf(scop->original)) {
      const model::Statement& statement = scop->statements[index];
      text += fmt::format("{}({}) at line {}\n", statement.name,
                          fmt::join(statement.iterators, ", "), statement.location.line);
    }
  }
  return text;
}

std::string withTarget(const std::string& recipe, const std::string& instructionSet) {
  transform::Recipe steps = transform::parseRecipe(recipe);
  if (std::ranges::count(transform::kTargetWords, instructionSet) > 0 &&
      std::ranges::count(steps, "target", &transform::Step::name) == 0) {
    steps.push_back({"target", {{.arguments = {{.terms = {{1, instructionSet}}}}}}});
  }
  return transform::toString(steps);
}

std::string withoutSuiting(const std::string& recipe) {
  transform::Recipe steps = transform::parseRecipe(recipe);
  std::erase_if(steps, transform::suitsToBuild);
  return transform::toString(steps);
}

std::string canonicalRecipe(const std::string& recipe) {
  return transform::toString(transform::parseRecipe(recipe));
}

}  // namespace tunectl
