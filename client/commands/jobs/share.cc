#include "base/error.h"
#include "client/commands.h"
#include "client/connection.h"
#include "client/kernel_flags.h"
#include "client/output.h"
#include "report/text.h"

namespace tunectl::client {
namespace {

v1::ShareRequest grantRequestOf(const Arguments& arguments) {
  checkUtf8("USER", arguments.tokenName);
  if (arguments.job == 0 && !arguments.allJobs) {
    throw InputError("say which jobs", "give a job's number after the user's name, or --all");
  }
  v1::ShareRequest request;
  request.mutable_grant()->set_job_id(arguments.job);
  request.mutable_grant()->set_reader(arguments.tokenName);
  request.set_withdraws(arguments.withdraws);
  return request;
}

}  // namespace

Exit share(const Arguments& arguments) {
  const v1::GrantList given = arguments.tokenName.empty()
                                  ? Connection(arguments).grants()
                                  : Connection(arguments).share(grantRequestOf(arguments));
  Json list = Json::array();
  std::vector<std::vector<std::string>> rows = {{"JOB", "SHARED WITH"}};
  for (const v1::Grant& grant : given.grants()) {
    const bool isAll = grant.job_id() == 0;
    list.push_back({{"job_id", isAll ? Json() : Json(grant.job_id())}, {"user", grant.reader()}});
    rows.push_back({isAll ? "all" : std::to_string(grant.job_id()), grant.reader()});
  }
  if (arguments.json) {
    printJson({{"grants", list}});
  } else if (list.empty()) {
    printLine("You share no job.");
  } else {
    printResult(formatTable(rows));
  }
  return Exit::Done;
}

}  // namespace tunectl::client
