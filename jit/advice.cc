#include "jit/advice.h"

#include <fmt/format.h>
#include <llvm/Support/JSON.h>

#include "base/language.h"
#include "jit/data/other_sizes.h"

namespace tunectl::jit {
namespace {

std::string initFlag(const Builder& builder) {
  const std::vector<std::string>& names = builder.harness().possibleInitialisers;
  return "--init " + (names.empty() ? "FUNCTION" : names.front());
}

std::string remedyFor(v1::Outcome outcome, const Builder& builder) {
  switch (outcome) {
    case v1::OUTCOME_OUT_OF_MEMORY:
    case v1::OUTCOME_TIMEOUT: return "choose smaller sizes with --size NAME=VALUE";
    case v1::OUTCOME_CRASH:
      return "check the sizes; if it needs particular inputs, give them with --set NAME=VALUE or " +
             initFlag(builder) +
             (areFlagsOfCpp(builder.spec().source().flags())
                  ? ", or let `tunectl optimize` capture them"
                  : "");
    default: return "";
  }
}

}  // namespace

InputError failureOfOriginal(const Builder& builder, const RunFailure& failure) {
  const std::string sizes = toString(builder.sizes());
  return InputError(
      {builder.harness().inputs.location,
       fmt::format("{}the original '{}'{} {}", sizes.empty() ? "" : "at " + sizes + ", ",
                   builder.spec().function(),
                   builder.harness().initEntry.empty() ? "" : " or its initialiser",
                   failure.what()),
       remedyFor(failure.outcome(), builder)});
}

void requireCoverage(const Builder& builder, const Baseline& baseline) {
  const Coverage& coverage = baseline.coverage;
  const bool isCaptured = baseline.workload.captured() != nullptr;
  if (!coverage.isEmpty()) return;
  const Location& place = builder.harness().inputs.location;
  if (!coverage.fallbacks.empty()) {
    const std::string& reason = coverage.fallbacks.begin()->second;
    const bool isOfTheBuild = reason.starts_with('#') || reason.starts_with("the macro ");
    throw InputError(
        {place, "rewritten loops cannot run on these inputs: " + reason,
         isOfTheBuild ? "trials are built with -march=native and -fopenmp; if the kernel tests a "
                        "macro that those define, give it with -D too"
         : isCaptured ? ""
                      : "check the sizes, or give real inputs with " + initFlag(builder)});
  }
  if (!coverage.finished) return;
  throw InputError(
      {place, "no statement of the loops runs on these inputs, so there is nothing to time",
       "check the sizes, or give real inputs with --set NAME=VALUE or " + initFlag(builder)});
}

std::vector<std::string> warningsAbout(const Builder& builder, const Baseline& baseline) {
  const ir::Kernel& kernel = builder.kernel();
  const Subject& subject = baseline.workload.subject();
  std::vector<std::string> warnings;
  const auto add = [&](const Location& place, const std::string& text) {
    warnings.push_back(fmt::format("{}:{}: {}", place.file, place.line, text));
  };
  if (!baseline.workload.captured()) {
    warnings = coverageWarnings(baseline.coverage, kernel, subject.inputs);
    for (const std::string& flaw : flawsOf(baseline.health, baseline.coverage)) {
      add(kernel.location,
          subject.initialiser
              ? fmt::format("on the initialiser's data, the original {}", flaw)
              : fmt::format("on the best seeded data, the original {}; give real data with {}",
                            flaw, initFlag(builder)));
    }
  } else if (baseline.coverage.finished && baseline.coverage.neverRan() > 0) {
    add(kernel.location,
        fmt::format("the captured call leaves out {} of the {} assignments, which are then not "
                    "timed, and are verified only where seeded data reach them",
                    baseline.coverage.neverRan(), baseline.coverage.counts.size()));
  }
  for (const auto& [region, reason] : baseline.coverage.fallbacks) {
    add(kernel.regions.at(region).location, "these loops are not tuned on these inputs: " + reason);
  }
  if (subject.strictThreads() < subject.threads) {
    add(kernel.location,
        "its threads combine results in no fixed order, so where results differ they are compared "
        "on one thread");
  }
  // They name files, whose names need not be the UTF-8 that the wire wants.
  for (std::string& text : warnings) {
    if (!llvm::json::isUTF8(text)) text = llvm::json::fixUTF8(text);
  }
  return warnings;
}

}  // namespace tunectl::jit
