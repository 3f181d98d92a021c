#include "jit/session.h"

#include <fmt/format.h>
#include <llvm/Support/JSON.h>

#include "compiler/frontend/unit.h"
#include "compiler/harness/survey.h"
#include "jit/hooks.h"
#include "jit/libraries.h"
#include "jit/machine.h"
#include "jit/other_sizes.h"
#include "jit/timing.h"

namespace tunectl::jit {
namespace {

constexpr double kDefaultSeconds = 600;
constexpr double kShortestCompileLimit = 20;

double orDefault(double seconds) { return seconds > 0 ? seconds : kDefaultSeconds; }

ir::Sizes sizesOf(const v1::KernelSpec& spec) {
  ir::Sizes sizes;
  for (const v1::Size& size : spec.sizes()) sizes[size.name()] = size.value();
  return sizes;
}

std::vector<harness::Assignment> settingsOf(const v1::KernelSpec& spec) {
  std::vector<harness::Assignment> settings;
  for (const v1::Setting& setting : spec.settings()) {
    const auto selector = harness::Selector::parse(setting.name());
    const auto value = harness::parseNumber(setting.value());
    if (!selector || !value) {
      throw InputError(fmt::format("cannot set '{}' to '{}'", setting.name(), setting.value()));
    }
    settings.push_back({*selector, *value});
  }
  return settings;
}

/// Warnings name files, whose names need not be the UTF-8 that the wire wants.
std::string asUtf8(const std::string& text) {
  return llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text);
}

}  // namespace

Session::Session(const v1::PrepareRequest& request) : spec_(request.spec()) {
  // Whatever children are to share must exist before the first of them.
  hookSymbols();
  findInLibraries("");

  const frontend::Unit unit(spec_.source());
  const ir::Kernel kernel = unit.kernel(spec_.function());
  harness_ = harness::makeHarness(unit, spec_);
  try {
    prepare(request, kernel);
  } catch (const RunFailure& failure) {
    const std::string sizes = toString(sizesOf(spec_));
    const bool isTooLarge =
        failure.outcome() == v1::OUTCOME_OUT_OF_MEMORY || failure.outcome() == v1::OUTCOME_TIMEOUT;
    throw InputError(
        {harness_.inputs.location,
         fmt::format("{}the original '{}'{} {}", sizes.empty() ? "" : "at " + sizes + ", ",
                     spec_.function(), subject_.initialiser ? " or its initialiser" : "",
                     failure.what()),
         isTooLarge                               ? "choose smaller sizes with --size NAME=VALUE"
         : failure.outcome() == v1::OUTCOME_CRASH ? "check the sizes; if it needs particular "
                                                    "inputs, give them with --set NAME=VALUE or " +
                                                        initialiserAdvice()
                                                  : ""});
  }
  requireCoverage();
  original_.set_outcome(v1::OUTCOME_OK);
  *original_.mutable_measurement() = baseline_->measurement;
  warn(kernel);
}

void Session::prepare(const v1::PrepareRequest& request, const ir::Kernel& kernel) {
  const v1::Machine machine = describeMachine();
  const int64_t memory = request.memory_limit_bytes();
  const ir::Sizes sizes = sizesOf(spec_);
  subject_.inputs = harness_.inputs;
  subject_.settings = settingsOf(spec_);
  subject_.limits = {orDefault(request.time_limit_seconds()),
                     memory > 0 ? memory : machine.memory_bytes()};
  requireMemory(harness::survey(kernel, sizes).bytes, subject_.limits);

  Version original = versionOf(spec_.source().main().text(), /*timesNests=*/false);
  subject_.original = original.usual();
  const bool takesAllCores = subject_.original.traits.parallel && spec_.threads() <= 1;
  subject_.threads = takesAllCores ? machine.cores() : std::max(spec_.threads(), 1);
  if (!harness_.initEntry.empty()) {
    v1::Source source = spec_.has_init_source() ? spec_.init_source() : spec_.source();
    source.mutable_main()->mutable_text()->append(harness_.initEntry);
    CompileOptions options = optionsFor(harness::kInitEntry);
    options.sharesStatics = !spec_.has_init_source();
    subject_.initialiser = compile(source, options, subject_.limits);
  }

  if (request.counted_lines_size() > static_cast<int>(Trace::kMostCounts)) {
    throw InputError(
        {kernel.location, fmt::format("more than {} assignments to tune", Trace::kMostCounts)});
  }
  CompileOptions options = optionsFor(harness::kKernelEntry);
  options.counting = true;
  const CountingCode counting = {compileKernel(request.counting_text(), options),
                                 {request.counted_lines().begin(), request.counted_lines().end()}};
  baseline_ = establishBaseline(subject_, sizes, counting);
  verifier_.emplace(*baseline_, std::move(original));
}

