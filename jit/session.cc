#include "jit/session.h"

#include <fmt/format.h>

#include <thread>

#include "compiler/harness/survey.h"
#include "jit/advice.h"
#include "jit/hooks.h"
#include "jit/hot_loop.h"
#include "jit/libraries.h"
#include "jit/reduction.h"
#include "jit/timing.h"
#include "meter/machine.h"

namespace tunectl::jit {
namespace {

constexpr double kDefaultSeconds = 600;
/// An original that runs longer is stopped, to see whether a reduced problem can stand in.
constexpr double kLongSeconds = 0.8;
/// The full run comes last, and may take this many times the limit on those that come first.
constexpr double kFullRunAllowance = 10;
/// A job compares one candidate at a time.
constexpr int kLeader = 0;

double orDefault(double seconds) { return seconds > 0 ? seconds : kDefaultSeconds; }

/// From a run at a small share of the work; nothing where the original runs at none.
std::optional<double> estimateFullSeconds(const Reduction& reduction, BaselineMaker& baselines) {
  constexpr double kStep = 1.0 / 32;
  ir::Sizes last;
  for (double share = kStep;; share *= kStep) {
    const ir::Sizes sizes = reduction.probe(share);
    if (std::exchange(last, sizes) == sizes) return std::nullopt;
    try {
      return baselines.timeOnce(sizes, kLongSeconds) / reduction.shareOf(sizes);
    } catch (const RunFailure& failure) {
      if (failure.outcome() != v1::OUTCOME_CUT_OFF) return std::nullopt;
    }
  }
}

Command throughShell(const std::string& command) {
  return {"/bin/sh", "-c", command + R"( "$@")", "sh"};
}

v1::RunReply withOutcome(const std::function<v1::RunReply()>& work) {
  v1::RunReply reply;
  try {
    reply = work();
    reply.set_outcome(v1::OUTCOME_OK);
  } catch (const RunFailure& failure) {
    reply.set_outcome(failure.outcome());
    reply.set_detail(failure.what());
  }
  return reply;
}

}  // namespace

Session::Session(const v1::PrepareRequest& request)
    : builder_(request.spec()), objects_(builder_), objective_(request.objective()) {
  // Whatever children are to share must exist before the first of them.
  hookSymbols();
  findInLibraries("");
  try {
    prepare(request);
  } catch (const RunFailure& failure) {
    throw failureOfOriginal(builder_, failure);
  }
  requireCoverage(builder_, explored_->baseline->coverage);
  if (!scoreOf(explored_->baseline->measurement, objective_)) {
    requireMeasurable(objective_, subject_.meters.findings, "the worker");
    throw InputError(fmt::format("--objective {}: the worker's counter of {} did not move",
                                 tunectl::nameOf(objective_), metricOf(objective_)),
                     "run a worker on a physical machine; or tune for time");
  }
  adoptCompiler(request.compiler());
  if (subject_.meters.hasEnergy) measureIdlePower();
}

/// A compiler that cannot build the original must not cost a whole search first.
void Session::adoptCompiler(const v1::UserCompiler& compiler) {
  if (compiler.words().empty()) return;
  const Command words(compiler.words().begin(), compiler.words().end());
  try {
    buildLibrary(words, builder_.sourceWith(builder_.originalText()), explored_->baseline->workload,
                 /*strict=*/false);
    compiler_ = words;
  } catch (const RunFailure& failure) {
    const std::string cause =
        fmt::format("with '{}', the original {}", fmt::join(words, " "), failure.what());
    if (compiler.required()) throw InputError(cause, "mend --cc, or leave it out");
    warnings_.push_back("times are those of the worker's own Clang, since " + cause);
  }
}

void Session::measureIdlePower() {
  const v1::RunReply idle = replyFromChild(explored_->baseline->workload, [&](v1::RunReply& reply) {
    const auto watts = meter::Instruments(subject_.meters).wattsOf([] {
      std::this_thread::sleep_for(std::chrono::duration<double>(meter::kEnergyWindowSeconds));
    });
    if (watts->amount > 0)
      addSample({.metrics = {{kIdleWatts, *watts}}}, *reply.mutable_baseline());
  });
  for (const auto& entry : idle.baseline().metrics()) {
    explored_->baseline->measurement.mutable_metrics()->insert(entry);
  }
}

void Session::prepare(const v1::PrepareRequest& request) {
  const v1::Machine machine = meter::describeMachine();
  const int64_t memory = request.memory_limit_bytes();
  const Limits limits = {orDefault(request.time_limit_seconds()),
                         memory > 0 ? memory : machine.memory_bytes()};
  requireMemory(harness::survey(builder_.kernel(), builder_.sizes()).bytes, limits);
  if (request.counted_lines_size() > static_cast<int>(Trace::kMostCounts)) {
    throw InputError({builder_.kernel().location,
                      fmt::format("more than {} assignments to tune", Trace::kMostCounts)});
  }
  subject_ = builder_.makeSubject(limits, machine.cores());
  baselines_.emplace(
      subject_, builder_.sizes(),
      CountingCode{builder_.compileKernel(request.counting_text(), {.counting = true}, limits),
                   {request.counted_lines().begin(), request.counted_lines().end()}});
  explored_ = problemOf(
      baselineToExplore(request, {machine.cache_bytes().begin(), machine.cache_bytes().end()}));
}

std::unique_ptr<Baseline> Session::baselineToExplore(const v1::PrepareRequest& request,
                                                     const std::vector<int64_t>& cacheBytes) {
  const ir::Sizes full = builder_.sizes();
  const Reduction reduction(builder_.kernel(), full, cacheBytes);
  if (request.has_earlier_baseline()) {
    ir::Sizes sizes = full;
    for (const v1::Size& size : request.earlier_baseline().reduced().sizes()) {
      sizes[size.name()] = size.value();
    }
    exploredShare_ = reduction.shareOf(sizes);
    return baselines_->establish(sizes);
  }

  const bool isReducible = reduction.standIn(INFINITY) != full;
  try {
    return baselines_->establish(full, isReducible ? kLongSeconds : 0);
  } catch (const RunFailure& failure) {
    if (failure.outcome() != v1::OUTCOME_CUT_OFF) throw;
  }
  const double fullSeconds = estimateFullSeconds(reduction, *baselines_).value_or(0);
  if (const double limit = kFullRunAllowance * subject_.limits.seconds; fullSeconds > limit) {
    throw RunFailure(v1::OUTCOME_TIMEOUT,
                     fmt::format("would take an estimated {:.0f} s, and the limit is {:.0f} s",
                                 fullSeconds, limit));
  }
  const ir::Sizes sizes = fullSeconds > 0 ? reduction.standIn(fullSeconds) : full;
  if (sizes == full) return baselines_->establish(full);
  try {
    std::unique_ptr<Baseline> baseline = baselines_->establish(sizes);
    if (baseline->coverage.isEmpty()) return baselines_->establish(full);
    exploredShare_ = reduction.shareOf(sizes);
    return baseline;
  } catch (const RunFailure&) {
    return baselines_->establish(full);  // The original may take no other sizes.
  }
}

std::unique_ptr<Session::Problem> Session::problemOf(std::unique_ptr<Baseline> baseline) const {
  const Baseline& kept = *baseline;
  return std::make_unique<Problem>(
      std::move(baseline), Verifier(kept, versionOf(builder_.originalText(), subject_.original)));
}

Session::Problem& Session::fullProblem() {
  if (explored_->baseline->workload.sizes() == builder_.sizes()) return *explored_;
  try {
    if (!full_) full_ = problemOf(baselines_->establish(builder_.sizes()));
  } catch (const RunFailure& failure) {
    throw failureOfOriginal(builder_, failure);
  }
  return *full_;
}

Version Session::versionOf(const std::string& text, Object usual) const {
  return {std::move(usual), [this, text] {
            return builder_.compileKernel(text, {.contraction = false}, subject_.limits);
          }};
}

/// A time that was taken on a reduced problem says so.
v1::Measurement Session::labelled(v1::Measurement measurement) const {
  const ir::Sizes full = builder_.sizes();
  for (const auto& [name, value] : explored_->baseline->workload.sizes()) {
    if (value == full.at(name)) continue;
    measurement.mutable_reduced()->set_work_share(exploredShare_);
    v1::Size& size = *measurement.mutable_reduced()->add_sizes();
    size.set_name(name);
    size.set_value(value);
  }
  return measurement;
}

v1::RunReply Session::original() const {
  v1::RunReply reply;
  reply.set_outcome(v1::OUTCOME_OK);
  *reply.mutable_measurement() = labelled(explored_->baseline->measurement);
  for (const std::string& text : warningsAbout(builder_, *explored_->baseline)) {
    reply.add_warnings(text);
  }
  for (const std::string& text : warnings_) reply.add_warnings(text);
  return reply;
}

v1::RunReply Session::trial(const v1::RunRequest& request) {
  std::vector<v1::Program> programs = {request.candidate()};
  programs.insert(programs.end(), request.upcoming().begin(), request.upcoming().end());
  objects_.compileAhead(programs, subject_.limits, request.spare_seconds());
  const Object object = objects_.of(request.candidate(), subject_.limits);
  Version candidate = versionOf(request.candidate().file_text(), object);
  std::optional<Object> rival;
  if (request.has_rival()) rival = objects_.of(request.rival(), subject_.limits);

  const Trial trial =
      explored_->verifier.check(candidate, {.threads = subject_.threads,
                                            .cutOffSeconds = cutOffSeconds(request.best_seconds()),
                                            .repeats = true,
                                            .bestSeconds = request.best_seconds(),
                                            .nests = timedNests(request.candidate()),
                                            .rival = rival ? &*rival : nullptr});
  v1::RunReply reply;
  reply.set_compile_seconds(object.traits.compileSeconds);
  v1::Measurement& measurement = *reply.mutable_measurement() = labelled(trial.measurement);
  if (request.candidate().nests() == 1) measurement.add_nest_seconds(measurement.seconds());
  if (!trial.rival.samples().empty()) *reply.mutable_rival() = labelled(trial.rival);
  return reply;
}

v1::RunReply Session::confirm(const v1::RunRequest& request) {
  const std::string& text = request.candidate().file_text();
  v1::Program plain = request.candidate();
  plain.set_nests(1);
  Version candidate = versionOf(text, objects_.of(plain, subject_.limits));
  Problem& problem = fullProblem();
  const Baseline& baseline = *problem.baseline;
  v1::RunReply reply;
  for (const std::string& warning : warningsAbout(builder_, baseline)) reply.add_warnings(warning);
  for (const std::string& check : problem.verifier.checkThoroughly(candidate)) {
    reply.add_checks(check);
  }
  if (!std::ranges::count(subject_.meters.events, kStallCycles, &meter::Event::metric)) {
    const Baseline& explored = *explored_->baseline;
    if (const auto estimate = explain({explored.workload, explored.reference}, candidate.usual())) {
      *reply.mutable_estimate() = *estimate;
    }
  }

  const Goal goal = {objective_, request.spare_seconds()};
  if (!compiler_.empty()) {
    reply.set_compiler(fmt::to_string(fmt::join(compiler_, " ")));
    reply.add_checks("built by your compiler: " +
                     comparison().add(kLeader, compiler_, text).checks(0));
  }
  const Duel result = compiler_.empty()
                          ? duel({baseline.workload, baseline.reference}, candidate.usual(),
                                 subject_.original, baseline.measurement, goal)
                          : comparison().duel(kLeader, goal);
  *reply.mutable_measurement() = result.candidate;
  *reply.mutable_baseline() = result.original;
  reply.mutable_verdicts()->Add(result.verdicts.begin(), result.verdicts.end());
  reply.add_checks(fmt::format("timed {} times, interleaved with the original, on {} thread{}",
                               result.candidate.samples_size(), subject_.threads,
                               subject_.threads == 1 ? "" : "s"));
  return reply;
}

/// The original may have to run again, under the same limit as the candidate.
void Session::allow(double seconds) {
  subject_.limits.seconds =
      std::max(orDefault(seconds), 3 * explored_->baseline->measurement.seconds());
}

v1::RunReply Session::run(const v1::RunRequest& request) {
  allow(request.time_limit_seconds());
  v1::RunReply reply =
      withOutcome([&] { return request.confirm() ? confirm(request) : trial(request); });
  if (reply.outcome() != v1::OUTCOME_OK) reply.mutable_detail()->insert(0, "the candidate ");
  return reply;
}

v1::RunReply Session::race(const v1::RaceRequest& request) {
  allow(request.time_limit_seconds());
  return withOutcome([&] {
    const Baseline& baseline = *(request.full_sizes() ? fullProblem() : *explored_).baseline;
    v1::RunReply reply;
    std::vector<std::optional<Object>> finalists;
    for (const v1::Program& program : request.finalists()) {
      std::optional<Object>& object = finalists.emplace_back();
      try {
        object = compiler_.empty()
                     ? objects_.of(program, subject_.limits)
                     : buildLibrary(compiler_, builder_.sourceWith(program.file_text()),
                                    baseline.workload, /*strict=*/false);
      } catch (const RunFailure& failure) {
        reply.add_warnings(fmt::format("a finalist was left out, since it {}", failure.what()));
      }
    }
    for (const v1::Measurement& measurement :
         jit::race({baseline.workload, baseline.reference}, finalists,
                   {objective_, request.spare_seconds()})) {
      *reply.add_finalists() = measurement;
    }
    return reply;
  });
}

Comparison& Session::comparison() {
  try {
    if (!comparison_) comparison_.emplace(builder_, *explored_->baseline);
  } catch (const RunFailure& failure) {
    throw failureOfOriginal(builder_, failure);
  }
  return *comparison_;
}

v1::RunReply Session::compare(const v1::CompareRequest& request) {
  if (!comparison_) subject_.limits.seconds *= kFullRunAllowance;
  return withOutcome([&] {
    return comparison().add(request.entrant(), throughShell(request.compiler()),
                            request.file_text());
  });
}

v1::RunReply Session::retime(const v1::RetimeRequest& request) {
  return withOutcome([&] { return comparison().retime(request.entrant(), request.tuned()); });
}

}  // namespace tunectl::jit
