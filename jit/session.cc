#include "jit/session.h"

#include <fmt/format.h>
#include <llvm/Support/JSON.h>

#include <thread>

#include "compiler/harness/survey.h"
#include "jit/advice.h"
#include "jit/run/hot_loop.h"
#include "jit/run/timing.h"
#include "jit/runtime/hooks.h"
#include "jit/runtime/libraries.h"
#include "jit/verify/fusing_search.h"
#include "jit/verify/long_original.h"
#include "meter/machine.h"
#include "proto/build_command.h"

namespace tunectl::jit {
namespace {

constexpr double kDefaultSeconds = 600;
/// Builds that take longer than was planned leave this share of a task's spare time for samples.
constexpr double kLeastSamplingShare = 0.2;

double orDefault(double seconds) { return seconds > 0 ? seconds : kDefaultSeconds; }

/// Compilers quote the source, which need not be the UTF-8 that the wire wants.
std::string asUtf8(const std::string& text) {
  return llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text);
}

double leftToSample(double spareSeconds, double buildSeconds) {
  return std::max(spareSeconds - buildSeconds, kLeastSamplingShare * spareSeconds);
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

Session::Session(const v1::PrepareRequest& request, const std::optional<RecordedBytes>& recorded)
    : builder_(request.spec(), request.compiler()),
      objects_(builder_),
      objective_(request.objective()) {
  // Whatever children are to share must exist before the first of them.
  hookSymbols();
  findInLibraries("");
  try {
    prepare(request);
    if (recorded) exploreCaptured(request, *recorded);
    if (!captured_) explored_ = problemOf(baselineToExplore(request));
  } catch (const RunFailure& failure) {
    throw failureOfOriginal(builder_, failure);
  }
  requireCoverage(builder_, *explored_->baseline);
  if (!captured_) adoptCompiler(request.compiler());
  if (user_ && request.survey().guesses_size() > 0) surveyFusing(request);
  if (!scoreOf(baselineTime(), objective_)) {
    requireMeasurable(objective_, subject_.meters.findings, "the worker");
    throw InputError(fmt::format("--objective {}: the worker's counter of {} did not move",
                                 tunectl::nameOf(objective_), metricOf(objective_)),
                     "run a worker on a physical machine; or tune for time");
  }
  if (subject_.meters.hasEnergy) measureIdlePower();
}

/// A compiler that cannot build the original must not cost a whole search first.
void Session::adoptCompiler(const v1::UserCompiler& compiler) {
  if (compiler.words().empty()) return;
  Command words(compiler.words().begin(), compiler.words().end());
  if (isDefault(compiler) && builder_.usesOpenMp()) words.emplace_back("-fopenmp");
  try {
    const Workload& workload = explored_->baseline->workload;
    Adopted user = {UserBuild(builder_, *explored_->baseline, words), Reference(workload)};
    user.measurement = runForReference(workload, user.build.original(workload), user.reference,
                                       {.threads = subject_.threads, .repeats = true});
    user_.emplace(std::move(user));
  } catch (const RunFailure& failure) {
    const std::string cause =
        fmt::format("with '{}', the original {}", fmt::join(words, " "), failure.what());
    if (compiler.required()) throw InputError(cause, "mend --cc, or leave it out");
    if (builder_.spec().source().has_fortran())
      throw InputError(cause, "name the command that builds this file with --cc");
    warnings_.push_back("times and checks are those of the worker's own Clang, since " + cause);
  }
}

void Session::surveyFusing(const v1::PrepareRequest& request) try {
  const v1::FusingSurvey& survey = request.survey();
  if (std::cmp_greater(survey.guesses(0).choices_size(), kMostFusingChoices)) return;
  if (!user_->build.rearranges() && !user_->build.targetFuses()) {
    fusing_.emplace().mutable_choices()->Resize(survey.guesses(0).choices_size(), 0);
    return;
  }
  const Baseline& explored = *explored_->baseline;
  const Object code = builder_.compileKernel(survey.file_text(), {}, subject_.limits);
  const FusingFound found = findFusing(survey, code, user_->build.original(explored.workload),
                                       explored, orDefault(request.survey_seconds()));
  fusing_ = found.closest;
  if (!found.unmatchedAt) return;
  const Workload workload(subject_, *found.unmatchedAt, explored.fill);
  whyUntunable_ = user_->build.whyUnmatched(workload, code);
} catch (const RunFailure& failure) {
  // The finalists are checked all the same.
  warnings_.push_back(
      fmt::format("what your compiler fuses is not known, since the survey {}", failure.what()));
}

const v1::Measurement& Session::baselineTime() const {
  return user_ ? user_->measurement : explored_->baseline->measurement;
}

void Session::measureIdlePower() {
  const v1::RunReply idle = replyFromChild(explored_->baseline->workload, [&](v1::RunReply& reply) {
    const auto watts = meter::Instruments(subject_.meters).wattsOf([] {
      std::this_thread::sleep_for(std::chrono::duration<double>(meter::kEnergyWindowSeconds));
    });
    if (watts->amount > 0)
      addSample({.metrics = {{kIdleWatts, *watts}}}, *reply.mutable_baseline());
  });
  v1::Measurement& measurement = user_ ? user_->measurement : explored_->baseline->measurement;
  for (const auto& entry : idle.baseline().metrics()) measurement.mutable_metrics()->insert(entry);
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
  const std::vector<Compiled> built =
      compileAll({builder_.jobFor(builder_.originalText(), {}, limits),
                  builder_.jobFor(request.counting_text(), {.counting = true}, limits)},
                 compileLimits(limits));
  subject_ = builder_.makeSubject(objectOf(built[0]), limits, machine.cores());
  // Energy without the GPU's would mislead, and that takes a long window to read.
  if (isForGpu() && metricOf(objective_) == kJoules) subject_.meters.gpu = request.gpu();
  if (isForGpu() && !subject_.meters.gpu) subject_.meters.hasEnergy = false;
  baselines_.emplace(
      subject_, builder_.sizes(),
      CountingCode{objectOf(built[1]),
                   {request.counted_lines().begin(), request.counted_lines().end()}});
  cacheBytes_.assign(machine.cache_bytes().begin(), machine.cache_bytes().end());
}

/// Whatever goes wrong, seeded data are left to try.
void Session::exploreCaptured(const v1::PrepareRequest& request, const RecordedBytes& recorded) {
  try {
    baselines_->use(&captured_.emplace(recorded, subject_, builder_.sizes()));
    explored_ = problemOf(baselineToExplore(request));
    adoptCompiler(request.compiler());
    const Coverage& coverage = explored_->baseline->coverage;
    if (!reproducesCapturedCall()) {
      whySeeded_ = "the captured call leaves other results in a replay than it did in the program";
    } else if (coverage.isEmpty() && coverage.fallbacks.empty()) {
      whySeeded_ = "the captured call runs none of the loops";
    } else {
      return;
    }
  } catch (const RunFailure& failure) {
    whySeeded_ =
        fmt::format("{}the captured call {}", captured_ ? "in a replay, " : "", failure.what());
  } catch (const InputError& error) {
    whySeeded_ = "in a replay of the captured call, " + error.diagnostic().cause;
  } catch (const SystemError& error) {
    whySeeded_ = fmt::format("the captured call cannot be replayed: {}", error.what());
  }
  baselines_->use(nullptr);
  user_.reset();
  explored_.reset();
  captured_.reset();
  exploredShare_ = 1;
  warnings_.clear();
}

/// On one thread, as it was recorded. The user's compiler rounds as the program does, but only
/// Clang's build gives static locals their values.
bool Session::reproducesCapturedCall() {
  std::optional<Workload> full;
  if (isReduced())
    full.emplace(subject_, builder_.sizes(), explored_->baseline->fill, ExtentOptions(),
                 &*captured_);
  const Workload& workload = full ? *full : explored_->baseline->workload;
  const auto reproduces = [&](const Object& original) {
    return workload.inChild([&] {
      Rig rig(workload, 1);
      rig.callOnce(rig.load(original), 0, 0);
      return captured_->isReproduced(workload.inputs(), workload.arena()) ? "same" : "";
    }) == "same";
  };
  if (user_ && reproduces(user_->build.original(workload))) return true;
  if (user_ && !hidesMemory(subject_.inputs)) return false;
  Version original = versionOf(builder_.originalText(), subject_.original);
  return reproduces(original.usual()) ||
         (original.usual().traits.contracts && reproduces(original.strict()));
}

std::unique_ptr<Baseline> Session::baselineToExplore(const v1::PrepareRequest& request) {
  const ir::Sizes full = builder_.sizes();
  Reduction reduction(builder_.kernel(), full, cacheBytes_);
  if (request.has_earlier_baseline()) {
    ir::Sizes sizes = full;
    for (const v1::Size& size : request.earlier_baseline().reduced().sizes()) {
      sizes[size.name()] = size.value();
    }
    exploredShare_ = reduction.shareOf(sizes);
    return baselines_->establish(sizes);
  }

  // At smaller sizes, transfers would weigh more against a GPU than they really do.
  if (isForGpu()) return baselines_->establish(full);
  std::unique_ptr<Baseline> baseline =
      establishQuickly(*baselines_, reduction, subject_.limits.seconds);
  if (baseline->workload.sizes() != full)
    exploredShare_ = reduction.shareOf(baseline->workload.sizes());
  return baseline;
}

std::unique_ptr<Session::Problem> Session::problemOf(std::unique_ptr<Baseline> baseline) const {
  const Baseline& kept = *baseline;
  return std::make_unique<Problem>(
      std::move(baseline), Verifier(kept, versionOf(builder_.originalText(), subject_.original)));
}

/// The program that a call was captured from is run in full afterwards, which is check enough.
Session::Problem& Session::fullProblem() {
  if (!isReduced() || captured_) return *explored_;
  OriginalFor original;
  if (user_) original = [this](const Workload& full) { return user_->build.original(full); };
  try {
    if (!full_) full_ = problemOf(baselines_->establish(builder_.sizes(), 0, original));
  } catch (const RunFailure& failure) {
    throw failureOfOriginal(builder_, failure);
  }
  return *full_;
}

/// With the results of the original that finalists are held against.
Track Session::trackOf(const Problem& problem) const {
  const bool isOwn = user_ && &problem == explored_.get();
  return {problem.baseline->workload, isOwn ? user_->reference : problem.baseline->reference};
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
  *reply.mutable_measurement() = labelled(baselineTime());
  if (user_) reply.set_compiler(fmt::to_string(fmt::join(user_->build.compiler(), " ")));
  for (const std::string& text : warningsAbout(builder_, *explored_->baseline)) {
    reply.add_warnings(text);
  }
  if (fusing_) *reply.mutable_fusing() = *fusing_;
  reply.set_why_untunable(whyUntunable_);
  reply.set_why_seeded(asUtf8(whySeeded_));
  for (const std::string& text : warnings_) reply.add_warnings(asUtf8(text));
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

Object Session::checkAsClangBuildsIt(const std::string& text, Problem& problem,
                                     v1::RunReply& reply) {
  v1::Program plain;
  plain.set_file_text(text);
  Version candidate = versionOf(text, objects_.of(plain, subject_.limits));
  for (const std::string& check : problem.verifier.checkThoroughly(candidate)) {
    reply.add_checks(check);
  }
  return candidate.usual();
}

/// The cheapest checks come first, so that a form that fails costs no run at the full sizes.
Trial Session::checkAsTheUserBuildsIt(const std::string& text, v1::RunReply& reply) {
  constexpr const char* kBuild = ", as your compiler builds both";
  UserBuild& build = user_->build;
  const AwkwardChecks small = build.checkSmall(text);
  Trial last = build.check(text, trackOf(*explored_));
  double error = std::max(small.largestError, last.error);
  if (v1::RunReply unreported; hidesMemory(subject_.inputs)) {
    checkAsClangBuildsIt(text, *explored_, unreported);
  }
  const Problem& full = fullProblem();
  if (&full != explored_.get()) last = build.check(text, trackOf(full));
  error = std::max(error, last.error);
  for (const std::string& check : describeAgreement(*full.baseline, error, kBuild)) {
    reply.add_checks(check);
  }
  reply.add_checks(small.describe(*explored_->baseline, ""));
  reply.set_compiler(fmt::to_string(fmt::join(build.compiler(), " ")));
  return last;
}

v1::RunReply Session::confirm(const v1::RunRequest& request) {
  const std::string& text = request.candidate().file_text();
  const Clock::time_point start = Clock::now();
  if (user_) user_->build.libraryOf(text, explored_->baseline->workload);
  const Goal goal = {objective_, leftToSample(request.spare_seconds(), secondsSince(start))};

  v1::RunReply reply;
  Earlier earlier;
  if (user_) earlier.candidate = checkAsTheUserBuildsIt(text, reply).measurement;
  const Object candidate = user_ ? user_->build.libraryOf(text, fullProblem().baseline->workload)
                                 : checkAsClangBuildsIt(text, fullProblem(), reply);
  const Baseline& baseline = *fullProblem().baseline;
  for (const std::string& warning : warningsAbout(builder_, baseline)) reply.add_warnings(warning);
  if (!std::ranges::count(subject_.meters.events, kStallCycles, &meter::Event::metric)) {
    if (const auto estimate = explain(trackOf(*explored_), candidate)) {
      *reply.mutable_estimate() = *estimate;
    }
  }

  const auto duelIn = [&](const Problem& problem, const Earlier& known) {
    const Workload& workload = problem.baseline->workload;
    return duel(trackOf(problem), user_ ? user_->build.libraryOf(text, workload) : candidate,
                user_ ? user_->build.original(workload) : subject_.original, known, goal);
  };
  earlier.original = full_ ? baseline.measurement : baselineTime();
  if (full_) {
    earlier.foretoldSeconds = baselineTime().seconds() / exploredShare_;
    earlier.duelReduced = [&] { return duelIn(*explored_, {baselineTime()}); };
  }
  const Duel result = duelIn(fullProblem(), earlier);
  *reply.mutable_measurement() = full_ ? result.candidate : labelled(result.candidate);
  *reply.mutable_baseline() = full_ ? result.original : labelled(result.original);
  reply.mutable_verdicts()->Add(result.verdicts.begin(), result.verdicts.end());
  const bool isOnce = result.reducedPairs > 0;
  reply.add_checks(fmt::format("timed {} times{}, interleaved with the original, on {} thread{}",
                               isOnce ? result.reducedPairs : result.candidate.samples_size(),
                               isOnce ? " at the reduced sizes and once in full" : "",
                               subject_.threads, subject_.threads == 1 ? "" : "s"));
  return reply;
}

/// The original may have to run again, under the same limit as the candidate.
void Session::allow(double seconds) {
  subject_.limits.seconds =
      std::max({orDefault(seconds), 3 * explored_->baseline->measurement.seconds(),
                3 * baselineTime().seconds()});
}

v1::RunReply Session::run(const v1::RunRequest& request) {
  allow(request.time_limit_seconds());
  v1::RunReply reply =
      withOutcome([&] { return request.confirm() ? confirm(request) : trial(request); });
  if (reply.outcome() != v1::OUTCOME_OK) reply.mutable_detail()->insert(0, "the candidate ");
  return reply;
}

std::vector<Compiled> Session::buildFinalists(const v1::RaceRequest& request,
                                              const Workload& workload) {
  std::vector<std::string> texts;
  std::vector<Compiled> objects;
  for (const v1::Program& program : request.finalists()) {
    texts.push_back(program.file_text());
    try {
      if (!user_) objects.emplace_back(objects_.of(program, subject_.limits));
    } catch (const RunFailure& failure) {
      objects.emplace_back(failure);
    }
  }
  const Deadline deadline = secondsFromNow((1 - kLeastSamplingShare) * request.spare_seconds());
  return user_ ? user_->build.librariesOf(texts, workload, deadline) : objects;
}

v1::RunReply Session::race(const v1::RaceRequest& request) {
  allow(request.time_limit_seconds());
  return withOutcome([&] {
    const Track track = trackOf(request.full_sizes() ? fullProblem() : *explored_);
    const Clock::time_point start = Clock::now();
    v1::RunReply reply;
    std::vector<std::optional<Object>> finalists;
    for (const Compiled& built : buildFinalists(request, track.workload)) {
      const auto* failure = std::get_if<RunFailure>(&built);
      finalists.push_back(failure ? std::nullopt : std::optional(objectOf(built)));
      if (failure == nullptr || failure->outcome() == v1::OUTCOME_CUT_OFF) continue;
      reply.add_warnings(
          asUtf8(fmt::format("a finalist was left out, since it {}", failure->what())));
    }
    const Goal goal = {objective_, leftToSample(request.spare_seconds(), secondsSince(start))};
    for (const v1::Measurement& measurement : jit::race(track, finalists, goal)) {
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
  return withOutcome(
      [&] { return comparison().add(request.entrant(), request.compiler(), request.file_text()); });
}

v1::RunReply Session::retime(const v1::RetimeRequest& request) {
  return withOutcome([&] { return comparison().retime(request.entrant(), request.tuned()); });
}

}  // namespace tunectl::jit
