#include "client/follow.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <thread>

#include "base/language.h"
#include "client/kernel_flags.h"
#include "client/output.h"
#include "proto/records.h"
#include "report/summary.h"
#include "report/text.h"

namespace tunectl::client {
namespace {

std::atomic<bool> interrupted = false;

/// The second time, leaving is enough: the server cancels the jobs of a session that has ended.
void onInterrupt(int /*signal*/) {
  if (!interrupted.exchange(true)) return;
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, "\n", 1);
  _exit(static_cast<int>(Exit::Interrupted));
}

}  // namespace

v1::Job follow(Connection& connection, v1::Job job,
               const std::function<void(Progress&)>& meanwhile) {
  Progress progress;
  while (true) {
    progress.update(job);
    if (job.has_failure()) progress.say(job.failure().message());
    if (hasEnded(job)) return job;
    if (meanwhile) meanwhile(progress);
    // Many workers change a job faster than anyone reads, or than a token may ask.
    const Deadline next = secondsFromNow(0.02);
    job = connection.awaitChange(job, 0.25);
    if (!hasEnded(job)) std::this_thread::sleep_until(next);
  }
}

bool followOwn(const Arguments& arguments, Connection& connection, std::vector<v1::Job>& jobs) {
  std::signal(SIGINT, onInterrupt);
  bool stopping = false;
  const auto heedInterrupt = [&](Progress& progress) {
    if (!interrupted || std::exchange(stopping, true)) return;
    progress.say("interrupted: confirming the best so far; Ctrl-C again stops at once");
    for (const v1::Job& job : jobs) connection.stop(job.id(), true);
  };
  for (v1::Job& job : jobs) {
    printLine(fmt::format("job {}: tuning {} with {}, for up to {}", job.id(), job.key().function(),
                          describeKey(job.key()),
                          formatDuration(job.options().budget_seconds() - job.used_seconds())));
    job = follow(connection, job, heedInterrupt);
    if (!arguments.json && !job.has_failure()) printResult(summaryOf(job));
  }
  return interrupted;
}

void printDetached(const Arguments& arguments, const std::vector<v1::Job>& jobs) {
  for (const v1::Job& job : jobs) {
    const bool mayWaitLong = !namedServer(arguments).empty() && !job.waiting_for().empty();
    printLine(fmt::format("job {0}: {1} is {2}; follow it with `tunectl watch {0}{3}`", job.id(),
                          job.key().function(),
                          mayWaitLong ? "waiting for " + job.waiting_for() : "being tuned",
                          serverFlag(arguments)));
    if (!arguments.json) printResult(fmt::format("{}\n", job.id()));
  }
  if (arguments.json) printJson(jobsJson(jobs));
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
  const std::string output = std::filesystem::path(jobs.front().file())
                                 .replace_extension(".tuned" + endingFor(jobs.front().file()));
  printResult(fmt::format("\nTo write the tuned file:\n  {}{} -o {}\n", best, serverFlag(arguments),
                          shellWord(output)));
}

Exit exitFor(const std::vector<v1::Job>& jobs) {
  for (const v1::Job& job : jobs) {
    if (job.state() != v1::JOB_STATE_DONE)
      return job.failure().bad_input() ? Exit::BadInput : Exit::Failed;
  }
  return Exit::Done;
}

std::string serverFlag(const Arguments& arguments) {
  std::string flags;
  for (const auto& [flag, value] : {std::pair("server", arguments.server),
                                    {"ca", arguments.caFile},
                                    {"token-file", arguments.tokenFile}}) {
    if (!value.empty()) flags += fmt::format(" --{} {}", flag, shellWord(value));
  }
  return flags;
}

}  // namespace tunectl::client
