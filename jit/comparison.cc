#include "jit/comparison.h"

#include <fmt/format.h>

#include "jit/verify/verifier.h"

namespace tunectl::jit {
namespace {

constexpr const char* kOriginal = "the original";
constexpr const char* kTuned = "the tuned file";

template <typename Work>
auto blaming(const char* culprit, const Work& work) {
  try {
    return work();
  } catch (const RunFailure& failure) {
    throw RunFailure(failure.outcome(), fmt::format("{} {}", culprit, failure.what()));
  }
}

Command throughShell(const std::string& command, const Subject& subject) {
  Command words = {"/bin/sh", "-c", command + R"( "$@")", "sh"};
  if (subject.original.traits.parallel || subject.threads > 1) words.emplace_back("-fopenmp");
  return words;
}

/// Where contraction is off already, or cannot happen, turning it off changes no result.
bool mustAgree(UserBuild& build, Liberty liberty) {
  if (liberty == Liberty::Fusing) return false;
  const std::string command = fmt::to_string(fmt::join(build.compiler(), " "));
  const size_t last = command.rfind("-ffp-contract=");
  return (last != std::string::npos && command.substr(last).starts_with("-ffp-contract=off")) ||
         !build.targetFuses();
}

}  // namespace

Comparison::Comparison(const Builder& builder, const Baseline& explored)
    : builder_(builder), explored_(explored) {
  if (explored.workload.sizes() != builder.sizes()) {
    full_.emplace(explored.workload.subject(), builder.sizes(), explored.fill);
  }
}

bool Comparison::optimises(UserBuild& build) const {
  const std::string probe = builder_.originalText() + "\n#ifdef __OPTIMIZE__\n#error\n#endif\n";
  return std::holds_alternative<RunFailure>(build.librariesOf({probe}, workload(), kNoDeadline)[0]);
}

Trial Comparison::timeOnce(UserBuild& build, const std::string& text) const {
  return runTrial(workload(), build.libraryOf(text, workload()), *reference_,
                  {.threads = workload().subject().threads, .repeats = true});
}

void Comparison::check(UserBuild& build, const std::string& text, v1::RunReply& reply) const {
  try {
    const double smallError = build.checkSmall(text).largestError;
    const Trial trial = build.check(text, {workload(), *reference_}, /*repeats=*/true);
    const double error = std::max(smallError, trial.error);
    *reply.mutable_measurement() = trial.measurement;
    reply.add_checks(error == 0 ? "same bits" : fmt::format("relative error {:.1e}", error));
  } catch (const RoundingDifference& difference) {
    if (mustAgree(build, difference.liberty())) throw;
    *reply.mutable_measurement() = timeOnce(build, text).measurement;
    requireTunedPath(explored_.coverage);
    reply.add_checks("OTHER BITS");
    reply.set_detail(fmt::format("{} {}", kTuned, difference.what()));
  } catch (const RunFailure& failure) {
    if (failure.outcome() != v1::OUTCOME_FELL_BACK || optimises(build)) throw;
    const Trial trial = timeOnce(build, text);
    if (trial.difference) throw RunFailure(*trial.difference);
    *reply.mutable_measurement() = trial.measurement;
    reply.add_checks("same bits, from the original loops, since it does not optimise");
  }
}

v1::RunReply Comparison::add(int entrant, const std::string& shellCommand,
                             const std::string& text) {
  UserBuild build(builder_, explored_, throughShell(shellCommand, workload().subject()));
  v1::RunReply reply;
  Pair pair;
  blaming(kOriginal, [&] {
    pair.original = build.original(workload());
    Reference reference(workload());
    *reply.mutable_baseline() =
        runForReference(workload(), pair.original, reference,
                        {.threads = workload().subject().threads, .repeats = true});
    reference_.emplace(std::move(reference));
  });
  if (!text.empty()) {
    blaming(kTuned, [&] {
      pair.tuned = build.libraryOf(text, workload());
      check(build, text, reply);
    });
  }
  pairs_[entrant] = std::move(pair);
  return reply;
}

v1::RunReply Comparison::retime(int entrant, bool tuned) const {
  const Pair& pair = pairs_.at(entrant);
  v1::RunReply reply;
  *reply.mutable_measurement() = blaming(tuned ? kTuned : kOriginal, [&] {
    return runTrial(workload(), tuned ? pair.tuned.value() : pair.original, *reference_,
                    {.threads = workload().subject().threads, .repeats = true})
        .measurement;
  });
  return reply;
}

}  // namespace tunectl::jit
