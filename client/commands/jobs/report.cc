#include <fmt/core.h>

#include <algorithm>

#include "client/commands.h"
#include "client/connection.h"
#include "client/output.h"
#include "client/output_file.h"
#include "dashboard/answers.h"
#include "dashboard/job_kernel.h"
#include "dashboard/page.h"
#include "proto/records.h"
#include "proto/refusal.h"
#include "report/text.h"

namespace tunectl::client {
namespace {

using dashboard::base64Of;

/// Each file takes a moment to generate, so a report has those of only the first page of trials.
constexpr size_t kLeadersWithCode = 10;

std::set<int> numbersWithCode(const v1::Job& job, const std::vector<v1::Trial>& trials) {
  std::set<std::pair<double, int>> ranking;
  for (const v1::Trial& trial : trials) {
    const auto score = scoreOf(trial.measurement(), job.options().objective(), driftOf(trial));
    if (score) ranking.emplace(*score, trial.number());
  }
  std::set<int> numbers;
  for (const auto& [score, number] : ranking) {
    if (numbers.size() < kLeadersWithCode) numbers.insert(number);
  }
  for (const v1::Result* result : resultsOf(job)) numbers.insert(result->trial());
  return numbers;
}

/// A part that the engine refuses shows why, and the rest of the report stands.
Json attempt(const std::function<Json()>& work) {
  try {
    return {{"value", work()}};
  } catch (const Refusal& refusal) {
    return {{"error", refusal.what()}};
  }
}

Json reportOn(Connection& connection, const v1::Job& job) {
  const std::vector<v1::Trial> trials = connection.trials(job.id());
  const auto fetch = [&](const v1::Job& answer) { return connection.code(answer, true); };
  Json report = {{"job", dashboard::detailedJobJson(job)},
                 {"trials", Json::array()},
                 {"files", Json::object()},
                 {"spaces", Json::object()}};
  std::optional<dashboard::JobKernel> opened;
  const auto kernel = [&]() -> dashboard::JobKernel& {
    return opened ? *opened
                  : opened.emplace(job, fetch, /*isConfined=*/false,
                                   dashboard::JobKernel::Extent::Function);
  };
  report["original"] = attempt([&] { return base64Of(kernel().untuned()); });
  if (job.has_result()) report["best"] = attempt([&] { return base64Of(kernel().bestFile()); });
  const std::set<int> withCode = numbersWithCode(job, trials);
  for (const v1::Trial& trial : trials) {
    report["trials"].push_back(dashboard::detailedTrialJson(trial));
    if (!withCode.contains(trial.number())) continue;
    const std::string number = std::to_string(trial.number());
    report["files"][number] = attempt([&] { return base64Of(kernel().fileOf(trial)); });
    report["spaces"][number] = attempt([&] { return kernel().spaceOf(trial); });
  }
  return report;
}

}  // namespace

Exit report(const Arguments& arguments) {
  const OutputFile output(arguments.output, OutputFile::Kind::Data, arguments);
  output.check();
  Connection connection(arguments);
  const v1::Job job = connection.job(arguments.job);
  output.spare(filesOf(connection.code(job, true).spec()));
  const std::string page = dashboard::reportPage(reportOn(connection, job));
  output.write(page);
  if (arguments.json) {
    printJson({{"job_id", job.id()}, {"output", arguments.output}, {"bytes", page.size()}});
  } else {
    printLine(fmt::format("Wrote {}, {}. It holds the source of the function {}.", arguments.output,
                          formatBytes(static_cast<double>(page.size())), job.key().function()));
  }
  return Exit::Done;
}

}  // namespace tunectl::client
