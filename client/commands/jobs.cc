#include <fmt/chrono.h>

#include "client/commands.h"
#include "client/connection.h"
#include "client/output.h"
#include "client/summary.h"
#include "client/text.h"
#include "proto/records.h"

namespace tunectl::client {

Exit jobs(const Arguments& arguments) {
  Json list = Json::array();
  std::vector<std::vector<std::string>> rows = {
      {"JOB", "STATE", "SUBMITTED", "TRIALS", "SPEED-UP", "KERNEL"}};
  for (const v1::Job& job : Connection(arguments).newestJobs(arguments.limit)) {
    list.push_back(jobJson(job));
    rows.push_back(
        {std::to_string(job.id()), nameOf(job.state()),
         fmt::format("{:%F %R}", fmt::localtime(job.submitted_unix_seconds())),
         std::to_string(job.trials()),
         job.has_result() ? fmt::format("{:.2f}x", speedupOf(job.result())) : "-",
         fmt::format("{} in {}, {}", job.key().function(), job.file(), describeKey(job.key()))});
  }
  if (arguments.json) {
    printJson({{"jobs", list}});
  } else if (list.empty()) {
    printLine("There are no jobs. Start one with `tunectl submit FILE.c`.");
  } else {
    printResult(formatTable(rows));
  }
  return Exit::Done;
}

}  // namespace tunectl::client
