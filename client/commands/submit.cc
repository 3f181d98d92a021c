#include <fmt/core.h>

#include <set>

#include "base/quantities.h"
#include "client/follow.h"
#include "client/goal.h"
#include "client/kernel_file.h"
#include "client/kernel_flags.h"
#include "client/lookup.h"
#include "client/output.h"
#include "meter/instruments.h"
#include "meter/machine.h"
#include "proto/build_command.h"
#include "proto/records.h"
#include "report/summary.h"
#include "report/text.h"

namespace tunectl::client {
namespace {

constexpr std::string_view kEveryClass = "all";

/// The functions share the budget, and so does the client: it has read the file once, and will
/// again if it is to write it.
v1::JobOptions optionsFor(const Arguments& arguments, const KernelFile& file, double budgetSeconds,
                          double spentSeconds) {
  const auto jobs = static_cast<double>(file.kernels().size());
  v1::JobOptions options;
  options.set_budget_seconds(budgetSeconds / jobs);
  options.set_client_seconds(spentSeconds * (outputPath(arguments).empty() ? 1 : 2) / jobs);
  options.set_max_trials(arguments.trials);
  options.set_seed(arguments.seed);
  options.set_objective(objectiveOf(arguments));
  options.set_strategy(strategyOf(arguments));
  *options.mutable_compiler() = compilerOf(arguments, file.compiler());
  if (arguments.kernel.threads > 1 && lacksOpenMp(options.compiler(), file.source())) {
    throw InputError(
        fmt::format("--threads {}: '{}' builds this file without OpenMP, so it has one thread",
                    arguments.kernel.threads, toString(options.compiler())),
        "add -fopenmp to that command, or leave --threads out");
  }
  return options;
}

/// An empty name leaves the choice to the server.
std::set<std::string> classesFor(const Arguments& arguments, Connection& connection,
                                 const std::string& ownClass) {
  const std::string& named = arguments.machineClass;
  if (connection.isPrivate()) {
    if (named.empty() || named == ownClass || named == kEveryClass) return {""};
    throw InputError(fmt::format("--machine {}: with no server named, the only class is this "
                                 "machine's, {}",
                                 named, ownClass),
                     "leave --machine out, or name a server that has such workers");
  }
  if (named != kEveryClass) return {named};
  std::set<std::string> classes;
  const v1::WorkerList joined = connection.workers();
  for (const v1::WorkerList::Entry& entry : joined.workers()) {
    const bool suits = arguments.kernel.target == "cpu" || entry.worker().machine().has_gpu();
    if (entry.obstacle().empty() && suits) classes.insert(entry.worker().machine().machine_class());
  }
  if (classes.empty()) {
    throw InputError("--machine all: the server has no worker, and so no class",
                     "start workers first, or name the classes to wait for one by one");
  }
  return classes;
}

std::vector<v1::Job> submitEach(const Arguments& arguments, const KernelFile& file,
                                Connection& connection, const v1::JobOptions& common) {
  const std::string ownClass = meter::describeMachine().machine_class();
  std::vector<v1::Job> jobs;
  for (const std::string& machineClass : classesFor(arguments, connection, ownClass)) {
    for (const v1::InspectedKernel& kernel : file.kernels()) {
      v1::SubmitRequest request;
      *request.mutable_spec() = kernel.spec();
      request.set_meaning(kernel.meaning());
      request.set_preferred_class(ownClass);
      v1::JobOptions& options = *request.mutable_options() = common;
      options.set_machine_class(machineClass);
      options.set_command(commandLine("submit", arguments.file,
                                      forFunction(arguments.kernel, kernel.spec().function())));
      if (!arguments.detach) options.set_session(connection.session());
      jobs.push_back(connection.submit(request));
    }
  }
  return jobs;
}

/// The file is read again, so that what was edited during the tuning is kept.
std::string spliceResults(const Arguments& arguments, Connection& connection,
                          const std::vector<v1::Job>& jobs) {
  Arguments tuned = arguments;
  tuned.kernel.functions.clear();
  for (const v1::Job& job : jobs) tuned.kernel.functions.push_back(job.key().function());
  KernelFile file(tuned);
  std::vector<v1::SpliceRequest::Function> functions;
  for (const v1::Job& job : jobs) {
    if (!job.has_result()) continue;
    const auto isSame = [&](const v1::InspectedKernel& kernel) {
      return kernel.meaning() == job.key().meaning();
    };
    if (std::ranges::none_of(file.kernels(), isSame)) {
      throw SystemError(
          fmt::format("{} changed while it was being tuned, so nothing was written; "
                      "`tunectl best {}` gives the tuned form of the file as it was",
                      job.key().function(), job.best_job_id()));
    }
    const v1::Job best =
        answerFor(connection.job(job.best_job_id()), job.options().objective()).value();
    functions.push_back(storedFunction(best, connection.code(best, false)));
  }
  return file.splice(functions);
}

void deliver(const Arguments& arguments, Connection& connection, const std::vector<v1::Job>& jobs) {
  const std::string path = outputPath(arguments);
  if (!path.empty() && std::ranges::any_of(jobs, &v1::Job::has_result)) {
    deliverSource(arguments, spliceResults(arguments, connection, jobs), jobsJson(jobs));
    if (!arguments.json) printResult(fmt::format("\nWrote {}\n", path));
  } else if (arguments.json) {
    printJson(jobsJson(jobs));
  } else {
    printNextStep(arguments, jobs);
  }
}

}  // namespace

Exit submit(const Arguments& arguments) {
  const Clock::time_point start = Clock::now();
  const double budgetSeconds = parseDuration("--budget", arguments.budget);
  if (namedServer(arguments).empty() && objectiveOf(arguments) != v1::OBJECTIVE_TIME) {
    requireMeasurable(objectiveOf(arguments), meter::takeInventory().findings, "this machine");
  }
  checkUtf8("--machine", arguments.machineClass);
  checkOutputPath(arguments);
  if (arguments.machineClass == kEveryClass && !outputPath(arguments).empty()) {
    throw InputError(
        "--machine all gives a result for each class, and not one file",
        "leave the output out, and then run `tunectl best` with --machine CLASS or --dispatch");
  }
  if (arguments.format == "xfor" && arguments.kernel.space != "xfor") {
    throw InputError("--format xfor needs a result that xfor loops can express",
                     "add --space xfor");
  }
  std::optional<KernelFile> file(arguments);
  file->printNotes();

  Connection connection(arguments);
  const v1::JobOptions options = optionsFor(arguments, *file, budgetSeconds, secondsSince(start));
  std::vector<v1::Job> jobs = submitEach(arguments, *file, connection, options);
  file.reset();
  if (arguments.detach) {
    printDetached(arguments, jobs);
    return Exit::Done;
  }
  const bool interrupted = followOwn(arguments, connection, jobs);
  deliver(arguments, connection, jobs);
  return interrupted ? Exit::Interrupted : exitFor(jobs);
}

}  // namespace tunectl::client
