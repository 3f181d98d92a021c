#include "compiler/transform/replay.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "compiler/model/fusing.h"
#include "compiler/model/legality.h"
#include "compiler/transform/steps.h"

namespace tunectl::transform {
namespace {

/// Rounding is stated of the source's statements. Rewrites change the dependences that order must
/// keep, and storage follows the final order.
enum class Phase { Rounding, Rewrite, Order, Offload, Storage, Target };

struct StepKind {
  std::string_view name;
  Phase phase;
  void (*apply)(const Operands&);
  std::string_view usage;
};

constexpr std::array kStepKinds = {
    StepKind{"contract", Phase::Rounding, contract, "contract(S0: none, left, last=8, at=k)"},
    StepKind{"expand", Phase::Rewrite, expand, "expand(work, at=S0.i)"},
    StepKind{"store", Phase::Rewrite, store, "store(S2: sum)"},
    StepKind{"split", Phase::Rewrite, split, "split(S0: j - k)"},
    StepKind{"peel", Phase::Rewrite, peel, "peel(S0)"},
    StepKind{"collapse", Phase::Rewrite, collapse, "collapse(S0.j)"},
    StepKind{"unsum", Phase::Rewrite, unsum, "unsum(S0: 6, 7, 8, 9)"},
    StepKind{"reassociate", Phase::Rewrite, reassociate, "reassociate(S0, S1)"},
    StepKind{"reciprocal", Phase::Rewrite, reciprocal, "reciprocal(S0)"},
    StepKind{"distribute", Phase::Order, distribute, "distribute(S0, S1 + S2, at=j)"},
    StepKind{"fuse", Phase::Order, fuse, "fuse(S0.i, S1.i)"},
    StepKind{"permute", Phase::Order, permute, "permute(S0: i, k, j)"},
    StepKind{"shift", Phase::Order, shift, "shift(S1: i=1, j=2)"},
    StepKind{"skew", Phase::Order, skew, "skew(S0.j, 2t + i)"},
    StepKind{"reverse", Phase::Order, reverse, "reverse(S0.i)"},
    StepKind{"schedule", Phase::Order, schedule, "schedule(S0: t, [0], i | S1: t, [1], i + 1)"},
    StepKind{"offsets", Phase::Order, offsets, "offsets(S0: 1, 6)"},
    StepKind{"tile", Phase::Order, tile, "tile(S0: i=96, k=256)"},
    StepKind{"jam", Phase::Order, jam, "jam(S0.i, 8, lag=2)"},
    StepKind{"unroll", Phase::Order, unroll, "unroll(S0.k)"},
    StepKind{"vector", Phase::Order, vectorize, "vector(S0.j, 24, width=8, lag=2)"},
    StepKind{"parallel", Phase::Order, parallel, "parallel(S0.i, threads=4)"},
    StepKind{"offload", Phase::Offload, offload, "offload(memory=65536, buffers=2)"},
    StepKind{"pack", Phase::Storage, pack, "pack(b, at=S0.k.1)"},
    StepKind{"stage", Phase::Storage, stage, "stage(a, at=S0.j.1)"},
    StepKind{"threshold", Phase::Storage, threshold, "threshold(S0, 4096)"},
    StepKind{"prefetch", Phase::Storage, prefetch, "prefetch(S0, 8)"},
    StepKind{"pragma", Phase::Storage, pragma, "pragma(S0, unroll=4)"},
    StepKind{"target", Phase::Target, target, "target(avx2)"},
};

const StepKind& kindOf(const Step& step) {
  const auto* found = std::ranges::find(kStepKinds, step.name, &StepKind::name);
  if (found != kStepKinds.end()) return *found;
  std::vector<std::string_view> names;
  for (const StepKind& kind : kStepKinds) names.push_back(kind.name);
  throw InputError(Diagnostic{step.location, fmt::format("there is no step '{}'", step.name),
                              fmt::format("the steps are: {}", fmt::join(names, ", "))});
}

/// The statements that a step may be naming, most likely first.
std::vector<std::string> wordsOf(const Step& step) {
  std::vector<std::string> words = {step.clauses[0].subject};
  for (const bool keyed : {true, false}) {
    for (const Argument& argument : step.clauses[0].arguments) {
      if (argument.key.empty() == keyed || argument.terms.empty()) continue;
      words.push_back(argument.terms[0].word.substr(0, argument.terms[0].word.find('.')));
    }
  }
  return words;
}

size_t regionOf(const Step& step, const std::vector<std::optional<model::Plan>>& plans) {
  std::vector<std::string> outline;
  for (const std::string& word : wordsOf(step)) {
    outline.clear();
    for (size_t region = 0; region < plans.size(); ++region) {
      if (!plans[region]) continue;
      for (const model::Statement& statement : plans[region]->scop->statements) {
        if (statement.name == word) return region;
        outline.push_back(
            fmt::format("{}({})", statement.name, fmt::join(statement.iterators, ", ")));
      }
    }
  }
  throw InputError(Diagnostic{step.location, step.name + ": it names no statement of the kernel",
                              fmt::format("the step is written {}, and the statements are {}",
                                          kindOf(step).usage, fmt::join(outline, ", "))});
}

/// Records the usual fusing before any rewrite can bring a product and a sum together.
model::Plan startingPlan(const std::shared_ptr<const model::Scop>& original) {
  if (original->relaxed) return model::originalPlan(original);
  model::Scop scop = *original;
  for (model::Statement& statement : scop.statements) {
    std::vector<model::Fusing> fusings;
    for (const model::MultiplyAdd& sum : model::multiplyAddsIn(statement.code))
      fusings.push_back(sum.withinExpression());
    statement.code = model::withFusings(statement.code, fusings);
  }
  return model::originalPlan(std::make_shared<const model::Scop>(std::move(scop)));
}

}  // namespace

bool suitsToBuild(const Step& step) {
  const Phase phase = kindOf(step).phase;
  return phase == Phase::Rounding || phase == Phase::Target;
}

void applyStep(model::Plan& plan, const Step& step) {
  const StepKind& kind = kindOf(step);
  kind.apply(Operands(plan, step, kind.usage));
}

std::vector<std::optional<model::Plan>> replay(const model::Program& program,
                                               const Recipe& recipe) {
  std::vector<std::optional<model::Plan>> plans;
  for (const auto& scop : program.scops()) {
    plans.push_back(scop ? std::optional(startingPlan(scop)) : std::nullopt);
  }
  std::vector<bool> named(plans.size(), std::ranges::all_of(recipe, suitsToBuild));
  for (const Phase phase : {Phase::Rounding, Phase::Rewrite, Phase::Order, Phase::Offload,
                            Phase::Storage, Phase::Target}) {
    const bool isForAll = phase == Phase::Offload || phase == Phase::Target;
    for (const Step& step : recipe) {
      if (kindOf(step).phase != phase) continue;
      for (size_t region = 0; region < plans.size(); ++region) {
        if (!plans[region] || (!isForAll && region != regionOf(step, plans))) continue;
        applyStep(*plans[region], step);
        named[region] = named[region] || !suitsToBuild(step);
      }
    }
  }
  for (size_t region = 0; region < plans.size(); ++region) {
    if (!named[region]) plans[region].reset();
    if (!plans[region]) continue;
    if (auto violation = model::findViolation(*plans[region]->scop, plans[region]->schedule)) {
      throw InputError(*std::move(violation));
    }
  }
  return plans;
}

}  // namespace tunectl::transform
