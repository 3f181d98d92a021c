#include "client/follow.h"
#include "client/output.h"
#include "report/summary.h"

namespace tunectl::client {

Exit show(const Arguments& arguments) {
  const v1::Job job = Connection(arguments).job(arguments.job);
  for (const std::string& warning : warningsOf(job)) printLine(warning);
  printReport(arguments, job);
  if (job.has_failure() && !arguments.json) printResult(job.failure().message() + '\n');
  return Exit::Done;
}

}  // namespace tunectl::client
