#include "jit/trial.h"

#include <algorithm>
#include <cmath>

#include "base/deadline.h"
#include "jit/timing.h"
#include "proto/runner.pb.h"

namespace tunectl::jit {
namespace {

/// An original that takes longer is not run to its end again where it is plainly beaten.
constexpr double kSlowSeconds = 3;
constexpr double kPlainWin = 2;

std::span<const double> samplesOf(const v1::Measurement& measurement) {
  return {measurement.samples().data(), static_cast<size_t>(measurement.samples_size())};
}

void add(const Sample& sample, v1::Measurement& measurement) {
  measurement.add_samples(sample.seconds);
  measurement.set_seconds(typicalSeconds(samplesOf(measurement)));
  measurement.mutable_nest_seconds()->Resize(static_cast<int>(sample.nestSeconds.size()), INFINITY);
  for (int nest = 0; nest < measurement.nest_seconds_size(); ++nest) {
    measurement.set_nest_seconds(
        nest, std::min(measurement.nest_seconds(nest), sample.nestSeconds[nest]));
  }
}

/// `inspect` sees the results of the first call.
v1::Measurement measure(const Workload& workload, const Object& object, const Reference& reference,
                        const RunOptions& options, const std::function<void(const Rig&)>& inspect) {
  Rig rig(workload, options.threads);
  const Callable kernel = rig.load(object);
  v1::Measurement measurement;
  add(rig.callOnce(kernel, options.nests, options.cutOffSeconds), measurement);
  inspect(rig);
  const Clock::time_point start = Clock::now();
  const double first = measurement.seconds();
  while (options.repeats && wantsAnotherSample(samplesOf(measurement), first + secondsSince(start),
                                               options.bestSeconds)) {
    add(rig.sample(kernel, options.nests, reference.changed()), measurement);
  }
  return measurement;
}

v1::RunReply replyFromChild(const Workload& workload,
                            const std::function<void(v1::RunReply&)>& work) {
  v1::RunReply reply;
  const bool parsed = reply.ParseFromString(workload.inChild([&] {
    work(reply);
    return reply.SerializeAsString();
  }));
  if (!parsed) throw RunFailure(v1::OUTCOME_CRASH, "overwrites the runner's own memory");
  return reply;
}

/// The time of one call in a child of its own; nothing if it is cut off.
std::optional<double> timeOnce(const Workload& workload, const Object& object,
                               const Reference& reference, double cutOffSeconds) {
  try {
    return runTrial(workload, object, reference, {workload.subject().threads, cutOffSeconds})
        .measurement.seconds();
  } catch (const RunFailure& failure) {
    if (failure.outcome() != v1::OUTCOME_CUT_OFF) throw;
    return std::nullopt;
  }
}

/// Between two runs of the candidate, the original gets twice their time. Nothing if it needs less.
std::optional<Race> outlast(const Workload& workload, const Object& candidate,
                            const Reference& reference, const v1::Measurement& baseline) {
  const auto before = timeOnce(workload, candidate, reference, baseline.seconds() / kPlainWin);
  if (!before) return std::nullopt;
  const double allowed = std::max(kPlainWin * *before, 0.1);
  if (timeOnce(workload, workload.subject().original, reference, allowed)) return std::nullopt;
  Race result{.original = baseline, .won = true};
  add({*before}, result.candidate);
  add({*timeOnce(workload, candidate, reference, 0)}, result.candidate);
  return result;
}

}  // namespace

v1::Measurement runForReference(const Workload& workload, const Object& object,
                                const Reference& reference, const RunOptions& options) {
  return replyFromChild(workload,
                        [&](v1::RunReply& reply) {
                          *reply.mutable_measurement() =
                              measure(workload, object, reference, options,
                                      [&](const Rig& rig) { reference.capture(rig); });
                        })
      .measurement();
}

Trial runTrial(const Workload& workload, const Object& object, const Reference& reference,
               const RunOptions& options) {
  const Mapping shared = Mapping::shared(sizeof(uint64_t) + sizeof(double));
  uint64_t& fingerprint = shared.as<uint64_t>()[0];
  double& error = shared.as<double>()[1];
  const v1::RunReply ran = replyFromChild(workload, [&](v1::RunReply& reply) {
    *reply.mutable_measurement() =
        measure(workload, object, reference, options, [&](const Rig& rig) {
          if (workload.subject().tolerance > 0) error = reference.absorbRounding();
          const std::optional<RunFailure> difference = reference.differenceFrom(rig);
          if (!difference) return;
          reply.set_outcome(difference->outcome());
          reply.set_detail(difference->what());
          fingerprint = reference.fingerprint(rig);
        });
  });
  Trial trial = {ran.measurement(), std::nullopt, fingerprint, error};
  if (!ran.detail().empty()) trial.difference.emplace(ran.outcome(), ran.detail());
  return trial;
}

Race race(const Workload& workload, const Object& candidate, const Reference& reference,
          const v1::Measurement& baseline) {
  if (baseline.seconds() > kSlowSeconds) {
    if (const auto result = outlast(workload, candidate, reference, baseline)) return *result;
  }
  const v1::RunReply ran = replyFromChild(workload, [&](v1::RunReply& reply) {
    const Rig rig(workload, workload.subject().threads);
    std::array runners = {
        std::pair(rig.load(candidate), reply.mutable_measurement()),
        std::pair(rig.load(workload.subject().original), reply.mutable_baseline())};
    const Clock::time_point start = Clock::now();
    do {
      for (const auto& [kernel, measurement] : runners) {
        add(rig.sample(kernel, 0, reference.changed()), *measurement);
      }
      std::swap(runners[0], runners[1]);  // Neither always finds the caches as the other left them.
    } while (wantsAnotherPair(samplesOf(reply.measurement()), samplesOf(reply.baseline()),
                              secondsSince(start)));
  });
  return {ran.measurement(), ran.baseline(),
          winsBeyondNoise(samplesOf(ran.measurement()), samplesOf(ran.baseline()))};
}

}  // namespace tunectl::jit
