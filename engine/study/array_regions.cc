// Array regions in words, for the kernel and for a recipe's tiles.

#include <fmt/format.h>

#include <algorithm>

#include "compiler/analysis/counting.h"
#include "compiler/analysis/regions.h"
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
v1::ArrayRegion messageOf(const model::Scop& scop, const analysis::ArrayRegion& region,
                          const isl::set& elements, const ir::Sizes& values) {
  v1::ArrayRegion message;
  message.set_array(scop.array(region.array).sourceName());
  message.set_written(region.isWrite);
  message.set_exact(region.isExact());
  const model::Names names = subscriptNames(poly::dimensions(elements), values);
  message.mutable_subscripts()->Add(names.begin(), names.end());
  const isl::set actual = poly::fixParameters(elements, values);
  if (!poly::isBounded(actual)) return message;
  const analysis::Polynomial words = analysis::count(elements, values);
  message.mutable_words()->set_formula(analysis::textOf(words));
  message.mutable_words()->set_value(analysis::valueAt(words, values));
  for (int i = 0; !actual.is_empty() && i < std::ssize(names); ++i)
    message.add_box(actual.dim_max_val(i).num_si() - actual.dim_min_val(i).num_si() + 1);
  return message;
}

std::string textOf(const isl::aff& aff, const model::Names& names) {
  return ir::toString(model::toExpr(aff, names));
}

/// As in `2 <= x < n - 1, x <= y`. Each constraint is given for the last subscript that it names.
std::string describe(const isl::basic_set& part, const model::Names& names) {
  const int rank = static_cast<int>(names.size());
  std::vector<std::vector<std::string>> lower(rank);
  std::vector<std::vector<std::string>> upper(rank);
  std::vector<std::string> others;
  for (const auto& [aff, isEquality] : poly::constraints(part)) {
    int last = rank - 1;
    while (last >= 0 && !poly::involves(aff, last)) --last;
    const int64_t factor = last < 0 || poly::hasFloors(aff) ? 0 : poly::coefficient(aff, last);
    if (std::abs(factor) != 1) {
      others.push_back(textOf(aff, names) + (isEquality ? " = 0" : " >= 0"));
      continue;
    }
    const isl::aff subscript = isl::multi_aff::identity_on_domain(aff.domain().space()).at(last);
    const isl::aff bound = subscript.sub(aff.scale(factor));
    if (isEquality) {
      others.push_back(names[last] + " = " + textOf(bound, names));
    } else if (factor > 0) {
      lower[last].push_back(textOf(bound, names));
    } else {
      upper[last].push_back(textOf(bound.add_constant(1), names));
    }
  }
  const auto combined = [](const char* function, const std::vector<std::string>& bounds) {
    return bounds.size() == 1 ? bounds[0]
                              : fmt::format("{}({})", function, fmt::join(bounds, ", "));
  };
  std::vector<std::string> all;
  for (int i = 0; i < rank; ++i) {
    if (lower[i].empty() && upper[i].empty()) continue;
    all.push_back((lower[i].empty() ? "" : combined("max", lower[i]) + " <= ") + names[i] +
                  (upper[i].empty() ? "" : " < " + combined("min", upper[i])));
  }
  all.insert(all.end(), others.begin(), others.end());
  return fmt::to_string(fmt::join(all, ", "));
}

void setCondition(v1::ArrayRegion& message, const isl::set& elements) {
  const model::Names names(message.subscripts().begin(), message.subscripts().end());
  std::vector<std::string> parts;
  for (const isl::basic_set& part : poly::parts(elements)) parts.push_back(describe(part, names));
  if (!names.empty()) message.set_condition(fmt::to_string(fmt::join(parts, "; or ")));
}

bool isStored(const model::Plan& plan, const analysis::ArrayRegion& region) {
  return !plan.scop->array(region.array).isTemporary;
}

void addWhole(const StudiedRegion& studied, v1::Analysis& report) {
  const model::Plan plan = model::originalPlan(studied.scop);
  for (const auto& region : analysis::regionsOf(plan, model::statementsOf(plan.schedule), 0)) {
    if (!isStored(plan, region)) continue;
    const isl::set elements = region.may.range().coalesce();
    v1::ArrayRegion& message = *report.add_regions() =
        messageOf(*plan.scop, region, elements, studied.values);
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
      v1::ArrayRegion message = messageOf(*plan.scop, region, elements, values);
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