void Session::requireCoverage() const {
  const Coverage& coverage = baseline_->coverage;
  if (coverage.counts.empty() || coverage.neverRan() < std::ssize(coverage.counts)) return;
  if (!coverage.fallbacks.empty()) {
    throw InputError(
        {harness_.inputs.location,
         "rewritten loops cannot run on these inputs: " + coverage.fallbacks.begin()->second,
         "check the sizes, or give real inputs with " + initialiserAdvice()});
  }
  if (!coverage.finished) return;
  throw InputError(
      {harness_.inputs.location,
       "no statement of the loops runs on these inputs, so there is nothing to time",
       "check the sizes, or give real inputs with --set NAME=VALUE or " + initialiserAdvice()});
}

std::string Session::initialiserAdvice() const {
  return "--init " + (harness_.possibleInitialisers.empty()
                          ? "FUNCTION"
                          : harness_.possibleInitialisers.front());
}

void Session::warn(const ir::Kernel& kernel) {
  const auto add = [&](const Location& place, const std::string& text) {
    original_.add_warnings(asUtf8(fmt::format("{}:{}: {}", place.file, place.line, text)));
  };
  for (const std::string& flaw : flawsOf(baseline_->health, baseline_->coverage)) {
    add(kernel.location,
        subject_.initialiser
            ? fmt::format("on the initialiser's data, the original {}", flaw)
            : fmt::format("on the best seeded data, the original {}; give real data with {}", flaw,
                          initialiserAdvice()));
  }
  for (const auto& [region, reason] : baseline_->coverage.fallbacks) {
    add(kernel.regions.at(region).location, "these loops are not tuned on these inputs: " + reason);
  }
  for (const std::string& text : coverageWarnings(baseline_->coverage, kernel, subject_.inputs)) {
    original_.add_warnings(asUtf8(text));
  }
  if (subject_.original.traits.unordered && subject_.threads > 1) {
    add(kernel.location,
        "its threads combine results in no fixed order, so where results differ they are compared "
        "on one thread");
  }
}

CompileOptions Session::optionsFor(const char* entry) const {
  CompileOptions options{entry};
  for (const harness::Buffer& buffer : harness_.inputs.buffers) {
    if (!buffer.symbol.empty()) options.sharedGlobals.insert(buffer.symbol);
  }
  return options;
}

Object Session::compileKernel(const std::string& text, const CompileOptions& options) const {
  v1::Source source = spec_.source();
  source.mutable_main()->set_text(text + harness_.kernelEntry);
  Limits limits = subject_.limits;
  limits.seconds = std::max(limits.seconds, kShortestCompileLimit);
  return compile(source, options, limits);
}

Version Session::versionOf(const std::string& text, bool timesNests) const {
  CompileOptions options = optionsFor(harness::kKernelEntry);
  options.timesNests = timesNests;
  Object usual = compileKernel(text, options);
  options.contraction = false;
  return {std::move(usual), [this, text, options] { return compileKernel(text, options); }};
}

v1::RunReply Session::trial(const v1::RunRequest& request) {
  const bool timesNests =
      request.nests() > 1 && request.nests() <= static_cast<int>(Trace::kMostNests);
  Version candidate = versionOf(request.file_text(), timesNests);
  v1::RunReply reply;
  v1::Measurement& measurement = *reply.mutable_measurement();
  measurement = verifier_->check(candidate, {.threads = subject_.threads,
                                             .cutOffSeconds = cutOffSeconds(request.best_seconds()),
                                             .repeats = true,
                                             .bestSeconds = request.best_seconds(),
                                             .nests = timesNests ? request.nests() : 0});
  if (request.nests() == 1) measurement.add_nest_seconds(measurement.seconds());
  return reply;
}

v1::RunReply Session::confirm(const v1::RunRequest& request) {
  Version candidate = versionOf(request.file_text(), /*timesNests=*/false);
  v1::RunReply reply;
  for (const std::string& check : verifier_->checkThoroughly(candidate)) reply.add_checks(check);
  const Race result =
      race(baseline_->workload, candidate.usual(), baseline_->reference, baseline_->measurement);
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
  subject_.limits.seconds =
      std::max(orDefault(request.time_limit_seconds()), 3 * baseline_->measurement.seconds());
  v1::RunReply reply;
  try {
    reply = request.confirm() ? confirm(request) : trial(request);
    reply.set_outcome(v1::OUTCOME_OK);
  } catch (const RunFailure& failure) {
    reply.set_outcome(failure.outcome());
    reply.set_detail(
        failure.outcome() == v1::OUTCOME_CUT_OFF
            ? fmt::format("the candidate was cut off after {:.3g} s, far behind the best",
                          cutOffSeconds(request.best_seconds()))
            : fmt::format("the candidate {}", failure.what()));
  }
  return reply;
}

}  // namespace tunectl::jit
