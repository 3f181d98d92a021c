#include <fmt/core.h>

#include <algorithm>

#include "client/analysis/accelerator.h"
#include "client/analysis/report.h"
#include "client/commands.h"
#include "client/connection.h"
#include "client/kernel_flags.h"
#include "client/lookup.h"
#include "client/output.h"
#include "client/output_file.h"
#include "meter/machine.h"
#include "proto/records.h"
#include "proto/runner_child.h"
#include "report/plot.h"
#include "report/text.h"

namespace tunectl::client {
namespace {

constexpr double kPatienceSeconds = 6;

/// Questions about one cache are about no machine, and need no server.
bool concernsMachine(const Arguments& arguments) {
  return (arguments.cacheWords == 0 && !arguments.simulate) || !arguments.plot.empty() ||
         !arguments.accelerator.empty() || !arguments.machineClass.empty();
}

class Analyst {
 public:
  Analyst(const Arguments& arguments, KernelFile& file) : arguments_(arguments), file_(file) {
    if (!concernsMachine(arguments)) return;
    try {
      connection_.emplace(arguments);
    } catch (const SystemError& error) {
      if (!arguments.machineClass.empty()) throw;
      printWarning(fmt::format("stored results are left out: {}", error.what()));
    }
  }

  KernelReport reportOn(const v1::InspectedKernel& kernel, v1::AnalyzeRequest request) {
    KernelReport report{.spec = kernel.spec(), .machine = own_};
    if (connection_) takeStored(kernel, report);
    file_.engine().open(report.spec, report.machine, 0);
    request.set_best_recipe(report.job.result().recipe());
    if (request.has_accelerator()) describeHost(report, request);
    report.analysis = file_.engine().analyze(request);
    const v1::Analysis& analysis = report.analysis;
    if (!concernsMachine(arguments_) || !analysis.has_demands()) return report;
    report.roofline =
        rooflineOf(roofOf(report.machine, analysis.demands().threads()), analysis.demands(),
                   report.job, analysis.has_best_order() ? &analysis.best_order() : nullptr);
    return report;
  }

 private:
  void takeStored(const v1::InspectedKernel& kernel, KernelReport& report) {
    const std::string& wanted =
        arguments_.machineClass.empty() ? own_.machine_class() : arguments_.machineClass;
    const auto job = chooseAmongSpaces(arguments_, connection_->results(kernel, v1::OBJECTIVE_TIME),
                                       keyOf(kernel.spec(), kernel.meaning()), wanted);
    if (job) {
      report.job = *job;
      report.machine = job->machine();
      *report.spec.mutable_sizes() = job->key().sizes();
    } else if (wanted != own_.machine_class()) {
      report.machine = machineOfWorkers(wanted);
    }
  }

  v1::Machine machineOfWorkers(const std::string& machineClass) {
    const v1::WorkerList joined = connection_->workers();
    for (const v1::WorkerList::Entry& entry : joined.workers()) {
      if (entry.worker().machine().machine_class() == machineClass) return entry.worker().machine();
    }
    throw InputError(
        fmt::format("--machine {}: no worker and no result is of that class", machineClass),
        "see `tunectl workers`");
  }

  void describeHost(const KernelReport& report, v1::AnalyzeRequest& request) {
    v1::Accelerator& accelerator = *request.mutable_accelerator();
    accelerator.set_host_seconds(report.job.result().best().seconds());
    if (report.job.has_result()) return;
    v1::AnalyzeRequest first = request;
    first.set_scope(v1::AnalyzeRequest::SCOPE_DEMANDS);
    *accelerator.mutable_host() =
        roofOf(report.machine, std::max(1, file_.engine().analyze(first).demands().threads()));
  }

  const v1::Roof& roofOf(const v1::Machine& machine, int threads) {
    v1::Roof& roof = roofs_[threads];
    if (roof.rates().empty() && connection_)
      roof = connection_->roof(machine.machine_class(), threads);
    if (!roof.rates().empty()) return roof;
    if (machine.machine_class() != own_.machine_class()) {
      throw InputError(fmt::format("no worker of class {} has measured its roof for {}",
                                   machine.machine_class(), countOf(threads, "thread")),
                       "submit a job there first");
    }
    return roof = RunnerChild().measureRoof(threads);
  }

  const Arguments& arguments_;
  KernelFile& file_;
  const v1::Machine own_ = meter::describeMachine();
  std::optional<Connection> connection_;
  std::map<int, v1::Roof> roofs_;
};

v1::AnalyzeRequest requestOf(const Arguments& arguments) {
  checkUtf8("--recipe", arguments.recipe);
  checkUtf8("--machine", arguments.machineClass);
  v1::AnalyzeRequest request;
  request.set_cache_words(arguments.cacheWords);
  request.set_recipe(arguments.recipe);
  request.set_simulate(arguments.simulate);
  request.set_patience_seconds(kPatienceSeconds);
  if (!arguments.accelerator.empty())
    *request.mutable_accelerator() = parseAccelerator(arguments.accelerator);
  return request;
}

void writePlot(const OutputFile& plot, const KernelReport& report) {
  if (!report.roofline ||
      ceilingsOf(report.roofline->roof, report.roofline->demands, {})[0].seconds == 0) {
    throw InputError(
        fmt::format("--plot: {} has no arithmetic that every call is sure to do, so no "
                    "place on a roofline",
                    report.spec.function()),
        "without --plot, the report gives the time that its loads need");
  }
  plot.write(plotOf(*report.roofline,
                    fmt::format("{} with {}, on {}", report.spec.function(),
                                formatSizes(report.spec.sizes()), report.machine.machine_class())));
}

}  // namespace

Exit analyze(const Arguments& arguments) {
  const v1::AnalyzeRequest request = requestOf(arguments);
  const OutputFile plot(arguments.plot, OutputFile::Kind::Data, arguments);
  plot.check();
  KernelFile file(arguments);
  plot.spare(filesOf(file.kernels().front().spec()));
  file.printNotes();
  if (file.kernels().size() > 1 && !(arguments.plot.empty() && arguments.recipe.empty())) {
    throw InputError("a plot or a recipe is for one function", "name it with --function");
  }
  Analyst analyst(arguments, file);
  Json reports;
  for (const v1::InspectedKernel& kernel : file.kernels()) {
    const KernelReport report = analyst.reportOn(kernel, request);
    if (!arguments.plot.empty()) writePlot(plot, report);
    if (!arguments.json) printResult((reports.empty() ? "" : "\n") + reportText(report));
    reports.push_back(reportJson(report));
  }
  if (arguments.json) {
    Json object = reports.front();
    if (reports.size() > 1) object["functions"] = reports;
    printJson(object);
  }
  return Exit::Done;
}

}  // namespace tunectl::client
