#include <fmt/core.h>

#include <charconv>
#include <filesystem>

#include "base/files.h"
#include "client/follow.h"
#include "client/goal.h"
#include "client/kernel_file.h"
#include "client/kernel_flags.h"
#include "client/lookup.h"
#include "client/output.h"
#include "proto/records.h"

namespace tunectl::client {
namespace {

struct Answer {
  std::string text;
  std::vector<v1::Job> jobs;
};

/// A number names a job, unless a file has that name.
std::optional<int64_t> jobNamedBy(const std::string& word) {
  int64_t id = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), id);
  std::error_code unreadable;
  if (error != std::errc() || *end != '\0' || std::filesystem::is_regular_file(word, unreadable)) {
    return std::nullopt;
  }
  return id;
}

Answer bestOfJob(const Arguments& arguments, int64_t id) {
  if (arguments.inPlace || arguments.kernel != KernelFlags() || !arguments.machineClass.empty()) {
    throw InputError("a job has its own kernel and machine, and no file to write over",
                     "name the file in place of the job, or give only -o");
  }
  Connection connection(arguments);
  v1::Job job = connection.job(id);
  if (!job.has_result()) {
    throw NoResult(fmt::format("job {} has no result: it is {}", id, nameOf(job.state())),
                   fmt::format("see `tunectl {} {}{}`", hasEnded(job) ? "show" : "watch", id,
                               serverFlag(arguments)));
  }
  if (!arguments.objective.empty()) {
    const std::optional<v1::Job> answer = answerFor(job, objectiveOf(arguments));
    if (!answer) {
      requireMeasurable(objectiveOf(arguments), job.unavailable(), "this job's worker");
      throw NoResult(fmt::format("job {} has no result for {}", id, arguments.objective),
                     "submit the kernel with that objective");
    }
    job = *answer;
  }
  const v1::StoredCode stored = connection.code(job, true);
  EngineChild engine;
  engine.open(stored.spec(), job.machine(), 0);
  v1::SpliceRequest request;
  *request.add_functions() = storedFunction(job, stored);
  request.set_as_xfor(arguments.format == "xfor");
  return {engine.splice(request), {job}};
}

Answer bestOfFile(const Arguments& arguments) {
  KernelFile file(arguments, Ambiguity::TakeAll);
  const StoredResults found = findResults(arguments, file);
  return {file.splice(found.functions), found.jobs};
}

Answer findBest(const Arguments& arguments) {
  const std::optional<int64_t> id = jobNamedBy(arguments.file);
  return id ? bestOfJob(arguments, *id) : bestOfFile(arguments);
}

/// The message must not read as an error, since build logs are searched for those.
Exit deliverOriginal(const Arguments& arguments, const std::string& message) {
  const std::string original = readFile(arguments.file);
  std::string reason = message.substr(0, message.find('\n'));
  if (const size_t at = reason.find("error: "); at != std::string::npos) reason.erase(at, 7);
  if (reason.starts_with("tunectl: ")) reason.erase(0, 9);
  printWarning(fmt::format("using the original {}: {}", arguments.file, reason));
  deliverSource(arguments, original,
                {{"job_id", nullptr}, {"tuned", false}, {"why_original", reason}});
  return Exit::Done;
}

}  // namespace

Exit best(const Arguments& arguments) {
  checkOutputPath(arguments);
  if (arguments.orOriginal && jobNamedBy(arguments.file)) {
    throw InputError("--or-original needs a file to fall back on", "name the file, not the job");
  }
  Answer answer;
  try {
    answer = findBest(arguments);
  } catch (const std::exception& error) {
    if (!arguments.orOriginal) throw;
    return deliverOriginal(arguments, error.what());
  }
  for (const v1::Job& job : answer.jobs) {
    if (isTuned(job.result())) continue;
    printLine(
        fmt::format("{} is left as it is: {}", job.key().function(), job.result().why_original()));
  }
  deliverSource(arguments, answer.text, jobsJson(answer.jobs));
  return Exit::Done;
}

}  // namespace tunectl::client
