#include "base/quantities.h"
#include "client/follow.h"
#include "client/output.h"

namespace tunectl::client {

Exit resume(const Arguments& arguments) {
  v1::ResumeJobRequest request;
  request.set_id(arguments.job);
  request.set_budget_seconds(parseDuration("--budget", arguments.budget));
  request.set_max_trials(arguments.trials);
  Connection connection(arguments);
  if (!arguments.detach) request.set_session(connection.session());
  std::vector<v1::Job> jobs = {connection.resume(request)};
  if (arguments.detach) {
    printDetached(arguments, jobs);
    return Exit::Done;
  }
  const bool interrupted = followOwn(arguments, connection, jobs);
  arguments.json ? printJson(jobsJson(jobs)) : printNextStep(arguments, jobs);
  return interrupted ? Exit::Interrupted : exitFor(jobs);
}

}  // namespace tunectl::client
