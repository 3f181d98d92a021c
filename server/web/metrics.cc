#include "server/web/metrics.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include "base/host.h"

namespace tunectl::server {
namespace {

using prometheus::MetricFamily;
using prometheus::MetricType;

/// With no label, `values` has one entry.
MetricFamily family(MetricType type, const std::string& name, const std::string& help,
                    const std::string& label, const std::map<std::string, int64_t>& values) {
  MetricFamily made = {"tunectl_" + name, help, type, {}};
  for (const auto& [key, value] : values) {
    prometheus::ClientMetric& metric = made.metric.emplace_back();
    if (!label.empty()) metric.label.push_back({label, key});
    metric.counter.value = metric.gauge.value = static_cast<double>(value);
  }
  return made;
}

}  // namespace

std::string metricsOf(const Caller& caller, const Scheduler::Statistics& statistics,
                      const v1::WorkerList& workers) {
  std::map<std::string, int64_t> joined;
  std::map<std::string, int64_t> working;
  for (const v1::WorkerList::Entry& entry : workers.workers()) {
    const std::string& machineClass = entry.worker().machine().machine_class();
    ++joined[machineClass];
    working[machineClass] += entry.job_id() != 0 || entry.serves_another() ? 1 : 0;
  }
  constexpr MetricType kGauge = MetricType::Gauge;
  constexpr MetricType kCounter = MetricType::Counter;
  std::vector<MetricFamily> families = {
      family(kGauge, "build_info", "The server's release", "version", {{version(), 1}}),
      family(kGauge, "jobs", "Unfinished jobs", "state", statistics.unfinishedJobs),
      family(kGauge, "workers", "Workers that have joined", "class", joined),
      family(kGauge, "busy_workers", "Workers that have a job", "class", working),
  };
  const std::vector<MetricFamily> totals = {
      family(kCounter, "jobs_ended_total", "Jobs that ended", "state", statistics.endedJobs),
      family(kCounter, "trials_total", "Trials that workers reported", "outcome",
             statistics.trials),
      family(kCounter, "lost_leases_total", "Tasks whose worker left", "",
             {{"", statistics.lostLeases}}),
      family(kCounter, "ignored_results_total", "Late or repeated results", "",
             {{"", statistics.ignoredResults}}),
  };
  if (caller.isAdmin()) families.insert(families.end(), totals.begin(), totals.end());
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace tunectl::server
