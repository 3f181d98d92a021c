#include <fmt/format.h>
#include <unistd.h>

#include <charconv>
#include <filesystem>

#include "base/files.h"
#include "client/follow.h"
#include "client/goal.h"
#include "client/kernel_flags.h"
#include "client/lock/best_file.h"
#include "client/lock/depfile.h"
#include "client/lock/old_results.h"
#include "client/output.h"
#include "client/output_file.h"
#include "dashboard/job_kernel.h"
#include "proto/build_command.h"
#include "proto/records.h"
#include "proto/refusal.h"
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
    const auto isTunedForm = [&](const v1::Job& other) {
      return other.key().function() == job.key().function() && isTuned(other.result());
    };
    if (std::ranges::any_of(jobs, isTunedForm) && !isAbandoned(job)) continue;
    printLine(
        fmt::format("{} is left as it is: {}", job.key().function(), job.result().why_original()));
  }
  Json report = jobsJson(jobs);
  report.update(more);
  deliverSource(arguments, text, report);
}

/// Nothing where there is no such file here, as for a job from another host.
std::optional<std::string> editedText(const std::string& path, const std::string& submitted) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent) || access(path.c_str(), R_OK) != 0)
    return std::nullopt;
  std::string text = readFile(path);
  return text == submitted ? std::nullopt : std::optional(std::move(text));
}

/// A job's file will be compiled with the headers as they are now, and its loops hold them as they
/// were.
void requireSameHeaders(const Arguments& arguments, const v1::Job& job, v1::KernelSpec spec) {
  std::vector<std::string> edited;
  for (v1::SourceFile& header : *spec.mutable_source()->mutable_headers()) {
    if (const std::optional<std::string> text = editedText(header.path(), header.text())) {
      header.set_text(*text);
      edited.push_back(header.path());
    }
  }
  if (edited.empty()) return;
  const auto refuse = [&] {
    throw NoResult(fmt::format("job {} is stale: it was tuned before the edit of {}", job.id(),
                               fmt::join(edited, " and ")),
                   fmt::format("run `tunectl best {}{}`, or tune it again", shellWord(job.file()),
                               serverFlag(arguments)));
  };
  if (spec.source().has_fortran()) refuse();  // Its C was made from them.
  try {
    EngineChild engine;
    engine.open(spec, job.machine(), 0);
    engine.requireMeaning(job.key().meaning());
  } catch (const InputError&) {
    refuse();
  } catch (const Refusal&) {
    refuse();
  }
}

std::string fileOfJob(const Arguments& arguments, v1::Job& job, const v1::StoredCode& stored) {
  v1::SpliceRequest request;
  *request.add_functions() = storedFunction(job, stored);
  request.set_as_xfor(arguments.format == "xfor");
  try {
    EngineChild engine;
    engine.open(stored.spec(), job.machine(), 0);
    return engine.splice(request);
  } catch (const Refusal& refusal) {
    if (!refusal.failure().bad_input() || request.as_xfor() ||
        (stored.has_code() && !isOutdated(request.functions(0))))
      throw;
    if (stored.has_code()) abandon(job, refusal);
    const v1::Source& source = stored.spec().source();
    return source.reference_text().empty() ? textAsWritten(source) : source.reference_text();
  }
}

void bestOfJob(const Arguments& arguments, int64_t id) {
  if (arguments.kernel != KernelFlags() || !arguments.machineClass.empty() || arguments.nearest ||
      arguments.dispatch || arguments.frozen || !arguments.depfile.empty()) {
    throw InputError("a job has its own kernel and machine",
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
  const std::vector<std::string> files = filesOf(stored.spec());
  Arguments ofFile = arguments;
  ofFile.file = files.front();
  OutputFile(arguments.output, OutputFile::Kind::Product, ofFile).spare(files);
  if (stored.has_code()) requireSameHeaders(arguments, job, stored.spec());

  const v1::Source& source = stored.spec().source();
  if (editedText(ofFile.file, source.text_on_disk().empty() ? dashboard::originalOf(stored.spec())
                                                            : source.text_on_disk())) {
    printWarning(
        fmt::format("this is {0} as job {1} had it, without your later edits; `tunectl "
                    "best {0}` takes it as it is",
                    shellWord(job.file()), id));
  }
  const std::string text = fileOfJob(arguments, job, stored);
  deliver(ofFile, text, {job});
}

void bestOfFile(const Arguments& arguments) {
  checkOutputPath(arguments);
  OutputFile(arguments.depfile, OutputFile::Kind::Data, arguments).check();
  const auto placeOf = [](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  };
  if (!arguments.depfile.empty() && placeOf(arguments.depfile) == placeOf(arguments.output))
    throw InputError("--depfile and -o name the same file", "name it as in OUT.c.d");
  BestFile best;
  try {
    best.find(arguments);
  } catch (const std::exception& error) {
    if (!arguments.orOriginal) throw;
    const std::string original = originalOf(arguments);
    const std::string reason = warnOfOriginal(arguments.file, error.what());
    writeDepfile(arguments, best, error.what());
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
