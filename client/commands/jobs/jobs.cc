#include <fmt/chrono.h>

#include "client/commands.h"
#include "client/connection.h"
#include "client/output.h"
#include "client/terminal_text.h"
#include "proto/records.h"
#include "report/summary.h"
#include "report/text.h"

namespace tunectl::client {

Exit jobs(const Arguments& arguments) {
  Json list = Json::array();
  std::vector<std::vector<std::string>> rows = {
      {"JOB", "STATE", "SUBMITTED", "BY", "TRIALS", "SPEED-UP", "KERNEL"}};
  v1::ListJobsRequest request;
  request.set_limit(arguments.limit);
  for (const v1::Job& job : Connection(arguments).jobs(request)) {
    list.push_back(jobJson(job));
    rows.push_back({std::to_string(job.id()), nameOf(job.state()),
                    fmt::format("{:%F %R}", fmt::localtime(job.submitted_unix_seconds())),
                    job.submitter().empty() ? "-" : job.submitter(), std::to_string(job.trials()),
                    job.has_result() ? fmt::format("{:.2f}x", speedupOf(job.result())) : "-",
                    asOneLine(fmt::format("{} in {}, {}", job.key().function(), job.file(),
                                          describeKey(job.key())))});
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
