#include <fmt/core.h>

#include <charconv>
#include <filesystem>

#include "base/files.h"
#include "client/best_file.h"
#include "client/follow.h"
#include "client/goal.h"
#include "client/output.h"
#include "proto/records.h"
#include "report/summary.h"

namespace tunectl::client {
namespace {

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

void deliver(const Arguments& arguments, const std::string& text, const std::vector<v1::Job>& jobs,
             const Json& more = Json::object()) {
  for (const v1::Job& job : jobs) {
    if (isTuned(job.result()) || arguments.dispatch) continue;
    printLine(
        fmt::format("{} is left as it is: {}", job.key().function(), job.result().why_original()));
  }
  Json report = jobsJson(jobs);
  report.update(more);
  deliverSource(arguments, text, report);
}

void bestOfJob(const Arguments& arguments, int64_t id) {
  if (arguments.inPlace || arguments.kernel != KernelFlags() || !arguments.machineClass.empty() ||
      arguments.nearest || arguments.dispatch || arguments.frozen || !arguments.depfile.empty()) {
    throw InputError("a job has its own kernel and machine, and no file to write over",
                     "name the file in place of the job, or give only -o");
  }
  Connection connection(arguments);
  v1::Job job = connection.job(id);
  if (!job.has_result()) {
    throw NoResult(whyNoResult(job),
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
  deliver(arguments, engine.splice(request), {job});
}

/// Each input also gets an empty rule, so that Make survives its removal.
void writeDepfile(const Arguments& arguments, const BestFile& best) {
  if (arguments.depfile.empty()) return;
  std::string rule = makeWord(arguments.output) + ": " + makeWord(arguments.file);
  std::string emptyRules;
  for (const auto* inputs : {&best.headers(), &best.otherInputs()}) {
    for (const std::string& input : *inputs) {
      rule += " \\\n  " + makeWord(input);
      emptyRules += makeWord(input) + ":\n";
    }
  }
  writeIfChanged(arguments.depfile, rule + '\n' + emptyRules);
}

void bestOfFile(const Arguments& arguments) {
  BestFile best;
  try {
    best.find(arguments);
  } catch (const std::exception& error) {
    if (!arguments.orOriginal) throw;
    const std::string original = readFile(arguments.file);
    const std::string reason = warnOfOriginal(arguments.file, error.what());
    writeDepfile(arguments, best);
    return deliverSource(arguments, original,
                         {{"job_id", nullptr}, {"tuned", false}, {"why_original", reason}});
  }
  Json more = Json::object();
  if (!best.lockPath().empty()) more["lock"] = best.lockPath();
  if (!best.results().notes.empty()) more["notes"] = best.results().notes;
  writeDepfile(arguments, best);
  deliver(arguments, best.text(), best.results().jobs, more);
}

}  // namespace

Exit best(const Arguments& arguments) {
  checkOutputPath(arguments);
  const std::optional<int64_t> id = jobNamedBy(arguments.file);
  if (arguments.orOriginal && id) {
    throw InputError("--or-original needs a file to fall back on", "name the file, not the job");
  }
  if (arguments.dispatch && arguments.format == "xfor") {
    throw InputError("xfor loops cannot express a choice among forms",
                     "leave out --dispatch or --format");
  }
  id ? bestOfJob(arguments, *id) : bestOfFile(arguments);
  return Exit::Done;
}

}  // namespace tunectl::client
