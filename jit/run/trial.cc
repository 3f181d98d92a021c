#include "jit/run/trial.h"

#include "base/deadline.h"
#include "jit/run/timing.h"
#include "jit/runtime/hooks.h"

namespace tunectl::jit {
namespace {

/// Samples in turns, so that a change in the machine's speed falls on both.
void sampleBesideRival(Rig& rig, const Callable& kernel, const Reference& reference,
                       const RunOptions& options, v1::RunReply& reply) {
  const auto regions = std::make_unique<decltype(Trace::regions)>(trace().regions);
  const Callable rival = rig.load(*options.rival);
  const Clock::time_point start = Clock::now();
  while (true) {
    addSample(rig.sample(rival, 0, reference.changed()), *reply.mutable_rival());
    if (!wantsAnotherTurn(reply.measurement().samples(), reply.rival().samples(),
                          secondsSince(start))) {
      break;
    }
    addSample(rig.sample(kernel, options.nests, reference.changed()), *reply.mutable_measurement());
  }
  trace().regions = *regions;  // Which loops ran is asked of the candidate alone.
}

/// `inspect` sees the results of the first call.
void measure(const Workload& workload, const Object& object, const Reference& reference,
             const RunOptions& options, const std::function<void(const Rig&)>& inspect,
             v1::RunReply& reply) {
  Rig rig(workload, options.threads);
  const Callable kernel = rig.load(object);
  v1::Measurement& measurement = *reply.mutable_measurement();
  addSample(rig.callOnce(kernel, options.nests, options.cutOffSeconds), measurement);
  inspect(rig);
  if (!options.repeats) return;
  const Clock::time_point start = Clock::now();
  const double first = measurement.seconds();
  if (options.rival != nullptr && isWorthRacing(first, options.bestSeconds)) {
    sampleBesideRival(rig, kernel, reference, options, reply);
  } else {
    while (wantsAnotherSample(measurement.samples(), first + secondsSince(start),
                              options.bestSeconds)) {
      addSample(rig.sample(kernel, options.nests, reference.changed()), measurement);
    }
  }
  if (rig.hasMeters() && measurement.metrics().empty()) {
    addSample(rig.meteredSample(kernel, options.nests, reference.changed()), measurement);
  }
}

}  // namespace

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

v1::Measurement runForReference(const Workload& workload, const Object& object,
                                const Reference& reference, const RunOptions& options) {
  const auto capture = [&](const Rig& rig) { reference.capture(rig); };
  const v1::RunReply ran = replyFromChild(workload, [&](v1::RunReply& reply) {
    measure(workload, object, reference, options, capture, reply);
  });
  return ran.measurement();
}

Trial runTrial(const Workload& workload, const Object& object, const Reference& reference,
               const RunOptions& options) {
  const Mapping shared = Mapping::shared(sizeof(uint64_t) + sizeof(double));
  uint64_t& fingerprint = shared.as<uint64_t>()[0];
  double& error = shared.as<double>()[1];
  const v1::RunReply ran = replyFromChild(workload, [&](v1::RunReply& reply) {
    const auto compare = [&](const Rig& rig) {
      if (workload.subject().tolerance > 0) error = reference.absorbRounding();
      const std::optional<RunFailure> difference = reference.differenceFrom(rig);
      if (!difference) return;
      reply.set_outcome(difference->outcome());
      reply.set_detail(difference->what());
      fingerprint = reference.fingerprint(rig);
    };
    measure(workload, object, reference, options, compare, reply);
  });
  Trial trial = {ran.measurement(), ran.rival(), std::nullopt, fingerprint, error};
  if (!ran.detail().empty()) trial.difference.emplace(ran.outcome(), ran.detail());
  return trial;
}

}  // namespace tunectl::jit
