// A cache keeps data from one iteration of a loop to the next only if all that the iteration
// touches fits. So each run of the outermost such loop loads what it touches, once.

#include "compiler/analysis/traffic.h"

#include <algorithm>

#include "compiler/analysis/operands.h"
#include "compiler/analysis/regions.h"
#include "compiler/model/program.h"

namespace tunectl::analysis {
namespace {

constexpr int64_t kLineBytes = 64;

double bytesOf(const isl::set& elements, const ir::Array& array) {
  const int rank = poly::dimensions(elements);
  if (rank == 0) return 0;
  std::vector<isl::aff> line = poly::variables(rank);
  line.back() = line.back().scale_down(kLineBytes / sizeOf(array.element)).floor();
  const isl::set lines = elements.apply(poly::mapping(rank, line));
  return kLineBytes * model::estimateVolume(poly::simpleHull(poly::withoutFloors(lines)));
}

class Estimator {
 public:
  Estimator(const Plan& plan, const Sizes& values) : plan_(plan), values_(values) {}

  /// `depth` loops are around the node.
  double loads(const Schedule& node, size_t depth, double capacity) {
    if (!node.isLeaf() && sample(node, depth + 1).bytes > capacity) {
      double all = 0;
      for (const Schedule& child : node.children) all += loads(child, depth + 1, capacity);
      return all;
    }
    const Sample run = sample(node, depth);
    return run.instances > 0 ? run.bytes * sample(node, 0).instances / run.instances : 0;
  }

  struct Sample {
    double bytes = 0;
    double instances = 0;
  };

  /// What the node does in a typical iteration of the first `depth` loops.
  Sample sample(const Schedule& node, size_t depth) {
    const auto [known, isNew] = samples_.try_emplace({&node, depth});
    if (!isNew) return known->second;
    const std::vector<int> statements = statementsOf(node);
    const int deepest =
        std::ranges::max(statements, {}, [&](int index) { return plan_.statement(index).depth(); });
    if (const auto iteration = iterationAt(plan_, deepest, depth, values_))
      known->second = measure(statements, *iteration);
    return known->second;
  }

 private:
  Sample measure(const std::vector<int>& statements, const isl::set& iteration) const {
    Sample result;
    std::map<std::string, std::map<Expr, isl::set, ir::ExprLess>> families;
    for (const int index : statements) {
      const Statement& statement = plan_.statement(index);
      const isl::set instances =
          poly::fixParameters(statement.domain, values_)
              .intersect(
                  iteration.apply(prefixOf(plan_, index, poly::dimensions(iteration)).reverse()));
      const double volume = model::estimateVolume(instances);
      if (volume == 0) continue;
      result.instances += volume;
      for (const Access& access : statement.accesses) {
        if (!access.isRegular) {
          result.bytes += volume * sizeOf(access.element->type);
          continue;
        }
        const isl::set touched = poly::fixParameters(instances.apply(access.relation), values_);
        const auto [known, isNew] =
            families[access.array()].try_emplace(withoutOffsets(access.element), touched);
        if (!isNew) known->second = known->second.unite(touched);
      }
    }
    for (const auto& [name, members] : families) {
      const ir::Array& array = plan_.array(name);
      double apart = 0;
      isl::set all = members.begin()->second;
      for (const auto& [shape, touched] : members) {
        apart += bytesOf(touched, array);
        all = all.unite(touched);
      }
      result.bytes += members.size() == 1 ? apart : std::min(apart, bytesOf(all, array));
    }
    return result;
  }

  const Plan& plan_;
  const Sizes& values_;
  std::map<std::pair<const Schedule*, size_t>, Sample> samples_;
};

}  // namespace

std::vector<double> estimateTraffic(const Plan& plan, const Sizes& values,
                                    const std::vector<int64_t>& cacheBytes) {
  Estimator estimator(plan, values);
  std::vector<double> traffic;
  for (const int64_t bytes : cacheBytes) {
    const auto capacity = static_cast<double>(bytes);
    double& all = traffic.emplace_back(estimator.sample(plan.schedule, 0).bytes);
    if (all <= capacity) continue;
    all = 0;
    for (const Schedule& nest : plan.schedule.children) all += estimator.loads(nest, 0, capacity);
  }
  return traffic;
}

}  // namespace tunectl::analysis
