// What a kernel asks of a machine: the kernel's half of the roofline.

#include <algorithm>

#include "compiler/analysis/operations.h"
#include "compiler/analysis/traffic.h"
#include "engine/study/study.h"

namespace tunectl::engine {
namespace {

using Order = v1::Demands::Order;

int threadsOf(const Study& study) {
  const bool isParallel = study.findStatement(&model::Statement::parallelInSource) != nullptr;
  return isParallel && study.target.threads == 1 ? study.target.machine.cores
                                                 : study.target.threads;
}

void addChain(Order& order, const analysis::Chain& chain) {
  if (chain.length > order.chain()) order.set_chain_type(chain.unit);
  order.set_chain(order.chain() + chain.length);
}

/// A cache and all inside it may hold different data, on every core, and hold it from the start.
Order leastOrder(Study& study) {
  const search::Target& target = study.target;
  const int narrowest = study.elementSizes().first;
  Order order;
  int64_t bytes = int64_t{target.machine.vectorBytes} * target.machine.vectorRegisters;
  for (const int64_t cache : target.machine.cacheBytes) {
    bytes += cache;
    const double words = static_cast<double>(bytes) * threadsOf(study) / narrowest;
    order.add_bytes(std::max(0.0, study.leastLoads(words) - words) * narrowest);
  }
  for (StudiedRegion& region : study.regions)
    addChain(order, analysis::unavoidableChain(*region.scop, region.graph(study.patience)));
  return order;
}

bool hasParallelLoop(const model::Schedule& node) {
  return node.isThreaded || std::ranges::any_of(node.children, hasParallelLoop);
}

/// A cache that holds all the data keeps them from one call to the next.
Order orderOf(const Study& study, const std::string& recipe) {
  const std::vector<int64_t>& caches = study.target.machine.cacheBytes;
  Order order;
  order.mutable_bytes()->Resize(static_cast<int>(caches.size()), 0);
  auto region = study.regions.begin();
  for (const model::Plan& plan : study.plansFor(recipe)) {
    const ir::Sizes& values = region++->values;
    const std::vector<double> traffic = analysis::estimateTraffic(plan, values, caches);
    for (int i = 0; i < order.bytes_size(); ++i) {
      if (traffic[i] > static_cast<double>(caches[i])) (*order.mutable_bytes())[i] += traffic[i];
    }
    analysis::Chain chain = analysis::chainInOrder(plan, analysis::dataflowOf(*plan.scop, values));
    if (hasParallelLoop(plan.schedule)) chain.length /= threadsOf(study);
    addChain(order, chain);
  }
  return order;
}

}  // namespace

void addDemands(Study& study) {
  if (!study.report.has_operations()) return;
  v1::Demands demands;
  demands.set_operations(study.report.operations().value());
  demands.set_threads(threadsOf(study));
  std::map<std::string, analysis::Arithmetic> byUnit;
  const auto count = [&] {
    for (const StudiedRegion& region : study.regions)
      analysis::addLeastArithmetic(*region.scop, region.values, byUnit);
    *demands.mutable_written() = orderOf(study, "");
  };
  if (!study.attemptInTime("roofline", count) ||
      !study.attempt("roofline", [&] { *demands.mutable_least() = leastOrder(study); })) {
    return;
  }
  for (const auto& [unit, work] : byUnit) {
    v1::Demands::Arithmetic& message = *demands.add_arithmetic();
    message.set_type(unit);
    message.set_multiplies(work.multiplies);
    message.set_steps(work.steps);
    message.set_divisions(work.divisions);
  }
  *study.report.mutable_demands() = demands;
}

void addBestOrder(const Study& study, const std::string& recipe) {
  study.attemptInTime("roofline of the best", [&] {
    const Order order = orderOf(study, recipe);
    *study.report.mutable_best_order() = order;
  });
}

}  // namespace tunectl::engine
