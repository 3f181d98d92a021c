#include "client/follow.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "client/kernel_flags.h"
#include "client/output.h"
#include "client/summary.h"
#include "proto/records.h"

namespace tunectl::client {

v1::Job follow(Connection& connection, v1::Job job,
               const std::function<void(Progress&)>& meanwhile) {
  Progress progress;
  while (true) {
    progress.update(job);
    if (job.has_failure()) progress.say(job.failure().message());
    if (hasEnded(job)) return job;
    if (meanwhile) meanwhile(progress);
    job = connection.awaitChange(job, 0.25);
  }
}

void printReport(const Arguments& arguments, const v1::Job& job) {
  if (arguments.json) return printJson(jobJson(job));
  printResult(summaryOf(job));
  printNextStep(arguments, {job});
}

void printNextStep(const Arguments& arguments, const std::vector<v1::Job>& jobs) {
  const auto hasCode = [](const v1::Job& job) {
    return job.has_result() && (isTuned(job.result()) || job.best_job_id() != job.id());
  };
  if (std::ranges::none_of(jobs, hasCode)) return;
  std::string best = jobs.size() == 1 ? fmt::format("tunectl best {}", jobs.front().best_job_id())
                                      : commandLine("best", arguments.file, arguments.kernel);
  const v1::Objective objective = jobs.front().options().objective();
  if (objective != v1::OBJECTIVE_TIME) best += " --objective " + nameOf(objective);
  // Beside the original, where its own includes are found.
  const std::string output =
      std::filesystem::path(jobs.front().file()).replace_extension(".tuned.c");
  printResult(fmt::format("\nTo write the tuned file:\n  {}{} -o {}\n", best, serverFlag(arguments),
                          shellWord(output)));
}

Exit exitFor(const std::vector<v1::Job>& jobs) {
  for (const v1::Job& job : jobs) {
    if (!job.has_result()) return job.failure().bad_input() ? Exit::BadInput : Exit::Failed;
  }
  return Exit::Done;
}

std::string serverFlag(const Arguments& arguments) {
  return arguments.server.empty() ? "" : " --server " + shellWord(arguments.server);
}

}  // namespace tunectl::client
