// Array regions in words, for the kernel and for a recipe's tiles.

#include <fmt/core.h>

#include <algorithm>

#include "compiler/analysis/counting.h"
#include "compiler/analysis/regions.h"
#include "compiler/model/privatize.h"
#include "engine/study/study.h"

namespace tunectl::engine {
namespace {

model::Names subscriptNames(int rank, const ir::Sizes& values) {
  model::Names names;
  for (int i = 0; i < rank; ++i) {
    names.push_back(rank <= 3 ? std::string(1, "xyz"[i]) : fmt::format("x{}", i));
    while (values.contains(names.back())) names.back() += '_';
  }
  return names;
}

/// `elements` is what the region holds in one iteration, or in all.
v1::ArrayRegion messageOf(const analysis::ArrayRegion& region, const isl::set& elements,
                          const ir::Sizes& values) {
  v1::ArrayRegion message;
  message.set_array(model::sourceName(region.array));
  message.set_written(region.isWrite);
  message.set_exact(region.isExact());
  const model::Names names = subscriptNames(poly::dimensions(elements), values);
  message.mutable_subscripts()->Add(names.begin(), names.end());
  const isl::set actual = poly::fixParameters(elements, values);
  if (!poly::isBounded(actual)) return message;
  const analysis::Polynomial words = analysis::count(elements, values);
  message.mutable_words()->set_formula(words.toString());
  message.mutable_words()->set_value(words.at(values));
  for (int i = 0; !actual.is_empty() && i < std::ssize(names); ++i)
    message.add_box(actual.dim_max_val(i).num_si() - actual.dim_min_val(i).num_si() + 1);
  return message;
}

void setCondition(v1::ArrayRegion& message, const isl::set& elements) {
  const model::Names names(message.subscripts().begin(), message.subscripts().end());
  if (!names.empty()) message.set_condition(ir::toString(model::toCondition(elements, names)));
}

bool isStored(const model::Plan& plan, const analysis::ArrayRegion& region) {
  return !plan.scop->array(region.array).base.empty();
}

void addWhole(const StudiedRegion& studied, v1::Analysis& report) {
  const model::Plan plan = model::originalPlan(studied.scop);
  for (const auto& region : analysis::regionsOf(plan, model::statementsOf(plan.schedule), 0)) {
    if (!isStored(plan, region)) continue;
    const isl::set elements = region.may.range().coalesce();
    v1::ArrayRegion& message = *report.add_regions() = messageOf(region, elements, studied.values);
    setCondition(message, elements.gist_params(elements.params()).coalesce());
  }
}

/// Tiles at the edges are clipped, so this describes the largest of a few.
void addTile(const model::Plan& plan, const model::Schedule& loop, size_t depth,
             const ir::Sizes& values, v1::Analysis& report) {
  const std::vector<int> statements = model::statementsOf(loop);
  std::vector<isl::set> tiles;
  for (const int statement : statements) {
    for (const double share : {0.5, 0.25, 0.0}) {
      if (const auto tile = analysis::iterationAt(plan, statement, depth, values, share))
        tiles.push_back(*tile);
    }
  }
  for (const auto& region : analysis::regionsOf(plan, statements, depth)) {
    if (!isStored(plan, region)) continue;
    std::optional<v1::ArrayRegion> largest;
    for (const isl::set& tile : tiles) {
      const isl::set elements = poly::fixParameters(tile.apply(region.may), values).coalesce();
      v1::ArrayRegion message = messageOf(region, elements, values);
      if (largest && message.words().value() <= largest->words().value()) continue;
      setCondition(message, elements);
      largest = message;
    }
    if (!largest) continue;
    largest->set_loop(fmt::format("{}.{}", plan.scop->statements[statements[0]].name,
                                  loop.rows.at(statements[0]).name));
    *report.add_tile_regions() = *largest;
  }
}

void addTiles(const model::Plan& plan, const ir::Sizes& values, v1::Analysis& report) {
  std::set<const model::Schedule*> done;
  for (const int statement : model::statementsOf(plan.schedule)) {
    const size_t depth = analysis::tileDepthOf(plan, statement);
    if (depth == 0) continue;
    const model::Schedule* loop = model::loopsAround(plan.schedule, statement)[depth - 1];
    if (done.insert(loop).second) addTile(plan, *loop, depth, values, report);
  }
}

}  // namespace

void addArrayRegions(const Study& study, const std::string& recipe) {
  study.attemptInTime("regions", [&] {
    for (const StudiedRegion& region : study.regions) addWhole(region, study.report);
  });
  if (recipe.empty()) return;
  const bool isDone = study.attemptInTime("tile regions", [&] {
    auto region = study.regions.begin();
    for (const model::Plan& plan : study.plansFor(recipe))
      addTiles(plan, region++->values, study.report);
  });
  if (isDone && study.report.tile_regions().empty())
    study.addGap("tile regions", "the recipe makes no tiles");
}

}  // namespace tunectl::engine
