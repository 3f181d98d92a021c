#include <fmt/core.h>

#include "base/confinement.h"
#include "base/host.h"
#include "client/commands.h"
#include "client/connection.h"
#include "client/output.h"
#include "meter/checkup.h"
#include "meter/gpu_checkup.h"
#include "meter/machine.h"
#include "report/text.h"

namespace tunectl::client {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::vector<v1::Worker> patients(const Arguments& arguments) {
  std::vector<v1::Worker> all;
  if (namedServer(arguments).empty()) {
    v1::Worker& here = all.emplace_back();
    here.set_name(hostName());
    *here.mutable_machine() = meter::describeMachine();
    *here.mutable_checkup() = meter::checkUp();
    const meter::GpuCheckup gpu =
        meter::checkGpu(!obstacleToConfinement(), /*mayBeUnconfined=*/true);
    *here.mutable_checkup()->mutable_gpu() = gpu.findings;
    if (gpu.gpu) *here.mutable_machine()->mutable_gpu() = *gpu.gpu;
  } else {
    const v1::WorkerList joined = Connection(arguments).workers();
    for (const v1::WorkerList::Entry& entry : joined.workers()) all.push_back(entry.worker());
  }
  return all;
}

/// Neighbours that share a remedy state it once.
void addFindings(Rows& rows, const Findings& findings, const char* good, const char* bad) {
  for (int i = 0; i < findings.size(); ++i) {
    const v1::Checkup::Finding& finding = findings[i];
    rows.push_back(
        {"  " + spaced(finding.subject()), finding.good() ? good : bad, finding.detail()});
    const bool repeats = i + 1 < findings.size() && findings[i + 1].remedy() == finding.remedy();
    if (!finding.good() && !repeats) rows.push_back({"", "mend:", finding.remedy()});
  }
}

std::string reportOn(const v1::Worker& worker) {
  Rows rows = {{"Metrics"}, {"  time", "yes", "the monotonic clock"}};
  addFindings(rows, worker.checkup().metrics(), "yes", "no");
  rows.push_back({"GPU"});
  addFindings(rows, worker.checkup().gpu(), "yes", "no");
  rows.push_back({"Noise"});
  addFindings(rows, worker.checkup().noise(), "fine", "noisy");
  return fmt::format("{}, of class {}\n{}", worker.name(), worker.machine().machine_class(),
                     formatTable(rows));
}

}  // namespace

Exit doctor(const Arguments& arguments) {
  Json list = Json::array();
  for (const v1::Worker& worker : patients(arguments)) {
    if (!arguments.json) printResult((list.empty() ? "" : "\n") + reportOn(worker));
    list.push_back({{"name", worker.name()}, {"machine", machineJson(worker.machine())}});
    list.back().update(checkupJson(worker.checkup()));
  }
  if (arguments.json) {
    Json object = list.empty() ? Json::object() : list.front();
    object["workers"] = list;
    printJson(object);
  } else if (list.empty()) {
    printLine("No worker has joined. Start one with `tune-worker --server ADDRESS`.");
  }
  return Exit::Done;
}

}  // namespace tunectl::client
