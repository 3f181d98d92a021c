#include "engine/study/analyze.h"

#include <fmt/core.h>

#include "compiler/analysis/operands.h"
#include "engine/study/study.h"

namespace tunectl::engine {
namespace {

void requireRoom(const Study& study, int64_t words) {
  int64_t most = 0;
  const model::Statement* widest = nullptr;
  for (const StudiedRegion& region : study.regions) {
    for (const int index : model::statementsOf(region.scop->original)) {
      const model::Statement& statement = region.scop->statements[index];
      const int64_t room = analysis::roomFor(statement);
      if (room > most) std::tie(most, widest) = std::pair(room, &statement);
    }
  }
  if (most <= words) return;
  throw InputError({widest->location,
                    fmt::format("a cache of {} words is too small for this statement, which needs "
                                "{} at once",
                                words, most),
                    fmt::format("give --cache-words {} or more", most)});
}

void noteWhatIsLeftOut(const Study& study) {
  const ir::Kernel& kernel = study.program.kernel();
  for (const Diagnostic& note : kernel.notes) {
    study.addGap("model", fmt::format("what is around line {} is left out: {}", note.location.line,
                                      note.cause));
  }
  if (study.regions.size() > 1 || !kernel.notes.empty())
    study.addGap("model", "each run of modelled loops counts once, however often it is reached");
}

}  // namespace

v1::Analysis analyze(const Compiler& compiler, const search::Target& target,
                     const v1::AnalyzeRequest& request) {
  v1::Analysis report;
  const std::chrono::duration<double> patience(request.patience_seconds());
  Study study(compiler.program(), target,
              std::chrono::duration_cast<std::chrono::milliseconds>(patience), report);
  if (!request.best_recipe().empty()) addBestOrder(study, request.best_recipe());
  if (request.scope() == v1::AnalyzeRequest::SCOPE_BEST_ORDER) return report;
  if (request.cache_words() > 0) requireRoom(study, request.cache_words());
  addCounts(study);
  addDemands(study);
  if (request.scope() == v1::AnalyzeRequest::SCOPE_DEMANDS) return report;

  noteWhatIsLeftOut(study);
  addArrayRegions(study, request.recipe());
  addBrackets(study, request.cache_words());
  if (request.simulate()) addSimulation(study, request.recipe(), report.brackets(0).words());
  if (request.has_accelerator()) addOffloading(study, request.recipe(), request.accelerator());
  return report;
}

}  // namespace tunectl::engine
