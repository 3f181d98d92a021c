#include <fmt/core.h>

#include "base/quantities.h"
#include "client/commands.h"
#include "client/connection.h"
#include "client/output.h"
#include "report/text.h"

namespace tunectl::client {

Exit prune(const Arguments& arguments) {
  const double age = parseDuration("--older-than", arguments.olderThan);
  const v1::PruneReply pruned = Connection(arguments).prune(age);
  if (arguments.json) {
    printJson({{"jobs", pruned.jobs()}, {"trials", pruned.trials()}});
  } else {
    printResult(fmt::format("Removed {} of {}; every result is kept\n",
                            countOf(pruned.trials(), "trial"), countOf(pruned.jobs(), "job")));
  }
  return Exit::Done;
}

}  // namespace tunectl::client
