#include "compiler/codegen/compiler.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/codegen/c/instructions.h"
#include "compiler/codegen/c/prelude.h"
#include "compiler/codegen/c/region_function.h"
#include "compiler/codegen/cuda/device_function.h"
#include "compiler/codegen/cuda/host_loops.h"
#include "compiler/host/call_site.h"
#include "compiler/ir/region_text.h"
#include "compiler/transform/fusing_survey.h"
#include "compiler/transform/replay.h"

namespace tunectl {
namespace {

/// By region. One that the recipe leaves alone has no text.
std::vector<std::string> textsOf(Compiler::Stage stage, const model::Program& program,
                                 const std::string& recipe) {
  std::vector<std::string> texts;
  if (stage == Compiler::Stage::Ir) {
    for (const ir::Region& region : program.kernel().regions) texts.push_back(toString(region));
    return texts;
  }
  int nests = 0;
  for (const auto& plan : transform::replay(program, transform::parseRecipe(recipe))) {
    if (!plan || stage == Compiler::Stage::Schedule) {
      texts.push_back(plan ? toString(*plan) : "");
      continue;
    }
    codegen::Storage storage;
    texts.push_back(plan->grids.empty()
                        ? toString(codegen::loopsOf(*plan, nests, storage), storage)
                        : toString(codegen::deviceLoopsOf(*plan, nests, storage), storage));
    nests += static_cast<int>(codegen::timedNests(*plan).size());
  }
  return texts;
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

Compiler::Compiler(host::BoundKernel bound)
    : program_(std::make_unique<model::Program>(std::move(bound.kernel))),
      binding_(std::move(bound.binding)) {}
Compiler::~Compiler() = default;

const ir::Kernel& Compiler::kernel() const { return program_->kernel(); }

Compiler::Plans Compiler::replay(const std::string& recipe) const {
  return program_->withinLimits(
      [&] { return transform::replay(*program_, transform::parseRecipe(recipe)); });
}

host::TunedCode Compiler::lower(const std::string& recipe, const Notation& notation) const {
  return program_->withinLimits([&] {
    return generate(transform::replay(*program_, transform::parseRecipe(recipe)), notation);
  });
}

host::TunedCode Compiler::generate(const Plans& plans, const Notation& notation) const {
  host::TunedCode code;
  code.wrappers.resize(plans.size());
  std::string functions;
  for (size_t region = 0; region < plans.size(); ++region) {
    if (!plans[region]) continue;
    const model::Plan& plan = *plans[region];
    codegen::Context context(kernel(), region, plan, binding_);
    if (notation && !plan.grids.empty())
      throw InputError("kernels for a GPU cannot be written as xfor loops", "leave --format out");
    const auto [definitions, entry] =
        !plan.grids.empty()
            ? codegen::printRegionForDevice(context, code.nests)
            : codegen::printRegion(context,
                                   notation ? notation(context)
                                            : codegen::loopsOf(plan, code.nests, context.storage));
    const host::Call call = host::callOf(entry, binding_, kernel(), region);
    code.wrappers[region] = call.wrapper;
    code.nests += static_cast<int>(codegen::timedNests(plan).size());
    functions += definitions + call.bridge;
    if (!call.bridge.empty()) code.functions.insert(call.bridgeName);
    code.functions.insert(context.functionNames().begin(), context.functionNames().end());
  }
  code.helpers = codegen::withPrelude(functions, code.wrappers, binding_.language);
  return code;
}

std::string Compiler::print(Stage stage, const std::string& recipe) const {
  const auto texts = program_->withinLimits([&] { return textsOf(stage, *program_, recipe); });
  std::string all;
  for (size_t region = 0; region < texts.size(); ++region) {
    all += fmt::format("{}region {} at line {}{}\n{}", region > 0 ? "\n" : "", region,
                       kernel().regions[region].location.line,
                       texts[region].empty() ? " keeps its own code" : "", texts[region]);
  }
  return all;
}

host::TunedCode Compiler::lowerCounting(const std::vector<int>& regions) const {
  Plans plans = transform::replay(*program_, {});
  std::vector<int> lines;
  for (std::optional<model::Plan>& plan : plans) {
    if (!regions.empty() && !contains(regions, &plan - plans.data())) plan.reset();
    if (!plan) continue;
    model::Scop scop = *plan->scop;
    for (const int index : scop.running()) {
      scop.statements[index].code = counted(scop.statements[index].code, lines);
    }
    plan->scop = std::make_shared<const model::Scop>(std::move(scop));
  }
  host::TunedCode code = generate(plans);
  code.countedLines = std::move(lines);
  return code;
}

Compiler::Survey Compiler::lowerSurvey(const std::vector<int>& regions) const {
  const transform::FusingSurvey survey(*program_);
  if (survey.choiceCounts().empty()) return {};
  const Plans plans = mapped(program_->scops(), [&](const auto& scop) {
    const bool isWanted = regions.empty() || contains(regions, &scop - program_->scops().data());
    return scop && isWanted ? std::optional(originalPlan(survey.instrumented(*scop)))
                            : std::nullopt;
  });
  return {generate(plans), survey.choiceCounts(), survey.guesses()};
}

std::string Compiler::withFusing(const std::string& recipe, const std::vector<int>& choices) const {
  const transform::FusingSurvey survey(*program_);
  return transform::toString(survey.withChoices(transform::parseRecipe(recipe), choices));
}

double Compiler::estimateWork(const ir::Sizes& sizes) const {
  double work = 0;
  for (const auto& scop : program_->scops()) {
    if (!scop) continue;
    for (const int index : scop->running()) {
      int assignments = 0;
      visitStatements(scop->statements[index].code, [&](const ir::Stmt& stmt) {
        assignments += stmt.kind == ir::Stmt::Kind::Assign ? 1 : 0;
      });
      work += assignments * model::estimateVolume(likelyDomain(*scop, index, sizes));
    }
  }
  return work;
}

std::string Compiler::outline() const {
  std::string text;
  for (const auto& scop : program_->scops()) {
    if (!scop) continue;
    for (const int index : scop->running()) {
      const model::Statement& statement = scop->statements[index];
      text += fmt::format("{}({}) at line {}\n", statement.name,
                          fmt::join(statement.iterators, ", "), statement.location.line);
    }
  }
  return text;
}

std::string withTarget(const std::string& recipe, const std::string& instructionSet) {
  transform::Recipe steps = transform::parseRecipe(recipe);
  const auto set = codegen::instructionSetNamed(instructionSet);
  if (set && std::ranges::none_of(steps, transform::is<transform::Target>))
    steps.push_back(transform::Target{*set});
  return transform::toString(steps);
}

std::string withoutSuiting(const std::string& recipe) {
  transform::Recipe steps = transform::parseRecipe(recipe);
  std::erase_if(steps, transform::suitsToBuild);
  return transform::toString(steps);
}

}  // namespace tunectl
