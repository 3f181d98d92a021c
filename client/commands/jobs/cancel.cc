#include <fmt/core.h>

#include "client/commands.h"
#include "client/connection.h"
#include "client/output.h"
#include "proto/records.h"

namespace tunectl::client {

Exit cancel(const Arguments& arguments) {
  const v1::Job job = Connection(arguments).stop(arguments.job, false);
  if (arguments.json) {
    printJson(jobJson(job));
  } else if (job.state() == v1::JOB_STATE_CANCELLED) {
    printResult(fmt::format("Job {} is cancelled\n", job.id()));
  } else {
    printResult(fmt::format("Job {} had already ended: {}\n", job.id(), nameOf(job.state())));
  }
  return Exit::Done;
}

}  // namespace tunectl::client
