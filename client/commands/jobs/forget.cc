#include <fmt/core.h>

#include "client/commands.h"
#include "client/connection.h"
#include "client/output.h"

namespace tunectl::client {

Exit forget(const Arguments& arguments) {
  const v1::Job job = Connection(arguments).forget(arguments.job);
  if (arguments.json) {
    printJson(jobJson(job));
  } else if (job.forgotten_by().empty()) {
    printResult(fmt::format("Job {} has no result to withdraw\n", job.id()));
  } else {
    printResult(fmt::format("Job {}'s result is withdrawn; its trials remain\n", job.id()));
  }
  return Exit::Done;
}

}  // namespace tunectl::client
