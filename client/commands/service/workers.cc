#include <fmt/core.h>

#include "client/commands.h"
#include "client/connection.h"
#include "client/output.h"
#include "meter/machine.h"
#include "report/text.h"

namespace tunectl::client {

Exit workers(const Arguments& arguments) {
  Connection connection(arguments);
  const v1::WorkerList workers = connection.workers();
  Json list = Json::array();
  std::vector<std::vector<std::string>> rows = {
      {"WORKER", "JOB", "TRIALS", "CORES", "MEMORY", "CLASS"}};
  for (const v1::WorkerList::Entry& entry : workers.workers()) {
    const v1::Worker& worker = entry.worker();
    const bool showsJob = entry.job_id() != 0;
    list.push_back({{"name", worker.name()},
                    {"node", worker.node()},
                    {"machine", machineJson(worker.machine())},
                    {"job_id", showsJob ? Json(entry.job_id()) : Json()},
                    {"busy", showsJob || entry.serves_another()},
                    {"trials", entry.trials()},
                    {"version", worker.version()},
                    {"allowed_compilers", worker.allowed_compilers()},
                    {"confined", worker.unconfined().empty()},
                    {"draining", worker.draining()}});
    if (!entry.obstacle().empty()) {
      list.back()["obstacle"] = entry.obstacle();
      printWarning(fmt::format("worker {} gets no trials: {}", worker.name(), entry.obstacle()));
    }
    if (!worker.unconfined().empty()) {
      printWarning(
          fmt::format("worker {} runs kernels unconfined: {}", worker.name(), worker.unconfined()));
    }
    list.back().update(checkupJson(worker.checkup()));
    rows.push_back(
        {worker.name(),
         showsJob                 ? std::to_string(entry.job_id())
         : entry.serves_another() ? "busy"
                                  : "-",
         std::to_string(entry.trials()), std::to_string(worker.machine().cores()),
         formatBytes(static_cast<double>(worker.machine().memory_bytes())),
         worker.machine().machine_class() +
             (worker.machine().has_gpu() ? ", with " + worker.machine().gpu().name() : "")});
  }
  if (arguments.json) {
    printJson({{"workers", list}});
  } else if (!list.empty()) {
    printResult(formatTable(rows));
  } else if (connection.isPrivate()) {
    printLine("The private server runs a worker only while it has a job. This machine's class is " +
              meter::describeMachine().machine_class() + ".");
  } else {
    printLine("No worker has joined. Start one with `tune-worker --server ADDRESS`.");
  }
  return Exit::Done;
}

}  // namespace tunectl::client
