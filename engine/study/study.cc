#include "engine/study/study.h"

#include <algorithm>
#include <cmath>

#include "compiler/transform/replay.h"
#include "search/offload_planner.h"

namespace tunectl::engine {
namespace {

/// Sizes up to this are widths of filters and numbers of fields, which stay as they are.
constexpr int64_t kFew = 8;

/// Other symbols only lay arrays out.
bool shapesLoops(const model::Scop& scop, const std::string& symbol) {
  const auto involves = [&](const isl::set& set) {
    return !set.is_equal(set.project_out_param(symbol));
  };
  return std::ranges::any_of(scop.statements, [&](const model::Statement& statement) {
    return involves(statement.domain) ||
           std::ranges::any_of(statement.accesses, [&](const model::Access& access) {
             return involves(access.relation.wrap());
           });
  });
}

}  // namespace

const analysis::Dataflow& StudiedRegion::graph(std::chrono::milliseconds patience) {
  if (!graph_) {
    const poly::TimeLimit time(patience);
    graph_ = analysis::dataflowOf(*scop, values);
  }
  return *graph_;
}

const analysis::LowerBounds& StudiedRegion::bounds(std::chrono::milliseconds patience) {
  if (!bounds_) bounds_.emplace(graph(patience), patience);
  return *bounds_;
}

Study::Study(const model::Program& program, const search::Target& target,
             std::chrono::milliseconds patience, v1::Analysis& report, double scale)
    : program(program), target(target), patience(patience), report(report) {
  for (size_t number = 0; number < program.scops().size(); ++number) {
    const auto& scop = program.scops()[number];
    if (!scop) continue;
    ir::Sizes values = model::likelyValues(*scop, target.sizes);
    for (auto& [name, value] : values) {
      if (value > kFew && scale != 1)
        value = std::max<int64_t>(kFew, std::llround(static_cast<double>(value) * scale));
    }
    regions.emplace_back(number, scop, values);
  }
}

void Study::listValues(google::protobuf::RepeatedPtrField<v1::Size>& sizes) const {
  ir::Sizes all;
  for (const StudiedRegion& region : regions) {
    for (const auto& entry : region.values) {
      if (shapesLoops(*region.scop, entry.first)) all.insert(entry);
    }
  }
  for (const auto& [name, value] : all) {
    v1::Size& size = *sizes.Add();
    size.set_name(name);
    size.set_value(value);
  }
}

bool Study::attempt(const std::string& part, const std::function<void()>& work) const {
  try {
    work();
    return true;
  } catch (const isl::exception&) {
    addGap(part, "the loops are too intricate to work this out in reasonable time");
    return false;
  }
}

bool Study::attemptInTime(const std::string& part, const std::function<void()>& work) const {
  return attempt(part, [&] {
    const poly::TimeLimit time(patience);
    work();
  });
}

void Study::addGap(const std::string& part, const std::string& reason) const {
  v1::Analysis::Gap& gap = *report.add_gaps();
  gap.set_part(part);
  gap.set_reason(reason);
}

std::vector<model::Plan> Study::plansFor(const std::string& recipe) const {
  const auto named = transform::replay(
      program, search::withOffloadPlanned(program, transform::parseRecipe(recipe)));
  std::vector<model::Plan> plans;
  for (const StudiedRegion& region : regions)
    plans.push_back(named[region.number].value_or(model::originalPlan(region.scop)));
  return plans;
}

double Study::leastLoads(double words) {
  double loads = 0;
  for (StudiedRegion& region : regions) {
    const double held = &region == &regions.front() ? 0 : words;
    loads += std::max(0.0, region.bounds(patience).loads(words) - held);
  }
  return loads;
}

std::pair<int, int> Study::elementSizes() const {
  std::set<int> ofArrays;
  std::set<int> ofScalars;
  for (const StudiedRegion& region : regions) {
    for (const ir::Array& array : region.scop->arrays) {
      const bool isScalar = array.isTemporary || array.strides.empty();
      (isScalar ? ofScalars : ofArrays).insert(ir::sizeOf(array.element));
    }
  }
  const std::set<int>& sizes = ofArrays.empty() ? ofScalars : ofArrays;
  if (sizes.empty()) return {sizeof(double), sizeof(double)};
  return {*sizes.begin(), *sizes.rbegin()};
}

const model::Statement* Study::findStatement(
    const std::function<bool(const model::Statement&)>& property) const {
  for (const StudiedRegion& region : regions) {
    for (const int index : model::statementsOf(region.scop->original)) {
      if (property(region.scop->statements[index])) return &region.scop->statements[index];
    }
  }
  return nullptr;
}

std::optional<double> breakEven(const std::function<bool(double)>& paysAt) {
  constexpr double kFarthest = 1024;
  double high = 1;
  while (!paysAt(high)) {
    high *= 4;
    if (high > kFarthest) return std::nullopt;
  }
  double low = high / 4;
  for (; low > 1 / kFarthest && paysAt(low); low /= 4) high = low;
  while (high > 1.05 * low) {
    const double middle = std::sqrt(low * high);
    (paysAt(middle) ? high : low) = middle;
  }
  return high;
}

bool hasIrregularAccess(const model::Statement& statement) {
  return !std::ranges::all_of(statement.accesses, &model::Access::isRegular);
}

}  // namespace tunectl::engine
