#include "jit/comparison.h"

#include <fmt/format.h>

#include "jit/other_sizes.h"
#include "jit/verifier.h"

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

std::string agreement(const Trial& trial) {
  return trial.error == 0 ? "same bits" : fmt::format("relative error {:.1e}", trial.error);
}

}  // namespace

Comparison::Comparison(const Builder& builder, const Baseline& explored)
    : builder_(builder), explored_(explored) {
  if (explored.workload.sizes() != builder.sizes()) {
    full_.emplace(explored.workload.subject(), builder.sizes(), explored.fill);
  }
}

Comparison::Pair Comparison::build(const Command& compiler, const std::string& text,
                                   bool strict) const {
  const auto library = [&](const char* name, const std::string& file) {
    return blaming(name, [&] {
      return buildLibrary(compiler, builder_.sourceWith(file), workload(), strict);
    });
  };
  Pair pair = {library(kOriginal, builder_.originalText())};
  if (!text.empty()) pair.tuned = library(kTuned, text);
  return pair;
}

std::string Comparison::checkStrictly(const Command& compiler, const std::string& text) const {
  const Workload& workload = explored_.workload;
  const Pair strict = build(compiler, text, /*strict=*/true);
  const RunOptions options = {workload.subject().strictThreads()};
  const Reference reference(workload);
  blaming(kOriginal,
          [&] { return runForReference(workload, strict.original, reference, options); });
  return blaming(kTuned, [&] {
    const Trial trial = runTrial(workload, *strict.tuned, reference, options);
    if (trial.difference) throw RunFailure(*trial.difference);
    return agreement(trial) + " with -ffp-contract=off" +
           (full_ ? ", at " + toString(workload.sizes()) : "");
  });
}

v1::RunReply Comparison::add(int entrant, const Command& compiler, const std::string& text) {
  Pair pair = build(compiler, text, /*strict=*/false);
  const RunOptions options = {.threads = workload().subject().threads, .repeats = true};
  v1::RunReply reply;
  Reference reference(workload());
  *reply.mutable_baseline() = pair.baseline = blaming(
      kOriginal, [&] { return runForReference(workload(), pair.original, reference, options); });
  reference_.emplace(std::move(reference));
  if (pair.tuned) {
    const Trial trial = blaming(kTuned, [&] {
      Trial ran = runTrial(workload(), *pair.tuned, *reference_, options);
      requireTunedPath(explored_.coverage);
      return ran;
    });
    *reply.mutable_measurement() = trial.measurement;
    reply.add_checks(trial.difference ? checkStrictly(compiler, text) : agreement(trial));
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

Duel Comparison::duel(int entrant, const Goal& goal) const {
  const Pair& pair = pairs_.at(entrant);
  return jit::duel({workload(), *reference_}, pair.tuned.value(), pair.original, pair.baseline,
                   goal);
}

}  // namespace tunectl::jit
