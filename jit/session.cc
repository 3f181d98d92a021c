#include "jit/session.h"

#include <fmt/format.h>

#include "compiler/harness/survey.h"
#include "jit/advice.h"
#include "jit/hooks.h"
#include "jit/libraries.h"
#include "jit/machine.h"
#include "jit/reduction.h"
#include "jit/timing.h"

namespace tunectl::jit {
namespace {

constexpr double kDefaultSeconds = 600;
/// An original that runs longer is stopped, to see whether a reduced problem can stand in.
constexpr double kLongSeconds = 0.8;
/// The full run comes last, and may take this many times the limit on those that come first.
constexpr double kFullRunAllowance = 10;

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

Session::Session(const v1::PrepareRequest& request) : builder_(request.spec()) {
  // Whatever children are to share must exist before the first of them.
  hookSymbols();
  findInLibraries("");
  try {
    prepare(request);
  } catch (const RunFailure& failure) {
    throw failureOfOriginal(builder_, failure);
  }
  requireCoverage(builder_, explored_->baseline->coverage);
}

void Session::prepare(const v1::PrepareRequest& request) {
  const v1::Machine machine = describeMachine();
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
  return reply;
}

v1::RunReply Session::trial(const v1::RunRequest& request) {
  const bool timesNests =
      request.nests() > 1 && request.nests() <= static_cast<int>(Trace::kMostNests);
  const std::string& text = request.file_text();
  Version candidate =
      versionOf(text, builder_.compileKernel(text, {.timesNests = timesNests}, subject_.limits));
  v1::RunReply reply;
  v1::Measurement& measurement = *reply.mutable_measurement() = labelled(
      explored_->verifier.check(candidate, {.threads = subject_.threads,
                                            .cutOffSeconds = cutOffSeconds(request.best_seconds()),
                                            .repeats = true,
                                            .bestSeconds = request.best_seconds(),
                                            .nests = timesNests ? request.nests() : 0}));
  if (request.nests() == 1) measurement.add_nest_seconds(measurement.seconds());
  return reply;
}

v1::RunReply Session::confirm(const v1::RunRequest& request) {
  const std::string& text = request.file_text();
  Version candidate = versionOf(text, builder_.compileKernel(text, {}, subject_.limits));
  Problem& problem = fullProblem();
  const Baseline& baseline = *problem.baseline;
  v1::RunReply reply;
  for (const std::string& warning : warningsAbout(builder_, baseline)) reply.add_warnings(warning);
  for (const std::string& check : problem.verifier.checkThoroughly(candidate)) {
    reply.add_checks(check);
  }
  const Race result =
      race(baseline.workload, candidate.usual(), baseline.reference, baseline.measurement);
  *reply.mutable_measurement() = result.candidate;
  *reply.mutable_baseline() = result.original;
  reply.set_beats_baseline(result.won);
  reply.add_checks(fmt::format("timed {} times, interleaved with the original, on {} thread{}",
                               result.candidate.samples_size(), subject_.threads,
                               subject_.threads == 1 ? "" : "s"));
  return reply;
}

v1::RunReply Session::run(const v1::RunRequest& request) {
  // The original may have to run again, under the same limit as the candidate.
  subject_.limits.seconds = std::max(orDefault(request.time_limit_seconds()),
                                     3 * explored_->baseline->measurement.seconds());
  v1::RunReply reply =
      withOutcome([&] { return request.confirm() ? confirm(request) : trial(request); });
  if (reply.outcome() == v1::OUTCOME_CUT_OFF) {
    reply.set_detail(fmt::format("was cut off after {:.3g} s, far behind the best",
                                 cutOffSeconds(request.best_seconds())));
  }
  if (reply.outcome() != v1::OUTCOME_OK) reply.mutable_detail()->insert(0, "the candidate ");
  return reply;
}

v1::RunReply Session::compare(const v1::CompareRequest& request) {
  if (!comparison_) {
    subject_.limits.seconds *= kFullRunAllowance;
    try {
      comparison_.emplace(builder_, *explored_->baseline);
    } catch (const RunFailure& failure) {
      throw failureOfOriginal(builder_, failure);
    }
  }
  return withOutcome([&] { return comparison_->add(request); });
}

v1::RunReply Session::retime(const v1::RetimeRequest& request) {
  return withOutcome([&] { return comparison_.value().retime(request); });
}

}  // namespace tunectl::jit
