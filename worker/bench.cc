#include "worker/bench.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "proto/refusal.h"
#include "proto/user_compiler.h"

namespace tunectl::worker {
namespace {

/// The runner times out each compile and each call itself, and a request is several of them. This
/// watchdog is for a runner that hangs.
double watchdogSeconds(const v1::Task& task) {
  return task.time_limit_seconds() * (task.kind() == v1::Task::KIND_TRIAL ? 8 : 16);
}

v1::Outcome outcomeOf(ChildLost::Cause cause) {
  switch (cause) {
    case ChildLost::Cause::OutOfMemory: return v1::OUTCOME_OUT_OF_MEMORY;
    case ChildLost::Cause::Timeout: return v1::OUTCOME_TIMEOUT;
    case ChildLost::Cause::Crash: break;
  }
  return v1::OUTCOME_CRASH;
}

v1::TaskResult failed(v1::Outcome outcome, const std::string& detail) {
  v1::TaskResult result;
  result.mutable_ran()->set_outcome(outcome);
  result.mutable_ran()->set_detail(detail);
  return result;
}

v1::TaskResult endingTheJob(const std::exception& error) {
  v1::TaskResult result;
  *result.mutable_failure() = failureOf(error);
  return result;
}

}  // namespace

template <typename ChildType, typename... Confinement>
void Bench::start(std::unique_ptr<ChildType>& child, const Confinement&... confinement) {
  const std::lock_guard lock(mutex_);
  if (dismantled_) throw SystemError("the job was released");
  child = std::make_unique<ChildType>(confinement...);
}

void Bench::dismantle() {
  const std::lock_guard lock(mutex_);
  dismantled_ = true;
  if (engine_) engine_->kill();
  if (runner_) runner_->kill();
}

v1::TaskResult Bench::perform(const v1::Task& task) {
  v1::TaskResult result = task.kind() == v1::Task::KIND_PREPARE ? prepare(task) : measure(task);
  result.set_lease(task.lease());
  result.set_prepared(runnerIsPrepared_);
  return result;
}

v1::TaskResult Bench::prepare(const v1::Task& task) try {
  // Only the user's compiler knows what a Fortran file computes.
  const bool isFortran = task.spec().source().has_fortran();
  if (isFortran && task.compiler().words().empty()) {
    throw InputError("the job names no compiler",
                     "Fortran is checked against your own compiler: name it with --cc");
  }
  if (task.compiler().required() || isFortran) requireAllowed(settings_.worker, task.compiler());
  spec_ = task.spec();
  const bool isAllowed = allows(settings_.worker, task.compiler());
  const bool hasCompiler = isAllowed && !task.compiler().words().empty();
  const bool withGpu = spec_.target() == v1::TARGET_CUDA;
  const bool isConfined = withGpu ? settings_.gpu.isConfined : settings_.isConfined;
  RunnerConfinement confinement = {
      .kernels = isConfined,
      .whole = isConfined && !(hasCompiler && settings_.trustsCompilers),
      .readable = settings_.readable,
      .needsScratch = hasCompiler,
      .withGpu = withGpu};
  if (withGpu)
    std::ranges::copy(settings_.gpu.driverFolders, std::back_inserter(confinement.readable));
  start(runner_, confinement);
  startEngine();
  engine_->requireMeaning(task.meaning());
  v1::PrepareRequest request = preparationOf(spec_, engine_->lowerCounting());
  request.set_memory_limit_bytes(settings_.worker.machine().memory_bytes());
  request.set_time_limit_seconds(task.time_limit_seconds());
  request.set_objective(task.objective());
  request.set_survey_seconds(task.spare_seconds());
  if (task.has_earlier_baseline()) *request.mutable_earlier_baseline() = task.earlier_baseline();
  *request.mutable_gpu() = settings_.worker.machine().gpu();
  v1::TaskResult result;
  if (settings_.isConfined && !isConfined)
    result.mutable_ran()->add_warnings(
        "the code runs unconfined, since the GPU's driver does not start otherwise");
  if (isAllowed) {
    *request.mutable_compiler() = task.compiler();
    if (hasCompiler) *request.mutable_survey() = engine_->lowerSurvey();
  } else {
    result.mutable_ran()->add_warnings(
        "times and checks are those of the worker's own Clang, since " + settings_.worker.node() +
        " lacks or does not allow the compiler");
    if (lacksOpenMp(task.compiler(), spec_.source())) {
      request.mutable_spec()->mutable_source()->add_flags("-fno-openmp");
    }
  }
  if (!withGpu) addRoofline(task, result);  // A processor's roof says nothing of a GPU.
  const bool lacksCaptured =
      task.has_captured() &&
      !fetchCaptured_(task, [&](std::string_view part) { runner_->addCaptured(part); });
  result.MergeFrom(run([&] { return runner_->prepare(request, watchdogSeconds(task)); }));
  if (lacksCaptured)
    result.mutable_ran()->set_why_seeded("the captured call did not reach a worker");
  fusing_ = result.ran().fusing();
  return result;
} catch (const std::exception& error) {
  return endingTheJob(error);
}

/// Empty where it fails, since tuning can do without.
v1::Analysis Bench::analyze(const v1::Task& task, v1::AnalyzeRequest::Scope scope) {
  if (task.analysis_seconds() <= 0 || !engineIsOpen_) return {};
  v1::AnalyzeRequest request;
  request.set_scope(scope);
  request.set_best_recipe(task.recipe());
  request.set_patience_seconds(task.analysis_seconds());
  try {
    return engine_->analyze(request);
  } catch (const ChildLost& lost) {
    engineIsOpen_ = false;
    spdlog::warn("job {}: no roofline: {}", task.job_id(), lost.what());
  } catch (const Refusal& refusal) {
    spdlog::warn("job {}: no roofline: {}", task.job_id(), refusal.what());
  }
  return {};
}

/// As they are where it fails, since the times are known all the same.
v1::Sides Bench::weigh(const v1::Sides& sides) try {
  if (!engineIsOpen_) startEngine();
  return engine_->weigh(sides);
} catch (const std::runtime_error& error) {
  engineIsOpen_ = false;
  spdlog::warn("the GPU was not weighed against the processor: {}", error.what());
  return sides;
}

void Bench::addRoofline(const v1::Task& task, v1::TaskResult& result) {
  const v1::Analysis analysis = analyze(task, v1::AnalyzeRequest::SCOPE_DEMANDS);
  if (!analysis.has_demands()) return;
  *result.mutable_demands() = analysis.demands();
  const int threads = analysis.demands().threads();
  if (std::ranges::count(task.known_roofs(), threads) > 0) return;
  try {
    *result.mutable_roof() = runner_->measureRoof(threads);
  } catch (const Refusal& refusal) {
    spdlog::warn("job {}: no roof: measuring {}", task.job_id(), refusal.what());
  }
}

/// Lowers all that the task needs.
std::function<v1::RunReply()> Bench::requestFor(const v1::Task& task) {
  const double watchdog = watchdogSeconds(task);
  if (task.kind() == v1::Task::KIND_RACE) {
    v1::RaceRequest race;
    for (const std::string& recipe : task.others()) *race.add_finalists() = programOf(recipe);
    race.set_time_limit_seconds(task.time_limit_seconds());
    race.set_spare_seconds(task.spare_seconds());
    race.set_full_sizes(task.full_sizes());
    return [this, race, watchdog] { return runner_->race(race, watchdog); };
  }
  v1::RunRequest trial;
  *trial.mutable_candidate() = programOf(task.recipe());
  if (!task.rival().empty()) *trial.mutable_rival() = programOf(task.rival());
  for (const std::string& recipe : task.others()) {
    try {
      *trial.add_upcoming() = programOf(recipe);
    } catch (const std::runtime_error&) {
      break;  // Its own trial will say why.
    }
  }
  trial.set_best_seconds(task.best_seconds());
  trial.set_time_limit_seconds(task.time_limit_seconds());
  trial.set_spare_seconds(task.spare_seconds());
  trial.set_confirm(task.kind() == v1::Task::KIND_CONFIRM);
  return [this, trial, watchdog] { return runner_->run(trial, watchdog); };
}

v1::TaskResult Bench::measure(const v1::Task& task) {
  bool lowered = false;
  try {
    const std::function<v1::RunReply()> request = requestFor(task);
    lowered = true;
    v1::TaskResult result = run(request);
    if (task.kind() != v1::Task::KIND_CONFIRM) return result;
    const v1::LowerReply confirmed = lower(task.recipe());
    *result.mutable_code() = confirmed.code();
    result.set_recipe(confirmed.recipe());
    const v1::Analysis analysis = analyze(task, v1::AnalyzeRequest::SCOPE_BEST_ORDER);
    if (analysis.has_best_order()) *result.mutable_order() = analysis.best_order();
    if (task.has_sides()) *result.mutable_sides() = weigh(task.sides());
    return result;
  } catch (const ChildLost& lost) {
    return failed(outcomeOf(lost.cause()), lost.what());
  } catch (const Refusal& refusal) {
    if (lowered && refusal.failure().bad_input()) return endingTheJob(refusal);
    if (lowered) return failed(v1::OUTCOME_CRASH, refusal.what());
    return failed(refusal.failure().bad_input() ? v1::OUTCOME_ILLEGAL : v1::OUTCOME_COMPILE_ERROR,
                  refusal.what());
  } catch (const SystemError& error) {
    return failed(v1::OUTCOME_CRASH, error.what());
  }
}

void Bench::startEngine() {
  start(engine_, settings_.isConfined, settings_.gpu.nvrtcFolders);
  engine_->open(spec_, settings_.worker.machine(), 0);
  engineIsOpen_ = true;
}

v1::LowerReply Bench::lower(const std::string& recipe) {
  if (const v1::LowerReply* known = lowered_.find(recipe)) return *known;
  try {
    if (!engineIsOpen_) startEngine();
    return lowered_.add(recipe, engine_->lower(recipe, fusing_));
  } catch (const ChildLost&) {
    engineIsOpen_ = false;
    throw;
  }
}

v1::Program Bench::programOf(const std::string& recipe) {
  const v1::LowerReply lowered = lower(recipe);
  v1::Program program;
  program.set_file_text(lowered.file_text());
  program.set_nests(lowered.code().nests());
  return program;
}

v1::TaskResult Bench::run(const std::function<v1::RunReply()>& request) {
  if (!runner_) throw SystemError("the job was not prepared");
  runnerIsPrepared_ = false;
  v1::TaskResult result;
  *result.mutable_ran() = request();
  runnerIsPrepared_ = true;
  return result;
}

}  // namespace tunectl::worker
