#include <fmt/core.h>
#include <google/protobuf/util/json_util.h>

#include "client/commands.h"
#include "client/lookup.h"
#include "client/output.h"
#include "client/output_file.h"
#include "proto/records.h"
#include "report/summary.h"
#include "report/text.h"
#include "report/trial_tables.h"

namespace tunectl::client {
namespace {

std::string tableOf(const std::vector<v1::Trial>& trials) {
  std::vector<std::vector<std::string>> rows = {{"TRIAL", "OUTCOME", "TIME", "RECIPE"}};
  for (const v1::Trial& trial : trials) {
    rows.push_back({std::to_string(trial.number()), spaced(nameOf(trial.outcome())),
                    trial.has_measurement() ? formatSeconds(trial.measurement().seconds()) : "-",
                    trial.candidate().recipe()});
  }
  return formatTable(rows);
}

std::string trialsIn(const std::string& format, Connection& connection, int64_t id) {
  const v1::Job job = connection.job(id);
  const std::vector<v1::Trial> trials = connection.trials(id);
  if (job.pruned()) printWarning(fmt::format("job {} was pruned, so only its winners remain", id));
  if (format == "table") return tableOf(trials);
  if (format == "csv") return trialsCsv(trials);
  if (format == "t4") return jsonText(trialsT4(job, trials));
  Json report = jobJson(job);
  report["trials"] = Json::array();
  for (const v1::Trial& trial : trials) report["trials"].push_back(trialJson(trial));
  return jsonText(report);
}

/// Recipes go, and no code: the server that imports them generates its own.
std::string resultsText(Connection& connection, int64_t id) {
  v1::ExportedResults all;
  for (const v1::Job& job : id == 0 ? connection.bests() : std::vector{connection.job(id)}) {
    if (!job.has_result()) throw NoResult(whyNoResult(job), "");
    v1::ExportedResult& exported = *all.add_results();
    *exported.mutable_job() = job;
    *exported.mutable_spec() = connection.code(job, true).spec();
    for (const v1::Trial& trial : connection.trials(job.id())) {
      if (std::ranges::count(resultsOf(job), trial.number(), &v1::Result::trial) > 0)
        *exported.add_winners() = trial;
    }
  }
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = options.preserve_proto_field_names = true;
  std::string text;
  if (const auto status = google::protobuf::util::MessageToJsonString(all, &text, options);
      !status.ok())
    throw InternalError(status.ToString());
  return text;
}

}  // namespace

Exit exportJob(const Arguments& arguments) {
  if (arguments.job == 0 && !arguments.results) {
    throw InputError("JOB is required",
                     "name a job for its trials, or give --results for every best");
  }
  const OutputFile output(arguments.output, OutputFile::Kind::Data, arguments);
  output.check();
  const std::string format =
      arguments.json && arguments.exportFormat == "table" ? "json" : arguments.exportFormat;
  Connection connection(arguments);
  const std::string text = arguments.results ? resultsText(connection, arguments.job)
                                             : trialsIn(format, connection, arguments.job);
  if (!arguments.output.empty()) {
    if (arguments.job != 0)
      output.spare(filesOf(connection.code(connection.job(arguments.job), true).spec()));
    output.write(text);
    if (arguments.json) printJson({{"output", arguments.output}});
  } else if (arguments.json && format == "csv") {
    printJson({{"csv", text}});
  } else {
    printResult(text);
  }
  return Exit::Done;
}

}  // namespace tunectl::client
