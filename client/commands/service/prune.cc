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
    printJson(
        {{"jobs", pruned.jobs()}, {"trials", pruned.trials()}, {"programs", pruned.programs()}});
  } else {
    printResult(fmt::format("Removed {} of {}, and {} of `optimize`; every result is kept\n",
                            countOf(pruned.trials(), "trial"), countOf(pruned.jobs(), "job"),
                            countOf(pruned.programs(), "report")));
  }
  return Exit::Done;
}

}  // namespace tunectl::client
