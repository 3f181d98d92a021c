#include "client/commands.h"
#include "client/connection.h"
#include "client/output.h"
#include "proto/records.h"
#include "report/text.h"

namespace tunectl::client {

Exit exportJob(const Arguments& arguments) {
  Connection connection(arguments);
  Json report = jobJson(connection.job(arguments.job));
  Json list = Json::array();
  std::vector<std::vector<std::string>> rows = {{"TRIAL", "OUTCOME", "TIME", "RECIPE"}};
  for (const v1::Trial& trial : connection.trials(arguments.job)) {
    list.push_back(trialJson(trial));
    rows.push_back({std::to_string(trial.number()), spaced(nameOf(trial.outcome())),
                    trial.has_measurement() ? formatSeconds(trial.measurement().seconds()) : "-",
                    trial.candidate().recipe()});
  }
  if (arguments.json) {
    report["trials"] = list;
    printJson(report);
  } else {
    printResult(formatTable(rows));
  }
  return Exit::Done;
}

}  // namespace tunectl::client
